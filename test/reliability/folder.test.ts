import {
  chmodSync,
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { deliver } from '../../bench/reliability/traffic.js';
import { backUp } from '../../collector/src/store/sqlite/backup.js';
import { Database } from '../../collector/src/store/sqlite/database.js';
import { claimFolder } from '../../collector/src/store/sqlite/folder.js';
import { collectorFor, newFolder, runCli, talk } from './staging.js';

const modeOf = (path: string) => statSync(path).mode & 0o777;
const contentsOf = (folder: string) =>
  readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'base64')]);

function newStore() {
  const folder = newFolder();
  new Database(folder, 'write').close();
  return { folder, path: join(folder, 'a2ascope.db') };
}

test('a folder in use is private, refuses a second collector, and is backed up and restored', async () => {
  const [data, elsewhere] = [join(newFolder(), 'data'), newFolder()];
  const first = await collectorFor({ data });
  await deliver(first.url, talk());
  await first.caughtUp();
  const [early] = (await first.get('/conversations')).items;
  expect([modeOf(data), ...new Set(readdirSync(data).map((name) => modeOf(join(data, name))))]).toEqual([0o700, 0o600]);

  const file = join(elsewhere, 'a2ascope.db');
  let isOver = false;
  const traffic = (async () => {
    while (!isOver) await deliver(first.url, talk());
  })();
  const [second, backup] = await Promise.all([
    runCli('serve', '--port', '0', '--data', data),
    runCli('backup', '--data', data, file),
  ]).finally(() => {
    isOver = true;
  });
  await traffic;
  expect(second).toEqual({
    code: 1,
    output: `a2ascope: Another collector is using ${data}. Choose another folder with --data\n`,
  });
  expect([backup.code, readdirSync(elsewhere), modeOf(file)]).toEqual([0, ['a2ascope.db'], 0o600]);

  const restoredData = newFolder();
  copyFileSync(file, join(restoredData, 'a2ascope.db'));
  chmodSync(join(restoredData, 'a2ascope.db'), 0o644);
  const restored = await collectorFor({ data: restoredData });
  const { spans } = await restored.get('/status');
  expect(backup.output.replaceAll(',', '')).toContain(`holds ${spans} spans`);
  expect(await restored.get(`/conversations/${early.id}`)).toMatchObject(early);
  await restored.caughtUp();
  expect((await restored.get('/conversations?limit=1000')).items).toHaveLength(Math.min(1000, spans / 6));
  expect(new Set(readdirSync(restoredData).map((name) => modeOf(join(restoredData, name))))).toEqual(new Set([0o600]));
  expect(await deliver(restored.url, talk())).toBe(1);
});

test('a backup replaces a file only when told to, and never the store', () => {
  const { folder, path } = newStore();
  const file = join(newFolder(), 'copy');
  writeFileSync(file, 'precious');
  expect(() => backUp(folder, file, false)).toThrow(/exists. Add --force/);
  expect(readFileSync(file, 'utf8')).toBe('precious');
  expect(backUp(folder, file, true).bytes).toBeGreaterThan(1000);
  expect(() => backUp(folder, path, true)).toThrow(/store's own files/);
  expect(() => backUp(newFolder(), `${file}2`, false)).toThrow(/no store in/);
  expect([existsSync(`${file}2`), readdirSync(folder)]).toEqual([false, ['a2ascope.db']]);
});

const overwrite = (path: string, from: number, to: number) =>
  writeFileSync(path, readFileSync(path).fill(0x55, from, to));
const change = (path: string, sql: string) => new Sqlite(path).exec(sql).close();

test.each([
  ['has lost its header', (path) => overwrite(path, 0, 100), /damaged.*Restore a backup/],
  ['has a damaged page', (path) => overwrite(path, 10 * 16384, 11 * 16384), /damaged.*Restore a backup/],
  ['is cut short', (path) => truncateSync(path, statSync(path).size / 2), /damaged.*Restore a backup/],
  ['is cut to a byte', (path) => truncateSync(path, 1), /damaged.*Restore a backup/],
  ["is another program's", (path) => change(path, 'PRAGMA application_id = 1'), /not an a2ascope store/],
  ['is of a newer format', (path) => change(path, 'PRAGMA user_version = 999'), /format version is 999.*Upgrade/],
])('a store that %s is refused, and its folder left as it was', (_, spoil, reason) => {
  const { folder, path } = newStore();
  spoil(path);
  const before = contentsOf(folder);
  expect(() => claimFolder(folder)).toThrow(reason);
  expect(contentsOf(folder)).toEqual(before);
});
