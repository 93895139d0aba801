// Each way to install in docs/install.md, outside the checkout. These tests need the npm registry.

import { once } from 'node:events';
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import type { ConversationSummary } from '../collector/src/api/schemas/conversations.js';
import { startCollector } from './support/collector.js';
import { createProject, snapshotRepository, succeed, userEnvironment } from './support/installs.js';
import { launch, type Running, repoRoot, tempDir } from './support/processes.js';
import { descendantsOf, hasProgram, stillAlive } from './support/programs.js';

const INSTALL_TIMEOUT_MS = 600_000;
const COLLECTOR_URL = /http:\/\/127\.0\.0\.1:\d+(?=\s)/;
const SDK_EXPORTS = ['start', 'shutdown', 'wrapClient', 'wrapHandler', 'wrapExecutor', 'withConversation', 'traceCall'];

const SEND_ONE_MESSAGE = `
  const message = { messageId: String(Math.random()), role: 'ROLE_USER', parts: [{ text: 'Hello from outside' }] };
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'SendMessage', params: { message } });
  fetch(process.argv[2], { method: 'POST', headers: { 'content-type': 'application/json' }, body }).then((r) => r.text());
`;

/** An agent that is not instrumented, and always says the same. */
async function startPeer(): Promise<string> {
  const result = { message: { messageId: 'reply', role: 'ROLE_AGENT', parts: [{ text: 'Hello' }] } };
  const server = createServer((req, res) => {
    req.resume();
    res.setHeader('content-type', 'application/json').end(JSON.stringify({ jsonrpc: '2.0', id: 1, result }));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function expectConversationOf(url: string, agent: string): Promise<void> {
  const agents = async () => {
    const response = await fetch(`${url}/api/v1/conversations`);
    const { items } = (await response.json()) as { items: ConversationSummary[] };
    return items.flatMap((conversation) => conversation.agents);
  };
  await expect.poll(agents, { timeout: 90_000, interval: 300 }).toContain(agent);
}

async function expectDashboard(url: string): Promise<void> {
  const page = await (await fetch(`${url}/conversations`)).text();
  const script = /<script[^>]+type="module"[^>]+src="([^"]+)"/.exec(page)?.[1];
  expect(script, page).toBeDefined();
  const response = await fetch(new URL(script ?? '', url));
  expect(response.headers.get('content-type')).toContain('javascript');
  expect((await response.text()).length).toBeGreaterThan(1000);
}

async function urlOf(running: Running): Promise<string> {
  onTestFinished(() => running.stop());
  return (await running.waitFor(COLLECTOR_URL))[0];
}

describe.runIf(hasProgram('git') && hasProgram('tar') && hasProgram('ps', 'procps'))(
  'installing',
  { timeout: INSTALL_TIMEOUT_MS },
  () => {
    const scratch = tempDir();
    const at = (...path: string[]) => join(scratch.path, ...path);
    let env: Record<string, string>;
    const npm = (cwd: string, ...args: string[]) => succeed('npm', args, { cwd, env });

    /** Packs the checkout, which `npm test` has built. */
    async function pack(folder: string): Promise<string> {
      const output = await npm(repoRoot, 'pack', folder, '--pack-destination', scratch.path);
      return at(/^\S+\.tgz$/m.exec(output)?.[0] ?? output);
    }

    // Side by side, since an install mostly waits on the registry.
    beforeAll(async () => {
      env = userEnvironment(at('prebuilds'));
      snapshotRepository(at('repository'));
      const sources = {
        'a tarball': await pack('.'),
        'a git URL': `git+${pathToFileURL(at('repository'))}`,
        'sdk alone': await pack('./sdk'),
      };
      await Promise.all(
        Object.entries(sources).map(([name, source]) =>
          npm(createProject(at(name)), 'install', '--engine-strict', source),
        ),
      );
    }, INSTALL_TIMEOUT_MS);
    afterAll(scratch.remove);

    it('`npm start` on a fresh clone sets itself up, runs the demo, and stops with npm', async () => {
      const clone = at('a clone');
      await succeed('git', ['clone', '--quiet', at('repository'), clone], { env });
      const running = launch('npm', ['start', '--', '--port', '0', '--data', at('clone-data')], { cwd: clone, env });
      const url = await urlOf(running);
      await expectDashboard(url);
      await expectConversationOf(url, 'weather');
      expect(existsSync(at('clone-data'))).toBe(true);

      const processes = descendantsOf(running.child.pid);
      await running.stop('SIGTERM');
      await expect.poll(() => stillAlive(processes)).toEqual([]);
    });

    describe.each(['a tarball', 'a git URL'])('from %s', (name) => {
      const cwd = at(name);
      const bin = join(cwd, 'node_modules/.bin/a2ascope');

      it('serves the dashboard, and records a script under `run`', async () => {
        const url = await urlOf(launch(bin, ['serve', '--port', '0'], { cwd, env }));
        await expectDashboard(url);
        writeFileSync(join(cwd, 'agent.cjs'), SEND_ONE_MESSAGE);
        await succeed(bin, ['run', '--endpoint', url, '--', 'node', 'agent.cjs', await startPeer()], { cwd, env });
        await expectConversationOf(url, 'my-agent');
      });

      it('runs the demo', async () => {
        const url = await urlOf(launch(bin, ['demo', '--port', '0', '--data', 'demo-data'], { cwd, env }));
        await expectConversationOf(url, 'weather');
        await expectConversationOf(url, 'researcher');
      });

      it('exports the SDK', async () => {
        const names = await succeed('node', ['-p', "Object.keys(require('a2ascope')).join()"], { cwd, env });
        expect(names.trim().split(',')).toEqual(expect.arrayContaining(SDK_EXPORTS));
      });
    });

    describe('the SDK alone', () => {
      const cwd = at('sdk alone');

      it('brings no native code and no server, and has its types', () => {
        const files = readdirSync(join(cwd, 'node_modules'), { recursive: true, encoding: 'utf8' });
        expect(files.filter((file) => /\.(node|gyp)$|^(fastify|express|better-sqlite3)$/.test(file))).toEqual([]);
        expect(files).toContain('@a2ascope/sdk/dist/index.d.ts');
      });

      it.each([
        ['import', "import('@a2ascope/sdk').then((sdk) => console.log(Object.keys(sdk).join()))"],
        ['require', "console.log(Object.keys(require('@a2ascope/sdk')).join())"],
      ])('loads by %s', async (_, script) => {
        const names = await succeed('node', ['-e', script], { cwd, env });
        expect(names.trim().split(',')).toEqual(expect.arrayContaining(SDK_EXPORTS));
      });

      it.each(['--import', '--require'])('records a script when preloaded with %s', async (flag) => {
        const collector = await startCollector();
        onTestFinished(() => collector.stop());
        writeFileSync(join(cwd, 'agent.cjs'), SEND_ONE_MESSAGE);
        const args = [flag, '@a2ascope/sdk/register', 'agent.cjs', await startPeer()];
        await succeed('node', args, { cwd, env: { ...env, A2ASCOPE_ENDPOINT: collector.url } });
        await expectConversationOf(collector.url, 'my-agent');
      });
    });
  },
);
