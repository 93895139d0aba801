import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { openStage, PATIENCE, type Stage, type Version } from '../scenarios/stage/index.js';
import { type Collector, startCollector } from '../support/collector.js';
import { post, spansExport } from '../support/otlp-json.js';
import { cliPath, freePort, launch } from '../support/processes.js';
import { hasProgram } from '../support/programs.js';
import { call, message } from '../support/telemetry.js';
import { cli, download, upload } from './cli.js';
import { harEntry, harFile } from './files.js';

let collector: Collector;
const stages: Stage[] = [];
beforeAll(async () => {
  collector = await startCollector();
});
afterAll(async () => {
  await Promise.all(stages.map((stage) => stage.close()));
  await collector.stop();
});

function newStage(version: Version): Stage {
  stages.push(openStage(collector, version, `r${stages.length}`));
  return stages.at(-1);
}

const conversationWith = (agent: string, q: string, isWhole = (_) => true) =>
  vi.waitUntil(async () => {
    const { items } = await collector.get(`/conversations?agent=${agent}&q=${q}`);
    const found = items.length > 0 && (await collector.get(`/conversations/${items.at(-1).id}`));
    const isOver = found && found.status !== 'active' && found.calls.every(({ seenBy }) => seenBy.length === 2);
    return isOver && isWhole(found) && found;
  }, PATIENCE);

const sendsOf = ({ calls }) => calls.filter(({ method }) => method.startsWith('Send'));

/** Each turn is a conversation of its own until the sides that join them have arrived. */
const hasAllTurns = (conversation) => sendsOf(conversation).length === 3;

const execute = async (turn) => {
  if (turn.text === 'book') return turn.state('input-required', 'Which day?');
  turn.state('working');
  await turn.pause(turn.text === 'Friday' ? 300 : 0);
  if (turn.text === 'boom') throw new Error('No rooms');
  turn.artifact('Booked: ');
  turn.artifact(turn.text, { append: true, lastChunk: true });
  turn.state('completed');
};

const routes = ({ app, express }) =>
  app.use(express.json(), (request, response, next) =>
    JSON.stringify(request.body ?? '').includes('too-often')
      ? response.status(429).set('retry-after', '7').json({ error: 'Slow down' })
      : next(),
  );

/** A question, an answer that is polled for, and a stream; then three faults. It gives all that it saw, without ids. */
const customer = async ({ connect, params, pause }) => {
  const agent = await connect(params.url);
  const asked = await agent.send('book');
  const { taskId, contextId } = asked;
  let task = await agent.send('Friday', { taskId, contextId, wait: false });
  for (; task.state !== 'completed'; task = await agent.get(taskId)) await pause(50);
  const streamed = [];
  for await (const event of agent.stream('Sunday', { contextId })) streamed.push([event.state, event.text]);
  const refusal = (promise) =>
    promise.then(JSON.stringify, (error) => /429|not found/i.exec(error.message)?.[0] ?? error.message);
  const failed = await agent.send('boom');
  return {
    turns: [asked, task, failed].map(({ state, text }) => [state, text]),
    isOneTask: task.taskId === taskId && task.contextId === contextId,
    streamed,
    refusals: [await refusal(agent.send('too-often')), await refusal(agent.get('no-such-task'))],
  };
};

/** The same messages, each asked for in another way than was recorded. */
const otherCustomer = async ({ connect, params }) => {
  const agent = await connect(params.url);
  const streamed = [];
  for await (const event of agent.stream('book')) streamed.push(event);
  const { taskId, contextId } = streamed[0];
  const turns = [streamed.at(-1), await agent.send('Friday', { taskId, contextId })];
  const started = await agent.send('Sunday', { wait: false });
  turns.push(await agent.get(started.taskId));
  const unknown = await agent.send('never said').catch((error) => error.message);
  return { turns: turns.map(({ state, text }) => [state, text]), unknown };
};

describe.concurrent.each([
  ['0.3', 'JSONRPC'],
  ['0.3', 'HTTP+JSON'],
  ['1.x', 'JSONRPC'],
  ['1.x', 'HTTP+JSON'],
] as const)('with SDK %s over %s', (version, binding) => {
  test('a conversation is replayed turn by turn, and its agent is played back to a real caller', {
    timeout: 180_000,
  }, async ({ expect, onTestFinished }) => {
    const stage = newStage(version);
    const hotel = await stage.agent('hotel', { execute, routes, binding });
    const { value: seen } = await stage.user(customer, { url: hotel.url });
    expect(seen).toMatchObject({ isOneTask: true, refusals: ['429', expect.stringMatching(/not found/i)] });
    const original = await conversationWith(hotel.name, 'Sunday', hasAllTurns);
    await conversationWith(hotel.name, 'too-often');

    const served = launch(process.execPath, [
      cliPath,
      'replay',
      '--serve',
      hotel.name,
      '--exact',
      '--endpoint',
      collector.url,
    ]);
    onTestFinished(() => served.stop());
    const [, url] = await served.waitFor(/Playing 5 answers of \S+ at (\S+)/);

    const { code, stdout } = await cli(collector, ['replay', original.id.slice(0, 12), '--yes', '--json']);
    const { id, turns } = JSON.parse(stdout);
    expect([code, turns.map(({ state }) => state)]).toEqual([0, ['input-required', 'completed', 'completed']]);
    const replay = await conversationWith(hotel.name, id, hasAllTurns);
    const [before, after] = [sendsOf(original), sendsOf(replay)];
    expect(replay).toMatchObject({ replayOf: original.id, status: 'completed', findings: [] });
    expect(after).toMatchObject(
      before.map(({ method, url, protocolVersion }) => ({ method, url, protocolVersion, binding })),
    );
    const { taskId, contextId } = after[0];
    expect(after).toMatchObject([{}, { taskId, contextId }, { contextId }]);
    const idsOf = (sends) => sends.flatMap(({ taskId, contextId, messageId }) => [taskId, contextId, messageId]);
    expect(idsOf(after).filter((one) => idsOf(before).includes(one))).toEqual([]);
    expect(await collector.get(`/diff?a=${original.id}&b=${id}`)).toMatchObject({ same: true });
    expect((await collector.get(`/conversations/${original.id}/provenance`)).replays).toMatchObject([{ id }]);

    await hotel.stop();
    const [same, other] = await Promise.all(
      [customer, otherCustomer].map((script) => stage.user(script, { url }, { observed: false })),
    );
    expect(same).toMatchObject({ value: seen });
    expect(other).toMatchObject({
      value: {
        turns: [seen.turns[0], seen.turns[1], ['completed', 'Booked: Sunday']],
        unknown: expect.stringContaining('No recording answers this message'),
      },
    });
  });
});

test.concurrent('a captured route is replayed as a new conversation, with the ids that its replies give', async ({
  expect,
}) => {
  const stage = newStage('1.x');
  const desk = await stage.agent('desk', {
    env: { A2ASCOPE_CAPTURE_ROUTE: '/prompt' },
    routes: ({ app, express, url, connect, loadSdk }) =>
      app.post('/prompt', express.json(), async ({ body }, response) => {
        console.log(`got ${JSON.stringify(body)}`);
        // One session for all, as an id taken from a login would be.
        const { withConversation } = await loadSdk();
        const { text, contextId } = await withConversation('ours', async () => (await connect(url)).send(body.prompt));
        response.json({ answer: text, ticketId: contextId });
      }),
  });
  const prompt = async (body: object) => {
    const headers = { 'content-type': 'application/json' };
    return (await fetch(`${desk.url}/prompt`, { method: 'POST', headers, body: JSON.stringify(body) })).json();
  };
  const { ticketId } = await prompt({ prompt: 'first', sessionId: 'mine', userId: 'u1' });
  await prompt({ prompt: 'second', sessionId: 'mine', userId: 'u1', ticketId });
  const original = await conversationWith(desk.name, 'second', ({ roots }) => roots.length === 2);

  const { id } = JSON.parse((await cli(collector, ['replay', original.id, '--yes', '--json'])).stdout);
  const replay = await conversationWith(desk.name, id, ({ roots }) => roots.length === 2);
  expect(replay).toMatchObject({ id, replayOf: original.id, callCount: original.callCount });
  expect((await collector.get(`/conversations/${original.id}`)).roots).toHaveLength(2);
  const [, , first, second] = [...desk.running.output().matchAll(/^got (.*)/gm)].map(([, body]) => JSON.parse(body));
  expect(first).toEqual({ prompt: 'first', userId: 'u1', sessionId: expect.not.stringMatching('mine') });
  const newTicket = replay.calls.find(({ method }) => method === 'SendMessage').contextId;
  expect(second).toEqual({ ...first, prompt: 'second', ticketId: newTicket });

  const inner = original.calls.findLast(({ method }) => method === 'SendMessage');
  const chosen = await cli(collector, [
    'replay',
    original.id,
    '--call',
    inner.id.split('-')[1].slice(0, 10),
    '--dry-run',
  ]);
  expect(chosen.stdout).toMatch(
    new RegExp(`sends 1 message.*\n1. SendMessage to ${desk.name}: POST ${desk.url}/rpc\n +> second\n$`),
  );
});

describe.concurrent('before anything is sent', () => {
  const servers = [];
  afterAll(() => {
    for (const server of servers) server.close();
  });

  /** An agent that reports nowhere, and remembers its requests. */
  async function startTarget(answer: { status?: number; headers?: object } = {}) {
    const requests = [];
    const server = createServer(async (request, response) => {
      requests.push({ url: request.url, headers: request.headers, body: JSON.parse(await text(request)) });
      response.writeHead(answer.status ?? 200, { 'content-type': 'application/json', ...answer.headers });
      response.end(JSON.stringify({ jsonrpc: '2.0', id: 1, result: { message: message('reply', 'Done') } }));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    servers.push(server);
    return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
  }

  let count = 0;
  async function record(url: string, params: object, headers = {}, method = 'SendMessage'): Promise<string> {
    const body = {
      jsonrpc: '2.0',
      id: 1,
      method,
      params: { message: message(`m${++count}`, 'Pay', 'ROLE_USER'), ...params },
    };
    const request = { method: 'POST', url, headers: { 'content-type': 'application/json', ...headers }, body };
    const response = {
      status: 200,
      headers: {},
      body: { jsonrpc: '2.0', id: 1, result: { message: message('r', 'Paid') } },
    };
    const report = await upload(
      collector,
      JSON.stringify(harFile([harEntry({ role: 'a2a', request, response }, count)])),
    );
    return report.conversationIds[0];
  }

  test('it asks, and without a terminal it refuses', async () => {
    const target = await startTarget();
    const id = await record(`${target.url}/rpc`, {});
    expect(await cli(collector, ['replay', id], 'y\n')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(`POST ${target.url}/rpc\n   > Pay`),
      stderr: expect.stringContaining('no terminal to ask on. Add --yes'),
    });
    expect(target.requests).toEqual([]);
    if (process.platform !== 'linux' || !hasProgram('script', 'bsdutils')) return;

    for (const [answer, sent] of [
      ['', 0],
      ['y', 1],
    ] as const) {
      const command = `"${process.execPath}" "${cliPath}" replay ${id} --endpoint ${collector.url}`;
      const terminal = launch('script', ['-qec', command, '/dev/null']);
      await terminal.waitFor(/Send it\? \[y\/N]/);
      terminal.child.stdin.write(`${answer}\n`);
      expect([(await terminal.exited).code, target.requests.length]).toEqual([1 - sent, sent]);
    }
  });

  test('credentials and push addresses come from the user alone', async () => {
    const [recorded, target] = await Promise.all([startTarget(), startTarget()]);
    const configuration = { taskPushNotificationConfig: { url: `${recorded.url}/hook`, token: 'push-secret' } };
    const headers = { authorization: 'Bearer old-secret', 'x-tenant-pass': 'kept-in-store', 'a2a-version': '1.0' };
    const id = await record(`${recorded.url}/rpc`, { configuration }, headers);
    const plan = await cli(collector, ['replay', id, '--dry-run']);
    expect(plan.stdout).toMatch(/had the header authorization.*--header\.\n.*push address, \S+\/hook, is left out/);

    const flags = ['--to', target.url, '-H', 'X-Own: new-secret', '--yes', '--json'];
    const [plain, pushing] = await Promise.all([
      cli(collector, ['replay', id, ...flags]),
      cli(collector, ['replay', id, ...flags, '--push-to', `${target.url}/new`]),
    ]);
    expect(recorded.requests).toEqual([]);
    expect(new Set(target.requests.map(({ body }) => body.params.configuration))).toEqual(
      new Set([{}, { taskPushNotificationConfig: { url: `${target.url}/new` } }]),
    );
    expect(target.requests[0]).toMatchObject({ url: '/rpc', headers: { 'x-own': 'new-secret', 'a2a-version': '1.0' } });
    expect(JSON.stringify(target.requests)).not.toMatch(/authorization|redacted|kept-in-store/);
    const stored = await download(collector, `/conversations/${JSON.parse(plain.stdout).id}/export`);
    expect(stored).toContain('x-own');
    expect(stored + plain.stderr + pushing.stdout).not.toContain('new-secret');
  });

  test('content that was cut, redacted or never recorded is pointed out, and needs a flag', async () => {
    const target = await startTarget();
    const parts = [{ text: 'x'.repeat(40_000) }, { data: { password: 'hunter2' } }, { raw: 'AAAA' }];
    const id = await record(target.url, { message: { messageId: 'lossy', role: 'ROLE_USER', parts } });
    const refused = await cli(collector, ['replay', id, '--yes']);
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('--allow-incomplete') });
    expect(refused.stdout).toMatch(
      /parts\[0] was cut, \S+password has a secret redacted, \S+parts\[2] is a file whose bytes/,
    );
    expect(target.requests).toEqual([]);

    expect((await cli(collector, ['replay', id, '--yes', '--allow-incomplete'])).code).toBe(0);
    const sent = [{ text: 'x'.repeat(32_768) }, { data: { password: '[redacted]' } }, { raw: '' }];
    expect(target.requests.map(({ body }) => body.params.message.parts)).toEqual([sent]);
  });

  test('with tokens, importing needs the admin, and recording the replay needs the ingest token', async ({
    onTestFinished,
  }) => {
    const [ingest, read, admin] = ['i', 'r', 'a'].map((letter) => letter.repeat(32));
    const env = { A2ASCOPE_INGEST_TOKEN: ingest, A2ASCOPE_READ_TOKEN: read, A2ASCOPE_ADMIN_TOKEN: admin };
    const [guarded, target] = await Promise.all([startCollector({ env }), startTarget()]);
    onTestFinished(() => guarded.stop());
    const id = await record(target.url, {});
    const file = await download(collector, `/conversations/${id}/export`);
    const imports = await Promise.all(
      [ingest, admin].map((A2ASCOPE_TOKEN) => cli(guarded, ['import', '-'], file, { A2ASCOPE_TOKEN })),
    );
    expect(imports).toMatchObject([{ code: 1, stderr: expect.stringContaining('needs the admin token') }, { code: 0 }]);

    const [refused, sent] = await Promise.all(
      [{}, { A2ASCOPE_INGEST_TOKEN: ingest }].map((more) =>
        cli(guarded, ['replay', id, '--yes'], '', { A2ASCOPE_TOKEN: read, ...more }),
      ),
    );
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('set A2ASCOPE_INGEST_TOKEN') });
    expect(sent).toMatchObject({ code: 0, stdout: expect.stringContaining('The replay is') });
    expect(target.requests).toMatchObject([
      { headers: expect.not.objectContaining({ authorization: expect.anything() }) },
    ]);
  });

  test('a redirect is not followed, and an agent that is down fails the command', async () => {
    const elsewhere = await startTarget();
    const target = await startTarget({ status: 307, headers: { location: elsewhere.url } });
    const id = await record(target.url, {});
    const [redirected, down] = await Promise.all([
      cli(collector, ['replay', id, '--yes']),
      cli(collector, ['replay', id, '--yes', '--to', `http://127.0.0.1:${await freePort()}`]),
    ]);
    expect(redirected).toMatchObject({ code: 1, stdout: expect.stringContaining(`redirects to ${elsewhere.url}`) });
    expect([target.requests.length, elsewhere.requests]).toEqual([1, []]);
    expect(down).toMatchObject({ code: 1, stdout: expect.stringContaining('no answer: connection refused') });
  });

  test('a 0.1 task gets a new name, and a gRPC call goes as JSON-RPC to the address that is given', async () => {
    const target = await startTarget();
    const old = {
      id: 'task-1',
      sessionId: 'session-1',
      message: { role: 'user', parts: [{ type: 'text', text: 'Pay' }] },
    };
    const id = await record(target.url, old, {}, 'tasks/send');
    const grpc = call({
      from: { name: 'a' },
      to: { name: 'b' },
      at: 0,
      text: 'Pay',
      attributes: { 'a2ascope.binding': 'GRPC' },
    });
    await post(collector.url, spansExport(grpc.spans));
    await collector.caughtUp();
    expect((await cli(collector, ['replay', grpc.client.traceId, '--yes'])).stderr).toContain(
      'JSON-RPC address with --to',
    );

    await Promise.all([
      cli(collector, ['replay', id, '--yes']),
      cli(collector, ['replay', grpc.client.traceId, '--yes', '--to', `${target.url}/rpc`]),
    ]);
    const uuid = expect.stringMatching(/^[\da-f-]{36}$/);
    expect(target.requests.sort((a, b) => a.url.localeCompare(b.url))).toMatchObject([
      { url: '/', body: { method: 'tasks/send', params: { ...old, id: uuid, sessionId: uuid } } },
      {
        url: '/rpc',
        body: { method: 'SendMessage', params: { message: { messageId: uuid, parts: [{ text: 'Pay' }] } } },
      },
    ]);
  });
});
