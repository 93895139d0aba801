import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { startCollector } from '../support/collector.js';
import { spansExport } from '../support/otlp-json.js';
import { tempDir } from '../support/processes.js';
import { span } from '../support/telemetry.js';
import { cli } from './cli.js';

import { lines, user } from './importing.js';

test('the command goes on past a bad file, shows progress on a large one, and says what it did', async () => {
  const [collector, folder] = [await startCollector(), tempDir()];
  onTestFinished(() => collector.stop().finally(folder.remove));
  const write = (name: string, content: string | Buffer) => {
    writeFileSync(join(folder.path, name), content);
    return join(folder.path, name);
  };
  const padding = { attributes: { padding: 'x'.repeat(10_000) } };
  const large = Array.from({ length: 300 }, () => JSON.stringify(spansExport([span(user, padding)]).body)).join('\n');
  const files = [
    join(folder.path, 'absent.json'),
    write('zipped.json', `PK\x03\x04${large}`),
    write('large.har', large),
    write('damaged.pb', `${lines.join('\n')}\n{"resourceSpans": \x1b[2J`),
  ];
  const { code, stdout, stderr } = await cli(collector, ['import', ...files]);
  expect(code).toBe(1);
  expect(stderr).toMatch(/absent.json: there is no such file\n[\s\S]*zipped.json: this is a zip archive/);
  expect(stderr).toMatch(/Importing 100% of 3.\d+ MB: \S+large.har\n/);
  expect(stderr).toContain('damaged.pb: line 4: expected a value, but found "\\u001b"');
  expect(stdout).toContain('large.har: OTLP JSON of 300 spans, with no A2A call.');
  expect(stdout).toContain(
    `of 3 spans, in 1 conversation. Could not be read: 1 part.\n  ${collector.url}/conversations/`,
  );
  expect((await collector.get('/findings')).items).toMatchObject([{ kind: 'task-failed', imported: true }]);

  const again = await cli(collector, ['import', '--json', '-'], gzipSync(lines.join('\n')));
  expect([again.code, JSON.parse(again.stdout)]).toMatchObject([
    0,
    { items: [{ file: '-', spans: 3, changed: false }] },
  ]);
});
