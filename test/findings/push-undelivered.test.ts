import { expect, test } from 'vitest';
import { EPOCH_MS, execution, statusUpdate } from '../support/telemetry.js';
import { ask, checksFor, planner, poll, timed, verdictsOn, writer } from './delivery.js';

const { finds, notes, passes } = checksFor('push-undelivered');

const url = 'https://app.example/hook';
const body = (params: object) => ({ 'a2ascope.request.body': JSON.stringify({ params }) });
const inline = (config: object = {}) => body({ configuration: { pushNotificationConfig: { url, ...config } } });

/** A task that completes after 2 s. */
function job(attributes: object = inline()) {
  const { server, spans } = ask({ state: 'working', attributes });
  const events = ['working', 'completed'].map((state) => statusUpdate('t1', state));
  return [...spans, timed(execution(server, events, { endMs: EPOCH_MS + 2001 }), [5, 2000])];
}
const push = (at: number, state: string, { status = 200, headers = {}, ...spec } = {}) =>
  ask({
    ...{ from: writer, to: planner, method: 'PushNotification', at, state },
    ...(status >= 400 && { error: { layer: 'http', type: String(status) } }),
    attributes: {
      'url.full': url,
      'http.response.status_code': status,
      'a2ascope.request.headers': JSON.stringify(headers),
    },
    ...spec,
  }).spans;
const register = (at: number, params: object) =>
  ask({ method: 'CreateTaskPushNotificationConfig', at, attributes: body(params) }).spans;

test.each(
  Object.entries({
    '0.3, inline': [job()],
    '1.0, inline': [job(body({ configuration: { taskPushNotificationConfig: { url } } }))],
    '0.3, by its own call': [job({}), register(500, { taskId: 't1', pushNotificationConfig: { url } })],
    '1.0, by its own call': [job({}), register(500, { taskId: 't1', url })],
  }),
)('an observed agent that sends nothing is suspected: %s', (_, traffic) =>
  finds(traffic, `accepted the webhook ${url}, but sent no push`, { agent: 'writer', confidence: 'suspected' }, {}),
);

test('a webhook that heard the earlier states confirms it', () =>
  finds([job(), push(500, 'working')], 'when its task became completed', { confidence: 'confirmed' }));

test('with neither end observed it cannot be verified', () =>
  notes([job()[0], poll(5000, 'completed', { seenBy: 'client' })], 'cannot be verified'));

test('refused deliveries are one finding, laid to the webhook', async () => {
  const { findings } = await verdictsOn([
    job(),
    push(500, 'working', { status: 503 }),
    push(2100, 'completed', { status: 503 }),
  ]);
  expect(findings).toMatchObject([
    { kind: 'push-undelivered', agent: 'planner', summary: expect.stringContaining('2 pushes failed with HTTP 503') },
  ]);
});

test('credentials that are left out are found', async () => {
  await finds(
    [job(inline({ authentication: { schemes: ['Bearer'] } })), push(2100, 'completed')],
    'no Authorization header',
    { agent: 'writer' },
  );
  await finds(
    [job(inline({ token: '[redacted]' })), push(2100, 'completed', { status: 401 })],
    'no token, although the config has one, and was refused',
  );
});

test('an agent without push is found by its refusal', () =>
  finds(
    ask({
      method: 'CreateTaskPushNotificationConfig',
      error: { layer: 'rpc', type: 'PUSH_NOTIFICATION_NOT_SUPPORTED' },
    }).spans,
    'which writer does not support',
  ));

test('a loopback webhook is wrong only for a remote agent', async () => {
  const traffic = (host: string) => [
    job({ ...inline({ url: 'http://localhost:9000/hook' }), 'server.address': host })[0],
    poll(5000, 'completed'),
  ];
  await finds(traffic('writer.example'), 'the loopback webhook', { agent: 'planner' });
  await passes(traffic('127.0.0.1'));
});

test('missed earlier states are a note', () =>
  notes([job(), push(500, 'working', { status: 500 }), push(2100, 'completed')], 'missed earlier states'));

const both = inline({ token: '[redacted]', authentication: { scheme: 'Bearer' } });
test.each(
  Object.entries({
    'duplicate deliveries': [job(), push(2100, 'completed'), push(2300, 'completed')],
    'a failure, then a success': [job(), push(2100, 'completed', { status: 503 }), push(4000, 'completed')],
    'a push that only its receiver saw': [job(), push(2100, 'completed', { seenBy: 'server', contextId: undefined })],
    'a deleted config': [job(), ask({ method: 'DeleteTaskPushNotificationConfig', at: 500 }).spans],
    'a config that came after the end': [job({}), register(3000, { taskId: 't1', url })],
    'Authorization in place of the token': [
      job(both),
      push(2100, 'completed', { headers: { authorization: '[redacted]' } }),
    ],
    'a task that is still running': [job().slice(0, 2)],
  }),
)('nothing is found in %s', (_, traffic) => passes(traffic, {}));
