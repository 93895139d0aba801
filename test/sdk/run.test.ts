import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { agentPath, send, whenListening } from '../agents/index.js';
import { cliPath, launch, repoRoot } from '../support/processes.js';
import { ownTempDir } from './harness.js';
import { type Sink, startSink } from './sink.js';

function run(sink: Sink, command: string[], options: Parameters<typeof launch>[2] & { flags?: string[] } = {}) {
  const args = [cliPath, 'run', '--endpoint', sink.url, ...(options.flags ?? []), '--', ...command];
  const running = launch(process.execPath, args, options);
  onTestFinished(() => running.stop());
  return running;
}

/** A package, in a folder whose name has a space, whose `start` script runs an agent. */
function packageOf(agentFile: Parameters<typeof agentPath>[0]): string {
  const folder = join(ownTempDir(), 'my agent');
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ scripts: { start: `node "${agentPath(agentFile)}"` } }));
  return folder;
}

test('passes input, output, exit code and NODE_OPTIONS through', async () => {
  const sink = await startSink();
  const source = `process.stdin.pipe(process.stdout); console.error(process.title); process.exitCode = 7;`;
  const running = run(sink, ['node', '-e', source], { env: { NODE_OPTIONS: '--title=kept' } });
  await running.waitFor(/kept\n/);
  running.child.stdin?.end('echoed');
  expect(await running.exited).toEqual({ code: 7, signal: null });
  expect(running.output()).toBe('kept\nechoed');
  expect(sink.requests).toEqual([]);
});

test('says when the command is not found', async () => {
  const running = run(await startSink(), ['./no-such-agent.js']);
  expect((await running.exited).code).toBe(127);
  expect(running.output()).toMatch(/"\.\/no-such-agent\.js": command not found\n.*-- node \.\/no-such-agent\.js/);
});

test('delivers a signal once, whether it was sent to run or to its whole group', async () => {
  const sink = await startSink();
  const source = `let count = 0;
    process.on('SIGINT', () => console.log('interrupt', ++count));
    process.on('SIGTERM', () => setImmediate(() => process.exit(count)));
    setInterval(() => {}, 1000);
    console.log('ready');`;
  const args = [cliPath, 'run', '--endpoint', sink.url, '--', 'node', '-e', source];
  const child = spawn(process.execPath, args, { detached: true });
  onTestFinished(() => void child.kill());
  let output = '';
  child.stdout.on('data', (text) => {
    output += text;
  });
  await expect.poll(() => output).toContain('ready');
  child.kill('SIGINT');
  await expect.poll(() => output).toContain('interrupt 1');
  process.kill(-Number(child.pid), 'SIGINT');
  await expect.poll(() => output).toContain('interrupt 2');
  child.kill('SIGTERM');
  expect(await once(child, 'exit')).toEqual([2, null]);
});

test('a signal ends an agent whose event loop is blocked, unless the agent handles that signal itself', async () => {
  const sink = await startSink();
  const source = `const { traceCall } = await import('a2ascope');
    traceCall({ callee: 'peer' }, () => {});
    process.on('SIGINT', () => {});
    console.log('blocking');
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60_000);`;
  const running = run(sink, ['node', '--input-type=module', '-e', source]);
  await running.waitFor(/blocking/);
  running.child.kill('SIGINT');
  const before = sink.heartbeats().length;
  await expect.poll(() => sink.heartbeats().length).toBeGreaterThan(before + 2);

  running.child.kill('SIGTERM');
  expect(await running.exited).toEqual({ code: null, signal: 'SIGTERM' });
  expect(sink.heartbeats().at(-1)).toMatchObject({ 'a2ascope.exit': 'goodbye', 'a2ascope.exit.detail': 'SIGTERM' });
});

test('turns its flags into settings of the SDK', async () => {
  const source = 'process.env.A2ASCOPE_BREAK_DEADLOCKS + " " + process.env.A2ASCOPE_MAX_DEPTH';
  const running = run(await startSink(), ['node', '-p', source], { flags: ['--break-deadlocks', '--max-depth', '3'] });
  await running.exited;
  expect(running.output()).toBe('1 3\n');
});

test('instruments an agent under tsx, which says goodbye on SIGTERM', async () => {
  const sink = await startSink();
  const command = [join(repoRoot, 'node_modules/.bin/tsx'), agentPath('official-tsx.mts')];
  const agent = await whenListening(run(sink, command, { flags: ['--name', 'typed'] }));
  await (await send(agent, 'hello', { dialect: '1.0' })).text();
  await sink.one({ role: 'execution', agent: 'typed' });
  await agent.stop();
  expect(sink.heartbeats().at(-1)?.['a2ascope.exit']).toBe('goodbye');
});

test.each([
  { through: 'node', detail: 'SIGKILL' },
  { through: 'npm start', detail: expect.stringMatching(/SIGKILL|137/) },
])('reports an agent that is killed under $through', async ({ through, detail }) => {
  const sink = await startSink();
  const command = through === 'node' ? ['node', agentPath('official-0.3.cjs')] : ['npm', 'start'];
  const env = { npm_config_update_notifier: 'false' };
  const agent = await whenListening(run(sink, command, { cwd: packageOf('official-0.3.cjs'), env }));
  const reply = send(agent, 'wait never').catch(() => 'cut');
  await expect.poll(() => sink.progress().map(({ attributes }) => attributes['a2ascope.kind'])).toContain('execution');

  process.kill(agent.pid, 'SIGKILL');
  const { code, signal } = await agent.running.exited;
  expect(signal ?? code).toBeOneOf(['SIGKILL', 137]);
  expect(await reply).toBe('cut');
  const sequences = sink.heartbeats().map((beat) => beat['a2ascope.sequence']);
  expect(sequences).toEqual([...new Set(sequences)].sort((a, b) => a - b));
  expect(sink.heartbeats().at(-1)).toMatchObject({
    'a2ascope.exit': 'crash',
    'a2ascope.exit.detail': detail,
    'a2ascope.served': ['Official'],
    'a2ascope.open': [expect.any(String), expect.any(String)],
  });
  const pids = sink.accepted.map(({ resource }) => resource['process.pid']);
  expect(new Set(pids)).toEqual(new Set([agent.pid]));
});

test('a hand-written agent with no name is heard once it listens, and named at its first call', async () => {
  const sink = await startSink();
  const agent = await whenListening(run(sink, ['node', agentPath('plain.mjs')]));
  await expect.poll(() => sink.heartbeats()[0]).toMatchObject({ 'a2ascope.hosted': [], 'a2ascope.served': [] });
  await (await send(agent, 'reply hello')).text();
  await expect.poll(() => sink.heartbeats().at(-1)?.['a2ascope.served']).toHaveLength(1);
});
