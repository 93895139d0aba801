import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import stringWidth from 'string-width';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startCollector } from '../support/collector.js';
import { cliPath, freePort, repoRoot, tempDir } from '../support/processes.js';
import { ACTIVE, a2ascope, start } from './command.js';
import { type History, INJECTION, LONG_TEXT, startHistory } from './history.js';

let history: History;
let env: Record<string, string>;
beforeAll(async () => {
  history = await startHistory();
  env = { A2ASCOPE_ENDPOINT: history.collector.url, TZ: 'UTC' };
});
afterAll(() => history.collector.stop());

const cli = (...args: string[]) => a2ascope(args, { env });
const idsOf = async (...args: string[]) => (await cli(...args, '--json')).json().items.map(({ id }) => id);

describe.concurrent('the commands that read', () => {
  test('ls takes the filters of the dashboard, words, and the start of an id', async () => {
    const { good, bad, unpriced, hostile } = history;
    const [all, failed, words, ranged, begun] = await Promise.all([
      idsOf('ls'),
      idsOf(
        'ls',
        '--status',
        'failed',
        '--caller',
        'planner',
        '--callee',
        'hotels',
        '--finding',
        'task-failed',
        '--errors',
      ),
      idsOf('ls', '京都', 'rooms are left', '--agent', 'hotels', '--min-duration', '500ms'),
      idsOf('ls', '--since', '2026-01-01T00:00:30', '--until', '2026-01-01T01:02:30+01:00'),
      idsOf('ls', good.slice(0, 7)),
    ]);
    expect([all, failed, words, ranged, begun]).toEqual([
      [hostile, unpriced, bad, good],
      [bad],
      [bad],
      [unpriced, bad],
      [good],
    ]);
    const { next } = (await cli('ls', '-n', '3', '--json')).json();
    expect(await idsOf('ls', '--cursor', next)).toEqual([good]);
  });

  test('show prints the diagnosis, and then the tree', async () => {
    const { stdout, code } = await cli('show', 'room-6');
    expect(code).toBe(0);
    expect(stdout).toMatch(
      new RegExp(`^${history.bad}  failed\n.*2 calls · 2 errors · 1,100 tokens · \\$0.0035\n\n✗ task-failed in hotels`),
    );
    expect(stdout).toMatch(/\n {2}Fix \S/);
    expect(stdout).toContain(
      [
        '● user → planner  SendMessage  ✗ failed  900 ms',
        '├─› A trip to 京都',
        '├─● planner → hotels  SendMessage  ✗ failed  100 ms · 1,100 tokens  ◀ task-failed',
        '│ ├─› One room',
        '│ └─‹ No rooms are left',
        '└─‹ No rooms are left',
      ].join('\n'),
    );
  });

  test('show cuts a long message unless it is asked not to, and its JSON is the API’s', async () => {
    const [brief, full, json] = await Promise.all(
      [[], ['--full'], ['--json']].map((flags) => cli('show', history.unpriced, ...flags)),
    );
    expect(brief.stdout).not.toContain('The end');
    expect(full.stdout).toContain(LONG_TEXT);
    expect(json.json()).toEqual(await history.collector.get(`/conversations/${history.unpriced}`));
  });

  test('an id that is ambiguous lists its candidates, and one that is unknown says so', async () => {
    const [ambiguous, unknown] = await Promise.all([cli('show', 'plan-'), cli('show', 'nothing')]);
    expect(ambiguous).toMatchObject({ code: 1, stdout: '' });
    for (const id of [history.good, history.bad, history.unpriced]) expect(ambiguous.stderr).toContain(id);
    expect(unknown).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^a2ascope: No conversation .*"nothing".*\n$/),
    });
  });

  test('agents and findings list, filter and describe', async () => {
    const [list, one, faults, own] = await Promise.all([
      cli('agents'),
      cli('agents', 'hot'),
      cli('findings', '--agent', 'hotels', '--kind', 'task-failed'),
      idsOf('findings', history.bad.slice(0, 7)),
    ]);
    expect(list.stdout).toMatch(/\nhotels +\w+ +\S+ +3 +33.3% +100 ms +100 ms +0 +3,300 /);
    expect(one.stdout).toMatch(/^hotels .*TASK_FAILED +1 +\w{8} +No rooms are left/s);
    expect(faults.stdout).toMatch(
      new RegExp(`^✗ task-failed in hotels.*No rooms are left.*show ${history.bad.slice(0, 8)}\n$`, 's'),
    );
    expect(own).toHaveLength(1);
    expect(await idsOf('findings', own[0].slice(0, 9))).toEqual(own);
  });

  test('diff says where two conversations part, and --exit-code whether they do', async () => {
    const { good, bad } = history;
    const [parted, same] = await Promise.all([
      cli('diff', good, bad, '--exit-code'),
      cli('diff', good, 'plan-0', '--exit-code'),
    ]);
    expect(parted.stdout).toContain(
      'They first part: SendMessage from planner to hotels is completed in A, and failed in B.',
    );
    expect(parted.stdout).toMatch(/A ‹ Booked\n +B ‹ No rooms are left\n.*\+ task-failed in hotels {2}only in B/s);
    expect([parted.code, same.code]).toEqual([1, 0]);
  });

  test.for([
    ['ls'],
    ['show', 'evil-task', '--full'],
    ['agents'],
    ['agents', 'evil'],
    ['findings'],
    ['diff', 'plan-12', 'evil-task'],
  ])('%# %s fits the width, and lets no control through', async (args) => {
    const { stdout, code } = await a2ascope(args, { env: { ...env, COLUMNS: '50' } });
    expect(code).toBe(0);
    expect(stdout).toContain('␛[2J');
    expect(stdout).not.toMatch(ACTIVE);
    expect(stdout.split('\n').filter((line) => stringWidth(line) > 50)).toEqual([]);
  });

  test('nor do JSON and error lines', async () => {
    const [json, error] = await Promise.all([cli('show', 'evil-task', '--json'), cli('agents', 'nobody-at-all')]);
    expect(json.json().calls[0].callee).toContain('\x9b');
    expect(error.stderr).toContain('evil␛');
    expect(json.stdout + error.stderr).not.toMatch(ACTIVE);
  });

  test('a reader that goes away ends a command quietly', async () => {
    const { child, exited, printed } = start(['show', history.unpriced, '--json'], { env });
    child.stdout.destroy();
    expect([(await exited).code, printed.stderr]).toEqual([0, '']);
  });

  test('a client loads neither the server, the store nor the schemas', async ({ onTestFinished }) => {
    const folder = tempDir();
    onTestFinished(folder.remove);
    const log = join(folder.path, 'loaded');
    const hooks = `import { appendFileSync } from 'node:fs';
      export const load = (url, context, next) => (appendFileSync(${JSON.stringify(log)}, url + '\\n'), next(url, context));`;
    writeFileSync(join(folder.path, 'hooks.mjs'), hooks);
    writeFileSync(
      join(folder.path, 'spy.mjs'),
      "import { register } from 'node:module'; register('./hooks.mjs', import.meta.url);",
    );
    const spied = { env: { ...env, NODE_OPTIONS: `--import ${join(folder.path, 'spy.mjs')}` } };
    await Promise.all([['ls'], ['doctor'], ['check', '--wait', '0']].map((args) => a2ascope(args, spied)));
    const loaded = readFileSync(log, 'utf8');
    expect(loaded).toMatch(/inspect\/ls\.js/);
    expect(loaded).not.toMatch(/fastify|sqlite|typebox|opentelemetry|modelcontextprotocol/);
  });
});

describe.concurrent('every command', () => {
  test.for([['ls'], ['show', 'a'], ['tail'], ['check']])(
    '%s says in one line that the collector cannot be reached',
    async (args) => {
      const { code, stdout, stderr } = await a2ascope([...args, '--endpoint', `http://127.0.0.1:${await freePort()}`]);
      expect([code, stdout]).toEqual([args[0] === 'check' ? 2 : 1, '']);
      expect(stderr).toMatch(/^a2ascope: Cannot reach .*connection refused.*"a2ascope serve".*--endpoint\n$/);
    },
  );

  test.for(['ls', 'show', 'tail', 'agents', 'findings', 'diff', 'check', 'doctor', 'mcp'])(
    '%s has an example, and its flags are documented',
    async (name) => {
      const { code, stdout } = await a2ascope([name, '--help']);
      expect(code).toBe(0);
      expect(stdout).toMatch(new RegExp(`\nExamples?:\n  a2ascope ${name}`));
      const manual = readFileSync(join(repoRoot, 'docs/cli.md'), 'utf8');
      expect(stdout.match(/(?<=^ {2}(-\w, )?)--[\w-]+/gm).filter((flag) => !manual.includes(`\`${flag}`))).toEqual([]);
    },
  );
});

test('a token is sent and never printed, and doctor says what it is good for', async () => {
  const [read, ingest, wrong] = ['read', 'ingest', 'wrong'].map((role) => `s3cret-${role}-${'0'.repeat(32)}`);
  const locked = await startCollector({ env: { A2ASCOPE_READ_TOKEN: read, A2ASCOPE_INGEST_TOKEN: ingest } });
  onTestFinished(() => locked.stop());
  const cases = [
    ['ls', read, 0, 'no conversations'],
    ['ls', '', 1, 'needs a token'],
    ['ls', wrong, 1, 'refused the token'],
    ['ls', `${read}\nmore`, 1, 'only printable ASCII'],
    ['doctor', wrong, 1, 'refused for both'],
    ['doctor', read, 0, 'refused for sending telemetry'],
    ['doctor', ingest, 0, 'refused for reading'],
  ] as const;
  for (const [command, token, code, said] of cases) {
    const result = await a2ascope([command, '--endpoint', locked.url], { env: { A2ASCOPE_TOKEN: token } });
    expect([result.code, result.stdout + result.stderr]).toEqual([code, expect.stringContaining(said)]);
    expect(result.stdout + result.stderr).not.toContain('s3cret');
  }
});

test('another server is told from a collector', async () => {
  const server = createServer((_, response) => response.end('<html>')).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const { stderr } = await a2ascope(['ls', '--endpoint', `http://127.0.0.1:${server.address().port}`]);
  expect(stderr).toContain('is not an a2ascope collector');
});

describe.concurrent('check, on a running collector', () => {
  const check = async (...args: string[]) => {
    const result = await cli('check', '--json', ...args);
    const outcomes = Object.fromEntries(result.json().checks.map(({ name, outcome }) => [name, outcome]));
    return { code: result.code, ...outcomes };
  };

  test('findings fail it, within its scope and of the kinds that count', async () => {
    const results = await Promise.all([
      check('--agent', 'hotels'),
      check('--until', '2026-01-01T00:00:30Z'),
      check('--ignore', 'task-failed'),
      check('--fail-on', 'deadlock,agent-down'),
      check('--since', '2026-01-01T00:04:00Z', '--until', '2026-01-01T00:05:00Z'),
    ]);
    expect(results.map(({ code }) => code)).toEqual([1, 0, 0, 0, 2]);
    expect(results[4]).toEqual({ code: 2, traffic: 'unchecked' });
  });

  test('each limit passes at its value, and fails below it', async () => {
    const scope = ['--conversation', history.good, '--conversation', 'room-6', '--ignore', 'task-failed'];
    const [at, below, unknown] = await Promise.all([
      check(...scope, '--max-error-rate', '50%', '--max-p95', '900ms', '--max-cost', '0.007'),
      check(...scope, '--max-error-rate', '0.49', '--max-p95', '899ms', '--max-cost', '$0.0069'),
      check('--conversation', history.unpriced, '--max-cost', '100'),
    ]);
    expect(at).toMatchObject({ code: 0, 'error rate': 'passed', latency: 'passed', cost: 'passed' });
    expect(below).toMatchObject({ code: 1, 'error rate': 'failed', latency: 'failed', cost: 'failed' });
    expect(unknown).toMatchObject({ code: 2, findings: 'passed', cost: 'unchecked' });
  });

  test.for([['--nonsense'], ['--max-error-rate', '5'], ['--since', '2026-02-31'], ['--conversation', 'nothing']])(
    'a mistake in %s is 2, and not 1',
    async (args) =>
      expect(await cli('check', ...args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(/\S/) }),
  );
});

describe('mcp', () => {
  const client = new Client({ name: 'test', version: '1' });
  beforeAll(() => client.connect(new StdioClientTransport({ command: process.execPath, args: [cliPath, 'mcp'], env })));
  afterAll(() => client.close());

  async function use(name: string, input: object = {}) {
    const { content, isError = false } = await client.callTool({ name, arguments: input });
    const [warning, open, json, close, ...notes] = content[0].text.split('\n');
    expect([open, close]).toEqual([`<${/untrusted-data-\w{12}/.exec(warning)}>`, open.replace('<', '</')]);
    const cursor = /cursor "(.*)"/.exec(notes.join())?.[1];
    return { isError, data: JSON.parse(json), json, open, notes, cursor };
  }

  test('its tools only read', async () => {
    const { tools } = await client.listTools();
    expect(tools.map(({ name }) => name).sort()).toEqual([
      'diff_conversations',
      'get_agent_health',
      'get_conversation',
      'list_findings',
      'search_conversations',
    ]);
    for (const tool of tools)
      expect(tool).toMatchObject({ annotations: { readOnlyHint: true }, inputSchema: { properties: { limit: {} } } });
  });

  test('an assistant gets from a finding to its call, its agent and what a good run did', async () => {
    const [finding] = (await use('list_findings', { agent: 'hotels' })).data.items;
    expect(finding).toMatchObject({ kind: 'task-failed', conversationId: history.bad, fix: expect.any(String) });
    const { data } = await use('get_conversation', { id: finding.conversationId });
    expect(data.calls).toMatchObject([
      { callee: 'planner' },
      { id: finding.callId, depth: 1, outcome: 'failed', reply: 'No rooms are left' },
    ]);
    expect((await use('get_agent_health', { name: 'hotels' })).data).toMatchObject({
      served: 3,
      failed: 1,
      errors: [{ type: 'TASK_FAILED' }],
    });
    const [good] = (await use('search_conversations', { query: '京都', status: 'completed' })).data.items;
    expect((await use('diff_conversations', { a: good.id, b: history.bad })).data).toMatchObject({
      firstDifference: expect.stringContaining('to hotels is completed in A'),
      findingsOnlyInB: [{ id: finding.id }],
    });
  });

  test('lists, calls and long texts come in pages', async () => {
    async function pages(name: string, input: object) {
      const all = [await use(name, input)];
      while (all.at(-1).cursor) all.push(await use(name, { ...input, cursor: all.at(-1).cursor }));
      return all.map(({ data }) => data);
    }
    expect((await pages('search_conversations', { limit: 3 })).map(({ items }) => items.length)).toEqual([3, 1]);
    expect((await pages('get_agent_health', { limit: 3 })).map(({ items }) => items.length)).toEqual([3, 1]);
    const calls = (await pages('get_conversation', { id: history.unpriced, limit: 1 })).flatMap((page) => page.calls);
    expect(calls.map(({ callee }) => callee)).toEqual(['planner', 'hotels']);
    expect(calls[1].reply.length).toBeLessThan(300);
    const stretches = await pages('get_conversation', { id: history.unpriced, callId: calls[1].id });
    expect([stretches.length, stretches.map(({ reply }) => reply).join('')]).toEqual([2, LONG_TEXT]);
  });

  test('agent text cannot close the tag that marks it as untrusted', async () => {
    const replies = await Promise.all([
      use('get_conversation', { id: 'evil-task' }),
      use('list_findings'),
      use('get_agent_health', { name: 'nobody-at-all' }),
    ]);
    expect(replies[0].data.calls[0].request).toContain(INJECTION);
    expect(replies.map(({ isError }) => isError)).toEqual([false, false, true]);
    expect(new Set(replies.map(({ open }) => open)).size).toBe(3);
    for (const { json, notes } of replies) {
      expect(json).toContain('evil');
      expect(json).not.toContain('<');
      expect(json).not.toMatch(ACTIVE);
      expect(notes).toEqual([]);
    }
  });

  test('bad input and a collector that is down are errors of the tool', async () => {
    for (const input of [{ since: 'soon' }, { limit: 5000 }, { agnet: 'hotels' }, { cursor: 'made up' }]) {
      expect((await client.callTool({ name: 'list_findings', arguments: input })).isError, JSON.stringify(input)).toBe(
        true,
      );
    }
    const orphan = new Client({ name: 'test', version: '1' });
    onTestFinished(() => orphan.close());
    const args = [cliPath, 'mcp', '--endpoint', `http://127.0.0.1:${await freePort()}`];
    await orphan.connect(new StdioClientTransport({ command: process.execPath, args }));
    expect(await orphan.callTool({ name: 'list_findings', arguments: {} })).toMatchObject({
      isError: true,
      content: [{ text: expect.stringMatching(/^Cannot reach the collector/) }],
    });
  });
});
