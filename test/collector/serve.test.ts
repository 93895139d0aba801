import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startCollector } from '../support/collector.js';
import { cliPath, launch, tempDir } from '../support/processes.js';

function serveIn(folder: string, ...args: string[]) {
  const running = launch(process.execPath, [cliPath, 'serve', ...args], { cwd: folder });
  onTestFinished(() => running.stop('SIGKILL'));
  return running;
}

function emptyFolder() {
  const folder = tempDir();
  onTestFinished(folder.remove);
  return folder.path;
}

test.each(['SIGINT', 'SIGTERM'] as const)(
  '%s stops it cleanly although a page is listening, leaving one file',
  async (signal) => {
    const folder = emptyFolder();
    const running = serveIn(folder, '--port', '0');
    const [url] = await running.waitFor(/http:\S+(?=\s)/);
    const events = await fetch(`${url}/api/v1/events`);
    await running.stop(signal);
    expect(await running.exited).toEqual({ code: 0, signal: null });
    expect(await events.text()).toContain('retry:');
    expect(readdirSync(join(folder, '.a2ascope'))).toEqual(['a2ascope.db']);
  },
);

test('a port in use is named in one line', async () => {
  const first = await startCollector();
  onTestFinished(() => first.stop());
  const { port } = new URL(first.url);
  const second = serveIn(emptyFolder(), '--port', port);
  expect((await second.exited).code).toBe(1);
  expect(second.output()).toBe(
    `a2ascope: Cannot listen on 127.0.0.1:${port}: the port is in use. Choose another with --port\n`,
  );
});

test('a data folder that cannot be used is named in one line', async () => {
  const folder = emptyFolder();
  writeFileSync(join(folder, 'file'), '');
  const running = serveIn(folder, '--port', '0', '--data', 'file');
  expect((await running.exited).code).toBe(1);
  expect(running.output()).toMatch(/^a2ascope: .*file.*Choose another folder with --data\n$/);
});
