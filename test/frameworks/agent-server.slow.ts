/** LangGraph's own server, which has its own A2A endpoint and runs each graph on a background worker. */
import { copyFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { hasPython, pythonEnvironment } from '../../scripts/python-environments.js';
import { startCollector } from '../support/collector.js';
import { freePort, launch, repoRoot, tempDir } from '../support/processes.js';
import { INSTALL_MS, linesOf, RUN_MS, SEALED, view } from './example.js';

const folder = join(import.meta.dirname, 'agent-server');
const environment = () => pythonEnvironment(join(folder, 'requirements.txt'));

const QUIET = { LANGGRAPH_CLI_NO_ANALYTICS: '1', LANGGRAPH_NO_VERSION_CHECK: 'true', LANGSMITH_TRACING_V2: 'false' };
const NO_KEYS = { LANGSMITH_API_KEY: '', LANGCHAIN_API_KEY: '', LANGGRAPH_CLOUD_LICENSE_KEY: '' };

async function serve() {
  const [collector, scratch, port] = [
    await startCollector({ args: ['--stall-after', '10s'] }),
    tempDir(),
    await freePort(),
  ];
  const url = `http://127.0.0.1:${port}`;
  copyFileSync(join(folder, 'graphs.py'), join(scratch.path, 'graphs.py'));
  const graphs = { orders: './graphs.py:orders', warehouse: './graphs.py:warehouse' };
  writeFileSync(join(scratch.path, 'langgraph.json'), JSON.stringify({ dependencies: ['.'], graphs }));
  const PYTHONPATH = [SEALED.PYTHONPATH, join(repoRoot, 'examples'), join(repoRoot, 'examples/langgraph')].join(
    delimiter,
  );
  const env = { ...SEALED, ...QUIET, ...NO_KEYS, PYTHONPATH, A2ASCOPE_ENDPOINT: collector.url, SERVER_URL: url };
  const { bin } = await environment();
  const flags = ['--no-browser', '--no-reload', '--port', String(port), '--n-jobs-per-worker', '2'];
  const server = launch(bin('a2ascope-run'), ['--', bin('langgraph'), 'dev', ...flags], { env, cwd: scratch.path });
  onTestFinished(async () => {
    await server.stop();
    await collector.stop();
    scratch.remove();
  });

  const headers = { 'content-type': 'application/json', 'a2a-version': '1.0' };
  const search = { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{"graph_id":"orders"}' };
  const findOrders = async () => (await (await fetch(`${url}/assistants/search`, search)).json())[0].assistant_id;
  const endpoint = `${url}/a2a/${await vi.waitFor(findOrders, { timeout: 120_000, interval: 500 })}`;
  await (await fetch(`${endpoint}/.well-known/agent-card.json`)).json();

  async function send(method: string, accept: string) {
    const message = { messageId: crypto.randomUUID(), role: 'ROLE_USER', parts: [{ text: 'Where is my order?' }] };
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method, params: { message } });
    return (await fetch(endpoint, { method: 'POST', headers: { ...headers, accept }, body })).text();
  }
  return { send, run: view(collector, server) };
}

describe.skipIf(!hasPython())("LangGraph's Agent Server", { timeout: RUN_MS }, () => {
  beforeAll(environment, INSTALL_MS);

  test("a run's calls and tokens belong to the message that asked for it", async () => {
    const { send, run } = await serve();
    expect(await send('SendMessage', 'application/json')).toContain('It is on its way.');
    expect(await send('SendStreamingMessage', 'text/event-stream')).toContain('It is on its way.');
    await run.expectFindings([]);
    const conversations = await run.conversations();
    const inner = ['orders → warehouse GetAgentCard', 'orders → warehouse SendMessage completed'];
    expect(conversations.map(linesOf)).toEqual([
      ['someone → orders SendMessage completed', ...inner],
      ['someone → orders SendStreamingMessage completed', ...inner],
    ]);
    for (const { usageByAgent } of conversations) {
      expect(usageByAgent).toMatchObject([
        { agent: 'orders', modelCalls: 2, uncountedCalls: 0 },
        { agent: 'warehouse', modelCalls: 1, uncountedCalls: 0 },
      ]);
    }
    expect(run.output()).not.toMatch(/Tried to leave loopback|^a2ascope: /m);
  });
});
