import { describe, expect, test } from 'vitest';
import { call, root, span, statusUpdate } from '../support/telemetry.js';
import { conversationsOf, openPipeline } from './pipeline.js';

const [user, planner, writer] = [{ name: 'user' }, { name: 'planner' }, { name: 'writer' }];
const done = (taskId: string) => ({ taskId, state: 'completed' });
const hops = (conversation) => conversation.calls.map((call) => `${call.caller} ${call.method} ${call.callee}`);

describe('calls', () => {
  test('two sides are one call, and a call made while serving it is its child', async () => {
    const outer = call({ from: user, to: planner, at: 0, ...done('p1') });
    const inner = call({ from: planner, to: writer, at: 10, tookMs: 50, under: outer.server, ...done('w1') });
    const [conversation, ...others] = await conversationsOf(outer.spans, inner.spans);
    expect(others).toEqual([]);
    expect(conversation).toMatchObject({
      id: outer.client.traceId,
      status: 'completed',
      agents: ['user', 'planner', 'writer'],
    });
    expect(conversation.calls).toMatchObject([
      { caller: 'user', callee: 'planner', parentId: null, seenBy: ['client', 'server'], inferred: false, error: null },
      { caller: 'planner', callee: 'writer', parentId: conversation.calls[0].id, state: 'completed', open: false },
    ]);
  });

  test('one side is enough: the caller is then unknown, or the callee is its address', async () => {
    const served = call({ from: user, to: planner, at: 0, seenBy: 'server' });
    const made = call({ from: user, to: { name: 'hidden', port: 4001 }, at: 1000, seenBy: 'client' });
    expect((await conversationsOf(served.spans, made.spans)).map(hops)).toEqual([
      ['null SendMessage planner'],
      ['user SendMessage 127.0.0.1:4001'],
    ]);
  });

  test('sides that lost trace context are matched by message id, and polls by task id', async () => {
    const lost = { from: user, to: planner, contextLost: true, taskId: 't' };
    const spans = [
      call({ ...lost, at: 0, state: 'working' }),
      call({ ...lost, at: 1000, method: 'GetTask', state: 'working' }),
      call({ ...lost, at: 2000, method: 'GetTask', state: 'completed' }),
    ].flatMap((call) => call.spans);
    const [conversation, ...others] = await conversationsOf(spans);
    expect(others).toEqual([]);
    expect(conversation.traceIds).toHaveLength(6);
    expect(conversation.calls).toMatchObject(
      Array(3).fill({ caller: 'user', inferred: true, seenBy: ['client', 'server'] }),
    );
  });

  test('a hop that passes trace headers on unchanged is not taken for the agent behind it', async () => {
    const toGateway = call({ from: user, to: { name: 'gateway', port: 4001 }, at: 0, seenBy: 'client' });
    const behind = call({ from: user, to: writer, at: 10, tookMs: 50 }).server;
    Object.assign(behind, { traceId: toGateway.client.traceId, parentSpanId: toGateway.client.spanId });
    const [conversation] = await conversationsOf(toGateway.spans, behind);
    expect(hops(conversation)).toEqual(['user SendMessage 127.0.0.1:4001', 'null SendMessage writer']);
  });

  test('a caller with ordinary OpenTelemetry is named by its service', async () => {
    const http = span({ name: 'shop' }, { kind: 'client', name: 'POST' });
    const { server } = call({ from: user, to: planner, at: 0 });
    Object.assign(server, { traceId: http.traceId, parentSpanId: http.spanId });
    expect((await conversationsOf(http, server)).map(hops)).toEqual([['shop SendMessage planner']]);
  });

  test('retries are separate calls of one conversation, and the last decides its status', async () => {
    const attempt = { from: user, to: planner, messageId: 'm' };
    const refused = call({ ...attempt, at: 0, error: { layer: 'connection', type: 'ECONNREFUSED' } });
    const [conversation, ...others] = await conversationsOf(
      refused.spans,
      call({ ...attempt, at: 500, ...done('t') }).spans,
    );
    expect(others).toEqual([]);
    expect(conversation).toMatchObject({ status: 'completed', errorCount: 1 });
    expect(conversation.calls).toMatchObject([
      { retryOf: null, error: { layer: 'connection', type: 'ECONNREFUSED' } },
      { retryOf: conversation.calls[0].id, error: null },
    ]);
  });

  test('spans that are each their own ancestor are still shown', async () => {
    const first = call({ from: planner, to: writer, at: 0 });
    const second = call({ from: writer, to: planner, at: 10, under: first.server });
    first.client.parentSpanId = second.server.spanId;
    const [conversation] = await conversationsOf(first.spans, second.spans);
    expect(hops(conversation).sort()).toEqual(['planner SendMessage writer', 'writer SendMessage planner']);
  });
});

describe('conversations', () => {
  test('turns join by callee and context id, and any trace id opens the result', async () => {
    const turn = (to, at) => call({ from: user, to, at, contextId: 'c' });
    const [first, second, elsewhere] = [turn(planner, 0), turn(planner, 1000), turn(writer, 2000)];
    const pipeline = openPipeline();
    await pipeline.send(second.spans, elsewhere.spans);
    await pipeline.send(first.spans);
    expect((await pipeline.conversations()).map((conversation) => conversation.traceIds)).toEqual([
      [first.client.traceId, second.client.traceId],
      [elsewhere.client.traceId],
    ]);
    expect(await pipeline.query('getConversation', second.client.traceId)).toMatchObject({ id: first.client.traceId });
  });

  test.each([false, true])(
    'a context reused further down merges nothing (trace context lost: %s)',
    async (contextLost) => {
      const turns = [0, 1000].map((at) => {
        const prompt = root(planner, at, 200);
        return {
          prompt,
          ...call({ from: planner, to: writer, at: at + 10, under: prompt, contextId: 'shared', contextLost }),
        };
      });
      const pipeline = openPipeline();
      // Until the callers' spans arrive, a server side without trace context does look like an entry.
      await pipeline.send(turns.map((turn) => turn.server));
      expect(await pipeline.conversations()).toHaveLength(contextLost ? 1 : 2);
      await pipeline.send(turns.flatMap((turn) => [turn.prompt, turn.client]));
      expect((await pipeline.conversations()).map(hops)).toEqual(Array(2).fill(['planner SendMessage writer']));
    },
  );

  test('an explicit id joins turns to different agents', async () => {
    const turn = (to, at, id) => call({ from: user, to, at, attributes: { 'session.id': id } }).spans;
    const conversations = await conversationsOf(
      turn(planner, 0, 'a'),
      turn(writer, 1000, 'a'),
      turn(writer, 2000, 'b'),
    );
    expect(conversations.map((conversation) => conversation.callCount)).toEqual([2, 1]);
  });

  test.each(['GetTask', 'SubscribeToTask', 'CancelTask', 'SendMessage'])(
    '%s in a trace of its own joins the conversation that created its task',
    async (method) => {
      const about = (to, at, more) => call({ from: user, to, at, taskId: '1', state: 'working', ...more }).spans;
      const conversations = await conversationsOf(
        about(planner, 0, {}),
        about(writer, 500, {}),
        about(planner, 1000, { method, continues: true }),
      );
      expect(conversations.map(hops)).toEqual([
        ['user SendMessage planner', `user ${method} planner`],
        ['user SendMessage writer'],
      ]);
    },
  );

  test('a push joins its task although only its receiver saw it', async () => {
    const task = { taskId: 't', contextId: 'c' };
    const send = call({ from: user, to: planner, at: 0, ...task, state: 'working', seenBy: 'client' });
    const reply = statusUpdate('t', 'completed');
    const push = call({
      from: planner,
      to: user,
      at: 900,
      ...task,
      method: 'PushNotification',
      state: 'completed',
      reply,
      seenBy: 'server',
    });
    expect(await conversationsOf(send.spans, push.spans)).toMatchObject([
      { status: 'completed', callCount: 2, tasks: [{ state: 'completed' }] },
    ]);
  });

  test('a task id that is used again joins nothing but its own polls', async () => {
    const about = (at, method) => call({ from: user, to: planner, at, method, ...done('task-1') }).spans;
    const conversations = await conversationsOf(
      about(0, 'SendMessage'),
      about(1000, 'SendMessage'),
      about(2000, 'GetTask'),
    );
    expect(conversations.map((conversation) => conversation.callCount)).toEqual([1, 2]);
  });

  test("one sweep over many users' tasks does not merge their conversations", async () => {
    const sweep = root(user, 5000, 500);
    const spans = ['a', 'b'].flatMap((id, index) => [
      ...call({ from: user, to: planner, at: index * 1000, ...done(id) }).spans,
      ...call({ from: user, to: planner, at: 5010 + index * 200, method: 'GetTask', under: sweep, ...done(id) }).spans,
    ]);
    expect(await conversationsOf(sweep, spans)).toHaveLength(2);
  });

  test("a card fetch counts for the agent, and is in a conversation only within one's trace", async () => {
    const prompt = root(user, 1000, 500);
    const fetchCard = (at, under?) => call({ from: user, to: planner, at, method: 'GetAgentCard', under }).spans;
    const pipeline = openPipeline();
    await pipeline.send(
      fetchCard(0),
      prompt,
      fetchCard(1010, prompt),
      call({ from: user, to: planner, at: 1200, under: prompt }).spans,
    );
    expect((await pipeline.conversations()).map(hops)).toEqual([
      ['user GetAgentCard planner', 'user SendMessage planner'],
    ]);
    expect(await pipeline.query('getAgent', 'planner', {})).toMatchObject({ served: { calls: 3 } });
  });
});

describe('names', () => {
  const agentNames = async (pipeline) => (await pipeline.query('findAgents', {})).items.map((agent) => agent.name);
  const refused = { layer: 'connection', type: 'ECONNREFUSED' };

  test.each([true, false])(
    "an agent's own name replaces what a caller knew it by (by its card: %s)",
    async (knowsCard) => {
      const weather = { name: 'weather', card: 'Weather Agent', port: 4001 };
      const pipeline = openPipeline();
      await pipeline.send(call({ from: user, to: weather, at: 0, error: refused, knowsCard }).spans);
      expect(await agentNames(pipeline)).toEqual([knowsCard ? 'Weather Agent' : '127.0.0.1:4001', 'user']);
      await pipeline.send(call({ from: user, to: weather, at: 1000, knowsCard }).spans);
      expect(await agentNames(pipeline)).toEqual(['user', 'weather']);
      expect((await pipeline.conversations()).map(hops)).toEqual(Array(2).fill(['user SendMessage weather']));
    },
  );

  test("a card's name replaces a script's, also on the calls that the agent made before", async () => {
    const script = { name: 'server', source: 'fallback', card: 'Planner' } as const;
    const pipeline = openPipeline();
    await pipeline.send(
      call({ from: script, to: writer, at: 0 }).spans,
      call({ from: user, to: script, at: 500, knowsCard: false }).spans,
    );
    expect(await agentNames(pipeline)).toEqual(['server', 'user', 'writer']);
    await pipeline.send(call({ from: user, to: script, at: 1000 }).spans);
    expect(await agentNames(pipeline)).toEqual(['Planner', 'user', 'writer']);
  });

  test('a port that two agents used in turn names the one that had it at the time', async () => {
    const [early, late] = ['early', 'late'].map((name) => ({ name, port: 4001 }));
    const spans = [early, late].flatMap((to, index) => [
      ...call({ from: user, to, at: index * 2000 }).spans,
      ...call({ from: user, to, at: index * 2000 + 1000, error: refused }).spans,
    ]);
    expect((await conversationsOf(spans)).map(({ calls }) => calls[0].callee)).toEqual([
      'early',
      'early',
      'late',
      'late',
    ]);
  });
});
