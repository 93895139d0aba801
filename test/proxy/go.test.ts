// It needs Go and downloads modules, so it runs only when asked: A2ASCOPE_TEST_GO=1 npx vitest run test/proxy/go.test.ts
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { send, whenListening } from '../agents/index.js';
import { ownAgent, ownTempDir } from '../sdk/harness.js';
import { startCollector } from '../support/collector.js';
import { launch, repoRoot } from '../support/processes.js';
import { startProxy } from './harness.js';

test.runIf(process.env.A2ASCOPE_TEST_GO)(
  'an agent on the official Go SDK is observed through the proxy',
  { timeout: 300_000 },
  async () => {
    const program = join(ownTempDir(), 'agent');
    execFileSync('go', ['build', '-o', program], { cwd: join(repoRoot, 'test/agents/go') });
    const collector = await startCollector({ args: ['--stall-after', '1s'] });
    const agent = await whenListening(launch(program, []));
    const proxy = await startProxy(agent.url, collector.url);
    onTestFinished(async () => void (await Promise.all([collector.stop(), agent.stop(), proxy.stop()])));
    const caller = await ownAgent('official-1.mjs', { endpoint: collector.url, env: { A2ASCOPE_NAME: 'caller' } });
    const shows = (words: string, expected: object) =>
      expect
        .poll(async () =>
          collector.get(`/conversations/${(await collector.get(`/conversations?q=${words}`)).items[0].id}`),
        )
        .toMatchObject(expected);
    const post = (path: string, body: object, headers = {}) =>
      fetch(path, {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...headers },
        body: JSON.stringify(body),
      });

    expect(await (await post(`${caller.url}/prompt`, { agent: proxy.url, question: 'apples' })).json()).toEqual({
      answer: 'heard apples',
    });
    const sides = { caller: 'caller', callee: 'Gopher', seenBy: ['client', 'proxy'], notes: [] };
    await shows('heard apples', { calls: [sides, { ...sides, state: 'completed' }], findings: [] });

    const message = { messageId: 'm', role: 'ROLE_USER', parts: [{ text: 'pears' }] };
    await (await post(`${proxy.url}/message:stream`, { message }, { 'a2a-version': '1.0' })).text();
    await shows('heard pears', { calls: [{ binding: 'HTTP+JSON', chunkCount: 4, state: 'completed' }], findings: [] });

    await (await send(proxy, 'fail', { dialect: '1.0' })).text();
    await shows('fail', {
      findings: [{ kind: 'task-failed', agent: 'Gopher', summary: expect.stringContaining('out of gophers') }],
    });

    const hung = await send(proxy, 'hang', { dialect: '1.0', stream: true });
    await shows('hang', { calls: [{ waiting: true }], findings: [{ kind: 'task-stuck', agent: 'Gopher' }] });

    await agent.stop('SIGKILL');
    await expect(hung.text()).rejects.toThrow();
    expect((await send(proxy, 'plums', { dialect: '1.0' })).status).toBe(502);
    await shows('plums', { findings: [{ kind: 'agent-unreachable', agent: 'Gopher' }] });
  },
);
