import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { readBatch } from '../../collector/src/otlp/decode.js';
import { Database } from '../../collector/src/store/sqlite/database.js';
import { MIGRATIONS } from '../../collector/src/store/sqlite/migrations.js';
import { open, pack, unpack } from '../../collector/src/store/sqlite/segments/packing.js';
import { spansExport } from '../support/otlp-json.js';
import { tempDir } from '../support/processes.js';
import { call, message, task } from '../support/telemetry.js';
import { openPipeline } from './pipeline.js';

const [user, agent] = [{ name: 'user' }, { name: 'agent' }];

test('packing restores any record exactly', () => {
  const text = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 200, size: 'max' }),
    fc.string({
      unit: fc.constantFrom('"', '\\', '\u0001', '😀', '"data":{', '}', '[', 'word '),
      maxLength: 300,
      size: 'max',
    }),
  );
  const body = fc
    .array(fc.oneof(text, fc.record({ data: fc.dictionary(fc.string(), text) })))
    .map((value) => JSON.stringify(value));
  const values = fc.array(
    fc.oneof(
      text,
      body,
      text.map((rest) => `{${rest}`),
      fc.jsonValue(),
    ),
  );
  let lifted = 0;
  fc.assert(
    fc.property(values, (record) => {
      const places = new Map();
      const locate = (body: string, offset: number) => {
        const known = places.get(body);
        if (known) lifted++;
        else places.set(body, { segment: 1, offset });
        return known;
      };
      const first = open(pack(record, locate).packed);
      for (const one of [first, open(pack(record, locate).packed)]) {
        expect(JSON.stringify(unpack(one, () => first.text).value)).toBe(JSON.stringify(record));
        const odd = unpack(
          one,
          () => first.text,
          (index) => index % 2 === 1,
        ).value;
        expect(JSON.stringify(odd)).toBe(JSON.stringify(record.map((item, index) => (index % 2 === 1 ? item : null))));
      }
    }),
    {
      seed: 1,
      numRuns: 300,
      examples: [[['wide € and long '.repeat(50_000), 2 ** 53, -1.5, JSON.parse('{"__proto__":1}')]]],
    },
  );
  expect(lifted).toBeGreaterThan(300);
});

test('a resource is stored once, and a message once a trace, in whichever envelopes it is repeated', async () => {
  const pipeline = openPipeline();
  const [question, answer] = [randomBytes(3000).toString('hex'), randomBytes(3000).toString('hex')];
  const history = [message('m', question, 'ROLE_USER')];
  const about = {
    from: user,
    to: agent,
    taskId: 't',
    state: 'completed',
    reply: task('t', 'completed', { history, says: message('r', answer) }),
  };
  const send = call({ ...about, at: 0, text: question, messageId: 'm' });
  const polls = [1, 2, 3].map((index) => call({ ...about, at: index * 1000, method: 'GetTask', under: send.server }));
  for (const span of [send, ...polls].flatMap(({ spans }) => spans)) await pipeline.send(span);

  const file = new Sqlite(join(pipeline.folder, 'a2ascope.db'), { readonly: true });
  const number = (sql: string) => file.prepare(sql).pluck().get();
  const counts = ['resources', 'segments'].map((table) => number(`SELECT count(*) FROM ${table}`));
  const packed = file.prepare('SELECT packed FROM segments').pluck().all() as Buffer[];
  file.close();
  expect(counts).toEqual([2, 8]);
  const stored = packed.map((one) => open(one).text).join();
  expect([question, answer].map((text) => stored.split(text).length - 1)).toEqual([1, 1]);
  expect(Buffer.concat(packed).length).toBeLessThan(question.length + answer.length);
});

test('a trace that cannot be analysed is reported, stays readable and holds up no other', async () => {
  const pipeline = openPipeline();
  const deep = `{"message":{"messageId":"m","parts":[{"data":${'['.repeat(200_000)}${']'.repeat(200_000)}}]}}`;
  const bad = call({ from: user, to: agent, at: 0 });
  // Put in after decoding, which would cut it.
  const { batch } = readBatch(spansExport(bad.spans).body, 'traces');
  for (const { attributes } of batch.spans) attributes['a2ascope.request.body'] = deep;
  await pipeline.store.append(batch, Date.now());
  await pipeline.send(call({ from: user, to: agent, at: 1000, text: 'fine' }).spans);
  expect(pipeline.warnings).toEqual([expect.stringContaining(bad.client.traceId)]);
  expect(await pipeline.conversations()).toMatchObject([{ title: 'fine' }]);
  expect((await pipeline.query('getTrace', bad.client.traceId)).spans).toHaveLength(2);
  expect(await pipeline.query('getStatus')).toMatchObject({ spans: 4, backlog: 0 });
});

describe('format versions', () => {
  function newStore() {
    const folder = tempDir();
    onTestFinished(folder.remove);
    const database = new Database(folder.path, 'write');
    database.run(`UPDATE counters SET value = 7 WHERE name = 'spans'`);
    database.close();
    return folder.path;
  }
  const addColumn = 'ALTER TABLE counters ADD COLUMN note TEXT';

  test('an older store is migrated with its data, and an older program then refuses it', () => {
    const folder = newStore();
    const database = new Database(folder, 'write', [...MIGRATIONS, addColumn]);
    expect(database.get('SELECT value, note FROM counters')).toEqual({ value: 7, note: null });
    database.close();
    expect(() => new Database(folder, 'write')).toThrow(/format version is \d+, and this a2ascope reads up to/);
  });

  test('a migration that fails changes nothing', () => {
    const folder = newStore();
    expect(() => new Database(folder, 'write', [...MIGRATIONS, addColumn, 'NOT SQL'])).toThrow(/syntax error/);
    const database = new Database(folder, 'write');
    expect(database.get('SELECT * FROM counters')).toEqual({ name: 'spans', value: 7 });
    database.close();
  });

  test.each([
    ['another database', (path) => new Sqlite(path).exec('CREATE TABLE theirs (x)').close(), /not an a2ascope store/],
    ['not a database', (path) => writeFileSync(path, 'some text '.repeat(100)), /not a database/],
  ])('a file that is %s is refused and left alone', (_, create, reason) => {
    const folder = tempDir();
    onTestFinished(folder.remove);
    const path = join(folder.path, 'a2ascope.db');
    create(path);
    const before = readFileSync(path);
    expect(() => new Database(folder.path, 'write')).toThrow(reason);
    expect(readFileSync(path)).toEqual(before);
  });
});
