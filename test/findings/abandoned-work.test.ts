import { expect, test } from 'vitest';
import { type CallSpec, EPOCH_MS, execution, statusUpdate, task } from '../support/telemetry.js';
import { ask, changed, checksFor, poll, stream, timed, unfinished, verdictsOn } from './delivery.js';

const { finds, passes } = checksFor('abandoned-work');

const begun = (id: string) => [task(id, 'submitted'), statusUpdate(id, 'working')];

function run(server, id: string, runMs: number, state = 'completed') {
  const attributes = { 'a2a.task.id': id, 'a2ascope.task.state': state };
  return execution(server, [...begun(id), statusUpdate(id, state)], { endMs: server.startMs + runMs, attributes });
}

/** A send whose caller leaves after `tookMs`, while the task runs for `runMs`. */
function left(
  tookMs: number,
  { type = 'AbortError', id = 't1', runMs = 90_000, state = 'completed', ...spec } = {} as Partial<CallSpec> &
    Record<string, unknown>,
) {
  const shared = { tookMs, attributes: { 'a2ascope.closed_by': 'caller', ...spec.attributes } };
  const sides = spec.chunks
    ? stream(spec.chunks, { ...spec, ...shared, taskId: id, state: 'working' })
    : ask({ ...spec, ...shared, taskId: undefined });
  const [client, server] = [sides.client, sides.server].map((side) =>
    spec.chunks ? timed(side, spec.times ?? [5, 6]) : side,
  );
  return [
    changed(client, { 'error.type': type, 'a2ascope.error.layer': 'connection' }),
    server,
    run(server, id, runMs, state),
  ];
}

test('a timeout is laid to the caller, with the time that the task needed', async () => {
  const finding = await finds(
    left(5020, { type: 'ReadTimeout' }),
    'planner timed out at a deadline of 5 s while writer was still working',
    { agent: 'planner', confidence: 'confirmed' },
  );
  expect(finding.fix).toMatch(/90 s for this task.*httpx/);
});

test("the fix gives the agent's 95th percentile once it is known", async () => {
  const history = Array.from({ length: 20 }, (_, n) => {
    const { server, spans } = ask({ at: -1e6 + n * 20_000, tookMs: 8000, taskId: `old-${n}`, state: 'completed' });
    return [...spans, run(server, `old-${n}`, 7000)];
  });
  expect((await finds([...history, left(5000)], 'deadline')).fix).toContain('7 s at the 95th percentile');
});

test('hang-ups that agree show a deadline, across conversations', async () => {
  const traffic = [left(7300, { state: 'failed' }), left(7400, { at: 200_000, id: 't2', state: 'failed' })];
  const found = (await verdictsOn(traffic)).findings.filter(({ kind }) => kind === 'abandoned-work');
  expect(found.at(-1)).toMatchObject({
    confidence: 'confirmed',
    summary: expect.stringMatching(/deadline of 7\.[34] s/),
  });
  await passes(traffic[0]);
});

test('an idle limit is told from a total one', () =>
  finds(left(42_000, { chunks: begun('t1'), times: [5, 12_000] }), 'after 30 s without an event', {
    fix: expect.stringContaining('keep-alives'),
  }));

test('a result that nobody collects is suspected', () =>
  finds(left(1700), 'nobody collected its result', { confidence: 'suspected' }));

test("the server's side is enough", () =>
  finds(
    left(30_000, { seenBy: 'server' }).slice(1),
    'An unobserved caller, or a proxy, hung up at a deadline of 30 s',
    { agent: null },
  ));

test("a gateway's 504 is laid to the agent behind it", () => {
  const { client, server } = ask({ tookMs: 60_000, taskId: undefined });
  const failed = { 'http.response.status_code': 504, 'error.type': '504', 'a2ascope.error.layer': 'http' };
  const upstream = { ...changed(server, { 'a2ascope.task.state': 'completed' }), endMs: EPOCH_MS + 90_000 };
  return finds([changed(client, failed), upstream, run(upstream, 't1', 89_000)], 'answered planner with HTTP 504', {
    agent: 'writer',
  });
});

test('a retry that starts a second task is duplicate work, and one that rejoins the first is not', async () => {
  const retry = (taskId: string) =>
    ask({ at: 1800, tookMs: 90_000, messageId: 'same', taskId, state: 'completed' }).spans;
  await finds([left(1700, { messageId: 'same' }), retry('t2')], 'ran it twice at once', { confidence: 'confirmed' });
  await passes([left(5000, { messageId: 'same', at: -3300 }), retry('t1')]);
});

test('a task stored as failed at a round age, whose work completes', () => {
  const { server, spans } = ask({ state: 'submitted', attributes: { 'a2a.operation.return_immediately': true } });
  const reply = task('t1', 'failed');
  Object.assign(reply.task.status, { timestamp: new Date(EPOCH_MS + 60_200 + server.emitter.skewMs).toISOString() });
  const traffic = [spans, run(server, 't1', 95_000), poll(61_000, 'failed', { reply })];
  return finds(traffic, 'failed at an age of 60 s', { agent: 'writer', confidence: 'confirmed' });
});

const leftStream = () => left(5000, { chunks: begun('t1') });
const pushBody = JSON.stringify({ configuration: { taskPushNotificationConfig: { url: 'https://app.example/hook' } } });
test.each(
  Object.entries({
    'a send that does not wait': left(5000, { attributes: { 'a2a.operation.return_immediately': true } }),
    'a cancel': [leftStream(), ask({ method: 'CancelTask', at: 5100, state: 'canceled' }).spans],
    'a subscription': [
      leftStream(),
      stream(begun('t1'), { method: 'SubscribeToTask', at: 5100, state: 'working' }).spans,
    ],
    'polling to the end': [leftStream(), poll(6000, 'working'), poll(95_000, 'completed')],
    'a result that goes by push': left(5000, { attributes: { 'a2ascope.request.body': pushBody } }),
    'a close after the last event': stream([statusUpdate('t1', 'completed')], {
      tookMs: 5000,
      state: 'completed',
      attributes: { 'a2ascope.closed_by': 'caller' },
    }).spans,
    'an agent that stops with its caller': left(5000, { runMs: 5010, state: 'failed' }),
    'a timeout with no sign of life': left(5000, { type: 'TimeoutError' }).slice(0, 1),
    'a broken deadlock': left(5000, { type: 'DEADLOCK_BROKEN' }),
    'an odd hang-up on a task that has not ended': ((spans) => [
      ...spans.slice(0, 2),
      unfinished({ ...changed(spans[2], { 'a2ascope.task.state': 'working' }), chunks: [] }),
    ])(left(1700)),
  }),
)('nothing is found in %s', (_, traffic) => passes(traffic));
