import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { startWebhook } from '../browser/webhook.js';
import { openStage, PATIENCE, type Stage } from '../scenarios/stage/index.js';
import { type Collector, startCollector } from '../support/collector.js';
import { post } from '../support/otlp-json.js';
import { repoRoot } from '../support/processes.js';
import { cli, download, upload } from './cli.js';

/** In all that is said, and so in nothing that is left of it. */
const SAID = /marzipan/i;

let source: Collector;
let target: Collector;
let stage: Stage;
let webhook: Awaited<ReturnType<typeof startWebhook>>;
const ids = { failed: '', deadlocked: '', alsoDeadlocked: '', crashed: '' };

const ask = async ({ connect, params }) => (await connect(params.url)).send(params.text);

/** A captured route, two turns of a task, a stream, a host's model span and an executor that throws. */
async function stageFailure() {
  const baker = await stage.agent('baker', {
    env: { A2ASCOPE_CAPTURE_ROUTE: '/order' },
    routes: ({ app, express, url, connect }) =>
      app.post('/order', express.json(), async (request, response) => {
        const agent = await connect(url);
        const { taskId, contextId } = await agent.send(request.body.prompt, { headers: { 'x-wish': 'marzipan' } });
        for await (const _ of agent.stream('Pink marzipan', { taskId, contextId }));
        response.status(502).json({ error: 'No marzipan today' });
      }),
    execute: async (turn) => {
      if (!turn.isContinued) return turn.state('input-required', 'Which marzipan?');
      turn.state('working');
      turn.artifact('Kneading marzipan');
      // Long enough for a progress record to carry the chunks.
      await turn.pause(700);
      throw new Error('The marzipan melted');
    },
  });
  const headers = { 'content-type': 'application/json' };
  await fetch(`${baker.url}/order?for=marzipan`, { method: 'POST', headers, body: '{"prompt": "A marzipan cake"}' });
  const { id } = await whenFound(baker.name, 'task-failed', 1).then(([one]) => one);

  const said = { stringValue: 'marzipan' };
  const resource = { attributes: [{ key: 'process.command_args', value: said }] };
  const spans = [
    {
      ...{
        traceId: id,
        spanId: 'ab'.repeat(8),
        name: 'Think about marzipan',
        status: { code: 1, message: 'marzipan' },
      },
      ...{ startTimeUnixNano: `${Date.now()}000000`, endTimeUnixNano: `${Date.now()}000000` },
      attributes: [
        { key: 'gen_ai.operation.name', value: { stringValue: 'chat' } },
        { key: 'gen_ai.usage.input_tokens', value: { intValue: 12 } },
        { key: 'gen_ai.input.messages', value: said },
      ],
      events: [{ name: 'The marzipan is warm', attributes: [{ key: 'content', value: said }] }],
    },
  ];
  const logRecords = [{ traceId: id, body: said }];
  await post(source.url, { signal: 'traces', body: { resourceSpans: [{ resource, scopeSpans: [{ spans }] }] } });
  await post(source.url, { signal: 'logs', body: { resourceLogs: [{ resource, scopeLogs: [{ logRecords }] }] } });
  ids.failed = id;
}

async function stageDeadlock() {
  const execute = (turn) => {
    turn.memo.lock ??= turn.createLock();
    return turn.memo.lock(async () => {
      turn.state('working');
      console.log('holding');
      while (!turn.params.next) await turn.pause(20);
      return (await (await turn.connect(turn.params.next)).send('Is there marzipan?')).text;
    });
  };
  const options = { execute, env: { A2ASCOPE_BREAK_DEADLOCKS: '1' } };
  const [booking, billing] = await Promise.all([stage.agent('booking', options), stage.agent('billing', options)]);
  for (const { url } of [booking, billing]) void stage.user(ask, { url, text: 'Book marzipan' });
  await Promise.all([booking, billing].map(({ running }) => running.waitFor(/holding/)));
  await Promise.all([booking.set({ next: billing.url }), billing.set({ next: booking.url })]);
  [ids.deadlocked, ids.alsoDeadlocked] = (await whenFound(booking.name, 'deadlock', 2)).map(({ id }) => id);
}

async function stageCrash() {
  const oven = await stage.agent('oven', {
    execute: async (turn) => {
      turn.state('working');
      turn.artifact('Baking marzipan');
      while (!turn.params.crash) await turn.pause(20);
      process.exit(1);
    },
  });
  const stream = async ({ connect, params }) => {
    for await (const _ of (await connect(params.url)).stream('Bake marzipan'));
  };
  void stage.user(stream, { url: oven.url });
  await vi.waitUntil(async () => (await source.get(`/agents/${oven.name}`).catch(() => null))?.doing.running, PATIENCE);
  await oven.set({ crash: true });
  [{ id: ids.crashed }] = await whenFound(oven.name, 'stream-broken', 1);
}

function whenFound(agent: string, finding: string, count: number) {
  return vi.waitUntil(async () => {
    const { items } = await source.get(`/conversations?agent=${agent}&finding=${finding}`);
    return items.length === count && items;
  }, PATIENCE);
}

beforeAll(async () => {
  webhook = await startWebhook();
  [source, target] = await Promise.all([
    startCollector(),
    startCollector({ args: ['--webhook', webhook.url, '--group-wait', '0s', '--stall-after', '1s'] }),
  ]);
  stage = openStage(source, '1.x', 'x');
  await Promise.all([stageFailure(), stageDeadlock(), stageCrash()]);
  await stage.judged();
}, 180_000);

afterAll(async () => {
  await stage?.close();
  await Promise.all([source?.stop(), target?.stop()]);
  webhook?.stop();
});

/** All that the API says of a conversation. */
async function repliesOf(collector: Collector, id: string) {
  const conversation = await collector.get(`/conversations/${id}`);
  const exchanges = [...conversation.roots, ...conversation.calls];
  return {
    conversation,
    row: (await collector.get(`/conversations?q=${id}`)).items,
    timeline: await collector.get(`/conversations/${id}/timeline`),
    cards: await collector.get(`/conversations/${id}/cards`),
    raw: await Promise.all(exchanges.map((one) => collector.get(`/conversations/${id}/calls/${one.id}/raw`))),
    traces: await Promise.all(conversation.traceIds.map((traceId) => collector.get(`/traces/${traceId}`))),
  };
}

/** Without what only a collector that still hears from the agents can say, or what grows while a call is open. */
function lasting({ timeline, ...others }) {
  const without = (keys: RegExp, replies: object) =>
    JSON.parse(JSON.stringify(replies), (key, value) => (keys.test(key) ? undefined : value));
  const isOpen = timeline.rows.some(({ open }) => open);
  return {
    ...without(/^(breakable|waitedMs)$/, others),
    timeline: isOpen ? without(/^(duration|total|waiting|own|queue)Ms$/, timeline) : timeline,
  };
}

const shapeOf = ({ status, calls, tasks, findings, usage }) => ({
  ...{ status, tasks, usage },
  calls: calls.map(({ id, caller, callee, open, lost, state, chunkCount }) => [
    id,
    caller,
    callee,
    open,
    lost,
    state,
    chunkCount,
  ]),
  findings: findings.map(({ id, kind, causeId }) => [id, kind, causeId]),
});

describe('an export, imported into another collector,', () => {
  test.each(['failed', 'deadlocked', 'crashed'] as const)('without content has no word of it: %s', async (name) => {
    const path = `/conversations/${ids[name]}/export`;
    for (const format of ['a2ascope', 'otlp', 'markdown', 'mermaid']) {
      expect(await download(source, `${path}?format=${format}`), format).toMatch(SAID);
      expect(await download(source, `${path}?format=${format}&content=false`), format).not.toMatch(SAID);
    }
    const report = await upload(target, await download(source, `${path}?content=false`));
    expect(report).toMatchObject({ format: 'a2ascope', conversationIds: [ids[name]], problems: [] });
    const [before, after] = await Promise.all([source, target].map((one) => one.get(`/conversations/${ids[name]}`)));
    expect(shapeOf(after)).toEqual(shapeOf(before));
    expect((await target.get(`/conversations/${ids[name]}/provenance`)).imported.content).toBe(false);
  });

  test.each([
    ['failed', { status: 'failed', findings: [{ kind: 'task-failed' }], roots: [{ name: 'POST /order' }] }],
    ['deadlocked', { status: 'active', findings: [{ kind: 'deadlock', status: 'open', breakable: false }] }],
    ['crashed', { status: 'failed', findings: [{ kind: 'agent-down', status: 'open' }, { kind: 'stream-broken' }] }],
  ] as const)('with content shows the same, in place of the one without: %s', async (name, expected) => {
    const exported = await cli(source, ['export', ids[name].slice(0, 10)]);
    const imported = await cli(target, ['import', '-'], exported.stdout);
    expect(imported).toMatchObject({ code: 0, stderr: '', stdout: expect.stringContaining(ids[name]) });
    const replies = await repliesOf(target, ids[name]);
    expect(lasting(replies)).toEqual(lasting(await repliesOf(source, ids[name])));
    expect(replies.conversation).toMatchObject(expected);
    expect(replies.cards.items).not.toEqual([]);

    const withoutContent = await download(source, `/conversations/${ids[name]}/export?content=false`);
    for (const again of [exported.stdout, withoutContent]) {
      expect(await upload(target, again)).toMatchObject({ changed: false, newSpans: 0 });
      expect(await repliesOf(target, ids[name])).toEqual(replies);
    }
  });

  test("keeps a deadlock's open calls, and joins the other conversation of its ring only when that comes", async () => {
    const { calls, findings } = await target.get(`/conversations/${ids.deadlocked}`);
    expect(calls.filter(({ open, waiting }) => open && waiting)).toHaveLength(2);
    expect(findings[0].ring.map(({ conversationId }) => conversationId)).toContain(ids.alsoDeadlocked);
    await expect(target.get(`/conversations/${ids.alsoDeadlocked}`)).rejects.toThrow('404');

    await upload(target, await download(source, `/conversations/${ids.alsoDeadlocked}/export`));
    for (const id of [ids.deadlocked, ids.alsoDeadlocked]) {
      expect(lasting(await repliesOf(target, id))).toEqual(lasting(await repliesOf(source, id)));
    }
    expect((await target.get('/findings?kind=deadlock')).items).toMatchObject([{ count: 1, imported: true }]);
    expect((await fetch(`${target.url}/api/v1/findings/${findings[0].id}/break`, { method: 'POST' })).status).toBe(409);
  });

  test('is found by search and counted in figures, but is no news of any agent', async () => {
    expect((await target.get('/conversations?q=marzipan')).items).toHaveLength(4);
    const { items } = await target.get('/agents');
    expect(items.find(({ name }) => name === 'oven.x').served.errors).toBe(1);
    expect(
      new Set(items.map(({ health, instances, openFindings }) => [health, instances.length, openFindings].join())),
    ).toEqual(new Set(['unknown,0,0']));
    expect((await target.get('/agents/oven.x/cards')).items).toMatchObject([{ card: { name: 'oven.x' } }]);
    expect(await (await fetch(`${target.url}/metrics`)).text()).not.toContain('oven.x');
  });

  test('pages nobody, while a live crash after it does', async () => {
    const live = openStage(target, '1.x', 'live');
    const agent = await live.agent('oven', { execute: () => process.exit(1) });
    await live.user(ask, { url: agent.url, text: 'Bake' });
    await vi.waitUntil(() => webhook.alerts.length > 0, PATIENCE).finally(live.close);
    const alerted = [...webhook.alerts, ...(await target.get('/alerts')).items];
    expect(new Set(alerted.map(({ labels }) => labels.agent))).toEqual(new Set([agent.name]));
  });
});

test('an export leaves its own collector as it is', async () => {
  const before = await repliesOf(source, ids.failed);
  const { stdout } = await cli(source, ['import', '-'], await download(source, `/conversations/${ids.failed}/export`));
  expect(stdout).toContain('received it live');
  expect(await repliesOf(source, ids.failed)).toEqual(before);
  expect(await source.get(`/conversations/${ids.failed}/provenance`)).toEqual({ imported: null, replays: [] });
});

test('OTLP JSON is what any OTLP receiver takes', async () => {
  const { stdout } = await cli(source, ['export', ids.failed, '--format', 'otlp']);
  const receiver = await startCollector();
  try {
    for (const signal of ['traces', 'logs'] as const) {
      expect(await (await post(receiver.url, { signal, body: JSON.parse(stdout) })).json()).toEqual({});
    }
    expect(await receiver.get(`/traces/${ids.failed}`)).toMatchObject({
      ...(await source.get(`/traces/${ids.failed}`)),
      conversationId: expect.toBeOneOf([null, ids.failed]),
    });
  } finally {
    await receiver.stop();
  }
});

test('a file of format version 1 is read for ever, and a newer one is refused', async () => {
  const path = join(repoRoot, 'test/fixtures/exports/version-1.json');
  const file = JSON.parse(readFileSync(path, 'utf8'));
  const newer = await cli(target, ['import', '-'], JSON.stringify({ ...file, version: 2, findings: 'of a new shape' }));
  expect(newer).toMatchObject({ code: 1, stderr: expect.stringMatching(/version 2, .* up to 1\. Upgrade/) });
  const damaged = await upload(target, JSON.stringify({ ...file, findings: [{ ...file.findings[0], status: 'odd' }] }));
  expect(damaged.message).toMatch(/damaged: findings\/0\/status/);
  await expect(target.get(`/conversations/${file.id}`)).rejects.toThrow('404');

  expect((await cli(target, ['import', path])).code).toBe(0);
  expect(await target.get(`/conversations/${file.id}`)).toMatchObject({
    status: 'failed',
    title: 'What is the forecast for Reykjavik?',
    calls: [{ callee: 'weather', state: 'failed' }],
    findings: [{ kind: 'task-failed', agent: 'weather', summary: file.findings[0].summary }],
  });
  expect((await target.get(`/conversations/${file.id}/cards`)).items).toMatchObject([{ card: { name: 'weather' } }]);
});

test('lists are CSV, with the filters of ls and findings', async () => {
  const lines = async (...args: string[]) => (await cli(source, ['export', ...args])).stdout.split('\r\n').slice(0, -1);
  const [conversations, findings, agents] = await Promise.all([
    lines('conversations', 'cake', '--status', 'failed'),
    lines('findings', '--kind', 'task-failed', '--no-content'),
    lines('agents', '--bom'),
  ]);
  expect(conversations).toEqual([
    expect.stringMatching(/^id,started_at,status,title,/),
    expect.stringMatching(new RegExp(`^${ids.failed},\\S+,failed,A marzipan cake,baker.x,`)),
  ]);
  expect(findings.slice(1)).toEqual([expect.stringMatching(/,task-failed,open,confirmed,baker.x,.*words left out/)]);
  expect(agents[0]).toMatch(/^\ufeffname,health,/);
  expect(agents).toContainEqual(expect.stringMatching(/^oven.x,down,/));
  expect((await download(source, '/conversations.csv?limit=2')).split('\r\n')).toHaveLength(4);
});
