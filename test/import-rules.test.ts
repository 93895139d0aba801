import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { repoRoot, tempDir } from './support/processes.js';

const CASES = [
  ['sdk/src/wire', 'node:fs', 'refused'],
  ['sdk/src/wire', '../record/redact.js', 'refused'],
  ['sdk/src/wire', '@opentelemetry/api', 'refused'],
  ['sdk/src/wire', './model.js', 'allowed'],
  ['sdk/src/record/delivery', '../../hooks/fetch.js', 'refused'],
  ['sdk/src/hooks', '../../../collector/src/store/store.js', 'refused'],
  ['sdk/src/hooks', '../record/redact.js', 'allowed'],
  ['collector/src/model', '../findings/deadlock.js', 'refused'],
  ['collector/src/model', '../store/store.js', 'refused'],
  ['collector/src/model', 'node:fs/promises', 'refused'],
  ['collector/src/model', '#sdk/hooks/fetch', 'refused'],
  ['collector/src/model', '#sdk/wire/model', 'allowed'],
  ['collector/src/model', '../api/schemas/common.js', 'allowed'],
  ['collector/src/findings', 'node:http', 'refused'],
  ['collector/src/findings', '../model/calls.js', 'allowed'],
  ['collector/src/store/sqlite', '../../monitor/monitor.js', 'refused'],
  ['collector/src/store/sqlite', '../../model/calls.js', 'allowed'],
  ['collector/src/monitor', '../api/server.js', 'refused'],
  ['collector/src/threads', '../store/store.js', 'allowed'],
  ['collector/src/api', '../cli/main.js', 'refused'],
  ['collector/src/api/schemas', '../../store/store.js', 'refused'],
  ['collector/src/cli', '../api/server.js', 'allowed'],
  ['examples/src/agents', 'a2ascope', 'refused'],
].map(([folder, specifier, verdict], index) => ({ folder, specifier, verdict, file: `${folder}/case${index}.ts` }));

const scratch = tempDir();
let report = '';

beforeAll(() => {
  for (const file of ['biome.json', '.gitignore']) copyFileSync(join(repoRoot, file), join(scratch.path, file));
  const write = (file: string, source: string) => {
    mkdirSync(dirname(join(scratch.path, file)), { recursive: true });
    writeFileSync(join(scratch.path, file), source);
  };
  for (const { file, specifier } of CASES) write(file, `import { a } from '${specifier}';\nexport const b = a;\n`);
  write('collector/src/model/io.ts', 'export const load = (url: string) => fetch(url);\n');
  const biome = join(repoRoot, 'node_modules/@biomejs/biome/bin/biome');
  const args = [biome, 'lint', '--reporter=github', '--max-diagnostics=none', '.'];
  report = spawnSync(process.execPath, args, { cwd: scratch.path, encoding: 'utf8' }).stdout;
});
afterAll(scratch.remove);

const reports = (rule: string, file: string) =>
  report.split('\n').some((line) => line.includes(rule) && line.includes(file));

it.each(CASES)('in $folder, $specifier is $verdict', ({ file, verdict }) => {
  expect(reports('noRestrictedImports', file) ? 'refused' : 'allowed').toBe(verdict);
});

it('pure code may not reach for the network without an import either', () => {
  expect(reports('noRestrictedGlobals', 'model/io.ts')).toBe(true);
});
