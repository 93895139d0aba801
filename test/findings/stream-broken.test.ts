import { describe, expect, test } from 'vitest';
import { artifactUpdate, execution, message, span, statusUpdate, task } from '../support/telemetry.js';
import {
  ask,
  changed,
  checksFor,
  planner,
  poll,
  replyHeaders,
  stream,
  timed,
  unfinished,
  verdictsOn,
  writer,
} from './delivery.js';

const { finds, notes, passes } = checksFor('stream-broken');

const begun = [task('t1', 'submitted'), statusUpdate('t1', 'working'), artifactUpdate('t1', 'Once upon')];
const cut = (spec = {}) => stream(begun, { state: 'working', ...spec });
const whole = (spec = {}) => stream([...begun, statusUpdate('t1', 'completed')], { state: 'completed', ...spec });

describe('a stream that ends early', () => {
  test.each([undefined, 'client', 'server'])('is found when seen by %s', (seenBy) =>
    finds(cut({ seenBy }).spans, 'after 3 events, the last an artifact chunk, with the task still working', {
      agent: 'writer',
    }),
  );

  test('is found with no event at all', () => finds(stream([], { taskId: undefined }).spans, 'before its first event'));

  test('is laid to a proxy when the server saw its caller leave, and the caller did not', async () => {
    const { client, server } = cut();
    const traffic = [
      client,
      changed(server, { 'a2ascope.closed_by': 'caller' }),
      execution(server, [], { endMs: server.endMs + 5000 }),
    ];
    await finds(traffic, 'Something between the two closed');
    expect((await verdictsOn(traffic)).findings.map(({ kind }) => kind)).not.toContain('abandoned-work');
  });

  test('quotes what the executor threw', () => {
    const { server, spans } = cut();
    return finds([spans, execution(server, begun, { thrown: 'no ink' })], '“TypeError: no ink”');
  });

  test('is found when only the crashed server was observed, but not after its goodbye', async () => {
    const traffic = [unfinished(cut({ seenBy: 'server' }).server)];
    await finds(traffic, "writer's process was lost", {}, { 'a2ascope.exit': 'crash' });
    await passes(traffic, { 'a2ascope.exit': 'goodbye' });
  });

  test('is one finding for its repeats, and for the gateway that passed it on', async () => {
    const outer = cut({ from: { name: 'app' }, to: planner, taskId: 't0', tookMs: 900 });
    const inner = [100, 400].map((at) => cut({ at, taskId: `t${at}`, text: `part ${at}`, under: outer.server }).spans);
    const finding = await finds([outer.spans, ...inner], "writer's stream to planner", { agent: 'writer' });
    expect(finding.evidence).toHaveLength(3);
  });

  test('is resolved by a get that comes late', () =>
    finds([cut().spans, poll(60_000, 'completed')], 'closed', { status: 'resolved' }));

  test.each(
    Object.entries({
      'one message': stream([{ message: message('m', 'Hello') }], { taskId: undefined }).spans,
      'a question': stream([...begun, statusUpdate('t1', 'input-required')], { state: 'input-required' }).spans,
      'no final flag': whole().spans,
      'a get that follows': [cut().spans, poll(900, 'completed')],
      'a subscription that follows': [cut().spans, whole({ method: 'SubscribeToTask', at: 900 }).spans],
      'a caller that left': cut({ attributes: { 'a2ascope.closed_by': 'caller' } }).spans,
      "the caller's idle timeout": cut({ error: { layer: 'connection', type: 'UND_ERR_BODY_TIMEOUT' } }).spans,
      'an error frame': cut({ error: { layer: 'rpc', type: '-32603' } }).spans,
      'a broken deadlock': cut({ error: { layer: 'connection', type: 'DEADLOCK_BROKEN' } }).spans,
      'a last event too long to read': stream([...begun, {}], { state: 'working' }).spans,
      'an emitter that records no events': ask({ method: 'SendStreamingMessage', chunks: [], state: 'working' }).spans,
    }),
  )('is not %s', (_, traffic) => passes(traffic));
});

describe('a stream that never ends', () => {
  test('is found after its terminal event', () => {
    const { client, server } = whole();
    return finds([unfinished(client), unfinished(server)], 'stayed open after its task was completed', {
      status: 'open',
    });
  });

  test('is found when only a get shows the end', () =>
    finds([unfinished(cut().client), poll(900, 'completed')], 'and never said so'));

  test('stays on record once it has closed', () => {
    const { client, server } = whole({ tookMs: 60_000 });
    return finds(
      [client, server].map((side) => timed(side, [5, 6, 7, 8])),
      'stayed open',
      { status: 'resolved' },
    );
  });

  test('is not one that waits for authorisation', () =>
    passes([unfinished(stream([...begun, statusUpdate('t1', 'auth-required')], { state: 'auth-required' }).client)]));

  test('is not a caller that reads slowly', async () => {
    const { client, server } = whole();
    await passes([
      unfinished({ ...changed(client, { 'a2ascope.task.state': 'working' }), chunks: client.chunks.slice(0, 2) }),
      server,
    ]);
    await passes([{ ...client, endMs: client.endMs + 60_000 }, server]);
  });
});

describe('a stream that never starts', () => {
  const { client, server } = stream([], { taskId: undefined });
  const silent = [unfinished(client), unfinished(server)];

  test('is suspected of an agent that does nothing', () =>
    finds(silent, 'no sign of work', { confidence: 'suspected' }, {}));

  test('is a note where work could not be seen', () => notes([unfinished(client)], 'was not observed'));

  test('is not one with work behind it, or one that waits its turn', async () => {
    const work = span(writer, {
      traceId: server.traceId,
      parentSpanId: server.spanId,
      attributes: { 'a2ascope.kind': 'work' },
    });
    await passes([...silent, unfinished(work)], {});
    await passes(silent, { 'a2ascope.open': [server.spanId, 'another'] });
  });
});

describe('a request for a stream that gets none', () => {
  const answered = (type: string, spec = {}) =>
    ask({
      method: 'SendStreamingMessage',
      state: 'completed',
      attributes: { 'http.response.status_code': 200, ...replyHeaders({ 'content-type': type }) },
      ...spec,
    });
  const card = (streaming?: boolean) =>
    ask({ method: 'GetAgentCard', at: -500, taskId: undefined, reply: { name: 'writer', capabilities: { streaming } } })
      .spans;
  const refused = (message = '') =>
    answered('application/json', { taskId: undefined, error: { layer: 'rpc', type: 'UNSUPPORTED_OPERATION', message } })
      .spans;

  test('shows the true status and type', () =>
    finds(answered('application/json').spans, 'HTTP 200 and application/json'));

  test('is found when the type is right but the framing is not', () =>
    finds(
      stream([], { taskId: undefined, attributes: { 'a2ascope.response.size': 412 } }).spans,
      '412 bytes that held no server-sent event',
    ));

  test("is the caller's fault when the card declares no streaming", () =>
    finds([card(), refused()], 'which its card does not declare', { agent: 'planner' }));

  test("is the agent's fault when its card does", () =>
    finds([card(true), refused('Streaming is not supported.')], 'although its card declares', { agent: 'writer' }));

  test('is a note when the undeclared stream works', () =>
    notes([card(false), whole().spans], 'does not declare streaming'));

  test('leaves another error in the body to its own kind', () =>
    passes(answered('application/json', { taskId: undefined, error: { layer: 'rpc', type: '-32602' } }).spans));

  test('is not a gRPC stream', () =>
    passes(
      whole({ attributes: { 'a2ascope.binding': 'GRPC', ...replyHeaders({ 'content-type': 'application/grpc' }) } })
        .spans,
    ));

  test('is mended by a plain send', () => {
    const session = { 'session.id': 'one' };
    const spans = [
      ...refused('Streaming is not supported by the agent'),
      ...ask({ at: 500, state: 'completed' }).spans,
    ];
    return passes(spans.map((side) => changed(side, session)));
  });
});
