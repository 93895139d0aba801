import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { hasPython, pythonEnvironment, REQUIREMENTS } from '../../scripts/python-environments.js';
import { startCollector } from '../support/collector.js';
import { freePort, tempDir } from '../support/processes.js';
import { stillAlive } from '../support/programs.js';
import { a2ascope, start } from './command.js';

const SUITE = join(import.meta.dirname, 'suite.mjs');

/** A project's folder, and a folder for temporary files that nothing else uses. */
function openProject(onTestFinished, files: Record<string, string> = {}) {
  const scratch = tempDir();
  onTestFinished(scratch.remove);
  const [cwd, TMPDIR] = ['project', 'temporary'].map((name) => join(scratch.path, name));
  for (const folder of [cwd, TMPDIR]) mkdirSync(folder);
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  const env = { TMPDIR, NODE_DISABLE_COMPILE_CACHE: '1', npm_config_update_notifier: 'false' };
  return { cwd, env, read: (name: string) => readFileSync(join(cwd, name), 'utf8') };
}

async function expectNothingLeft({ env }, output: string) {
  const [, endpoint, pid] = /reported to (\S+) from (\d+)/.exec(output);
  expect(readdirSync(env.TMPDIR)).toEqual([]);
  expect(stillAlive([Number(pid)])).toEqual([]);
  await expect(fetch(`${endpoint}/healthz`)).rejects.toThrow();
}

describe.concurrent('check, with a command', { timeout: 180_000 }, () => {
  test('npm test passes, its agent fails, and the check says why', async ({ onTestFinished }) => {
    const manifest = JSON.stringify({ scripts: { test: `node ${JSON.stringify(SUITE)} failed` } });
    const project = openProject(onTestFinished, { 'package.json': manifest });
    const flags = ['--junit', 'reports/a2a.xml', '--markdown', 'summary.md'];
    const { code, stdout } = await a2ascope(['check', ...flags, '--', 'npm', 'test'], project);
    expect(stdout).toMatch(
      /✗ task-failed in clerk.*It has failed.*● \S+ → clerk.*✓ command +npm succeeded.*Failed\.\n$/s,
    );
    expect(code).toBe(1);
    expect(project.read('reports/a2a.xml')).toMatch(/failures="1" errors="0".*name="task-failed"><failure/s);
    expect(project.read('summary.md')).toContain('### task-failed in clerk');
    expect(readdirSync(project.cwd).sort()).toEqual(['package.json', 'reports', 'summary.md']);
    await expectNothingLeft(project, stdout);
  });

  test('the file’s mutes and limits apply, its channels do not, and --keep keeps the run', async ({
    onTestFinished,
  }) => {
    const file = [
      'mute: [{ kind: task-failed, agent: clerk }]',
      'max-p95: 50s',
      // biome-ignore lint/suspicious/noTemplateCurlyInString: the file's own syntax
      'channels: [{ name: pager, type: webhook, url: "${A_SECRET_THAT_CI_LACKS}" }]',
    ];
    const project = openProject(onTestFinished, { 'a2ascope.yaml': file.join('\n') });
    const result = await a2ascope(['check', '--json', '--keep', 'run', '--', 'node', SUITE, 'failed'], project);
    expect(result.json().checks.map(({ name }) => name)).toEqual(['command', 'traffic', 'findings', 'latency']);
    expect(result.code).toBe(0);
    await expectNothingLeft(project, result.stderr);

    const kept = await startCollector({ data: join(project.cwd, 'run') });
    onTestFinished(() => kept.stop());
    expect((await kept.get('/conversations')).items).toMatchObject([{ title: 'Stamp this form' }]);
  });

  test('a command that fails, or makes no A2A call, is no pass', async ({ onTestFinished }) => {
    const project = openProject(onTestFinished);
    const { code, stdout } = await a2ascope(['check', '--junit', 'a2a.xml', '--', 'false'], project);
    expect([code, stdout]).toEqual([
      2,
      expect.stringMatching(/\? command +false exited with 1\n\? traffic .*made no A2A call/),
    ]);
    expect(project.read('a2a.xml')).toContain('failures="0" errors="2"');
  });

  test.skipIf(!hasPython())('Python is instrumented too', { timeout: 600_000 }, async ({ onTestFinished }) => {
    const { python } = await pythonEnvironment(REQUIREMENTS[1]);
    const message = { messageId: 'm', role: 'ROLE_USER', parts: [{ text: 'Anyone there?' }] };
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'SendMessage', params: { message } });
    const script = `import httpx\ntry: httpx.post("http://127.0.0.1:${await freePort()}", json=${body}, trust_env=False)\nexcept httpx.ConnectError: pass`;
    const flags = ['--json', '--stall-after', '1s'];
    const result = await a2ascope(['check', ...flags, '--', python, '-c', script], openProject(onTestFinished));
    expect(result.json()).toMatchObject({ exitCode: 1, findings: [{ kind: 'agent-unreachable' }] });
  });

  test('a signal stops the command and the collector, and gives no verdict', async ({ onTestFinished }) => {
    const project = openProject(onTestFinished);
    const script = 'echo "It reported to $A2ASCOPE_ENDPOINT from $$."; exec sleep 600';
    const running = start(['check', '--junit', 'a2a.xml', '--', 'sh', '-c', script], project);
    await running.waitFor(/from \d+\./);
    await running.stop('SIGTERM');
    expect((await running.exited).code).toBe(143);
    expect(existsSync(join(project.cwd, 'a2a.xml'))).toBe(false);
    await expectNothingLeft(project, running.output());
  });
});
