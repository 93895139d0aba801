import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { deliver } from '../../bench/reliability/traffic.js';
import { Database } from '../../collector/src/store/sqlite/database.js';
import { MIGRATIONS } from '../../collector/src/store/sqlite/migrations.js';
import { repoRoot } from '../support/processes.js';
import { collectorFor, newFolder, talk } from './staging.js';

function schemaIn(folder: string) {
  const database = new Database(folder, 'write');
  const schema = database.all('SELECT name, sql FROM sqlite_schema ORDER BY name');
  database.close();
  return schema;
}

const versions = MIGRATIONS.map((_, index) => index + 1);

test.each(versions)('a store of format %i opens, says what it said, and takes more', async (version) => {
  const fixture = (ending: string) => readFileSync(join(repoRoot, `test/fixtures/formats/${version}.${ending}`));
  const data = newFolder();
  writeFileSync(join(data, 'a2ascope.db'), gunzipSync(fixture('db.gz')));
  expect(schemaIn(data), 'a released migration must not change').toEqual(schemaIn(newFolder()));

  const { url, get } = await collectorFor({ data, args: ['--retention', 'off', '--history-retention', 'off'] });
  for (const line of String(fixture('replies.jsonl')).trim().split('\n')) {
    const [path, recorded] = JSON.parse(line);
    const reply = await get(path);
    // The default rules are the program's, and not the store's.
    if (path === '/rules') reply.items = reply.items.filter(({ source }) => source === 'api');
    expect(reply, path).toMatchObject(recorded);
  }
  const { length } = (await get('/conversations?q=train')).items;
  await deliver(url, talk());
  await expect.poll(async () => (await get('/conversations?q=train')).items).toHaveLength(length + 1);
});
