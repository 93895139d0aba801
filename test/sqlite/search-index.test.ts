import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { parseSearch, tokenise } from '../../collector/src/model/tokeniser.js';
import { findConversations } from '../../collector/src/store/sqlite/conversation-list.js';
import { findTextSources } from '../../collector/src/store/sqlite/search.js';
import { piecesOf, wordsOf } from '../../collector/src/store/sqlite/search-words.js';
import { derivedOf, dice, idOf, openRows, spanIdOf } from './derived-rows.js';

const HOUR_MS = 3_600_000;

function allPages(database, filter, limit) {
  const ids = [];
  for (let cursor = ''; cursor !== null; ) {
    const { items, next } = database.read(() => findConversations(database, filter, { limit, cursor }));
    ids.push(...items.map(({ id }) => id));
    cursor = next;
  }
  return ids;
}

test('FTS5 finds the same tokens in what it is given as the tokeniser does, however the text is stretched', () => {
  const { database } = openRows();
  database.exec(`CREATE VIRTUAL TABLE temp.seen USING fts5vocab (main, search_words, instance)`);
  const units = [
    'Ab',
    '7',
    ' ',
    '_',
    '\0',
    '<',
    'é',
    '\u0338',
    '—',
    'Σ',
    'ß',
    '東',
    'ｺ',
    '。',
    '𠮷',
    'long plain words. '.repeat(3),
  ];
  let entry = 0;
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...units), maxLength: 25, size: 'max' }), (text) => {
      // A search takes all of its text the slow way. The last word keeps it from ending in half a pair.
      const expected = parseSearch(`"${text} end"`)[0].tokens.slice(0, -1);
      expect(tokenise(text)).toEqual(expected);
      database.run('INSERT INTO search_words (rowid, words) VALUES (?, ?)', ++entry, wordsOf(text));
      const seen = database.ids(
        `SELECT term AS id FROM seen WHERE doc = ? AND term NOT GLOB '·*' ORDER BY offset`,
        entry,
      );
      expect(seen).toEqual(expected);
    }),
    { seed: 1, numRuns: 150 },
  );
});

test('every page of every search and filter is what a scan would give, though starts come in any order and move', () => {
  const { database, save } = openRows();
  const roll = dice(1);
  const made = (number: number) => {
    // Most follow their arrival. Some are old, some in the future, and many tie.
    const startMs = 50 * HOUR_MS + (roll(10) === 0 ? roll(100) - 50 : Math.floor(number / 3) / 100) * HOUR_MS;
    const words = () => [
      'common',
      roll(3) ? 'red fox' : 'fox red',
      roll(40) ? '' : 'scarce',
      number < 300 ? 'early' : '',
    ];
    return derivedOf(number, {
      ...{ startMs, lastMs: startMs + (roll(50) ? 5000 : 20 * HOUR_MS), errorCount: Number(roll(30) === 0) },
      ...{ status: roll(2) ? 'completed' : 'failed', agents: ['agent', `helper-${roll(20)}`] },
      texts: [words().join(' '), `${roll(5) ? 'plain' : '東京'} own${number}`],
    });
  };
  const all = Array.from({ length: 1500 }, (_, index) => made(index + 1));
  for (let from = 0; from < all.length; from += 300) save(all.slice(from, from + 300));
  const again = all.flatMap((_, index) => (index % 11 === 0 ? made(index + 1) : []));
  save(again);
  const latest = [...new Map([...all, ...again].map((one) => [one.conversation.id, one])).values()].sort(
    ({ conversation: a }, { conversation: b }) => b.startMs - a.startMs || b.id.localeCompare(a.id),
  );

  const [fromMs, toMs] = [52 * HOUR_MS, 53.5 * HOUR_MS];
  const filters = [
    [{}, () => true],
    [{ fromMs, toMs }, (one) => one.lastMs >= fromMs && one.startMs <= toMs],
    [{ agent: 'helper-3' }, (one) => one.agents.includes('helper-3')],
    [{ status: 'failed' }, (one) => one.status === 'failed'],
    [{ hasErrors: true }, (one) => one.errorCount > 0],
    [{ minDurationMs: HOUR_MS }, (one) => one.lastMs - one.startMs >= HOUR_MS],
  ];
  for (const query of [[], ['common'], ['scarce'], ['early'], ['fox red'], ['京', 'scarce', 'fox'], ['own77']]) {
    const phrases = parseSearch(query.map((phrase) => `"${phrase}"`).join(' '));
    const holders = latest.filter(({ traces }) =>
      query.every((phrase) => traces[0].searchTexts.some(({ text }) => new RegExp(`${phrase}( |$)`).test(text))),
    );
    expect(holders, query.join()).not.toEqual([]);
    for (const [filter, passes] of filters) {
      const expected = holders.flatMap(({ conversation }) => (passes(conversation) ? conversation.id : []));
      const found = allPages(database, { ...filter, phrases }, Math.ceil((expected.length + 1) / 4));
      expect(found, JSON.stringify([query, filter])).toEqual(expected);
    }
  }
});

test('a page of a common word, with its sources, reads no more matches from a larger store', () => {
  const { database, save } = openRows();
  const phrases = [parseSearch('common'), parseSearch('"common words" 京')];
  const ids = vi.spyOn(database, 'ids');
  const matchesRead = (from: number, count: number) => {
    const texts = ['common words', 'common words in 東京'];
    save(Array.from({ length: count }, (_, index) => derivedOf(from + index, { startMs: from + index, texts })));
    ids.mockClear();
    for (const asked of phrases) {
      const page = database.read(() => findConversations(database, { phrases: asked }, { limit: 20 }));
      const listed = page.items.map(({ id }) => id);
      expect(findTextSources(database, listed, asked).size).toBe(20);
    }
    return ids.mock.calls.flatMap(([sql], index) =>
      sql.includes('search_words') ? JSON.parse(ids.mock.results[index].value[0]) : [],
    ).length;
  };
  const few = matchesRead(1, 1024);
  expect(few).toBeGreaterThan(40);
  expect(matchesRead(1025, 2048)).toBeLessThanOrEqual(few);
});

test('no filter of the list scans or sorts the conversations', () => {
  const { database } = openRows();
  const all = vi.spyOn(database, 'all');
  for (const filter of [{}, { fromMs: 1, toMs: 2 }, { callee: 'a' }, { status: 'active' }, { hasErrors: true }])
    findConversations(database, filter, { limit: 10 });
  const walks = all.mock.calls.filter(([sql]) => sql.includes('@earliestMs'));
  expect(walks).toHaveLength(5);
  for (const [sql, parameters] of walks) {
    const plan = database.all(`EXPLAIN QUERY PLAN ${sql}`, parameters).map(({ detail }) => detail);
    expect(plan[0]).toMatch(/^SEARCH .*start_ms>\? AND .*start_ms.*<.*\?/);
    expect(plan.join()).not.toContain('TEMP B-TREE');
  }
});

test('a growing text is indexed about once, and phrases of any length are found across its pieces', () => {
  const { database, save, count } = openRows();
  const words = Array.from({ length: 12_000 }, (_, index) => `w${index}`);
  const whole = words.join(' ');
  const run = vi.spyOn(database, 'run');
  for (let length = 2000; length < whole.length + 2000; length += 2000)
    save([derivedOf(1, { texts: ['another', whole.slice(0, length)] })]);
  const indexed = run.mock.calls.flatMap(([sql, , text]) => (sql.startsWith('INSERT INTO search_words') ? text : []));
  expect(indexed.join('').length).toBeLessThan(3 * whole.length);
  const pieces = piecesOf(whole);
  expect(pieces.length).toBeGreaterThan(10);
  expect([count('search_words'), count('search_links')]).toEqual([pieces.length + 1, pieces.length + 1]);

  const find = (tokens: string[]) => allPages(database, { phrases: [{ tokens, prefix: false }] }, 5);
  const cut = words.indexOf(pieces[3].split(' ').at(-1));
  for (const length of [2, 32, 33, 150]) {
    for (const before of [1, length - 1]) {
      const phrase = words.slice(cut + 1 - before, cut + 1 - before + length);
      expect(find(phrase), `${before} of ${length}`).toEqual([idOf(1)]);
      expect(find(phrase.with(length >> 1, 'w0'))).toEqual([]);
    }
  }
  expect(findTextSources(database, [idOf(1)], parseSearch('w1 w11999 another')).get(idOf(1))).toEqual({
    spans: [{ traceId: idOf(1), spanId: spanIdOf(1) }],
    phraseIndexes: [0, 1],
  });
});

test.each([
  ['long words', `${'x'.repeat(5000)} `.repeat(100)],
  ['spaces', `a${' '.repeat(500_000)}b`],
  ['Chinese', '请告诉我北京明天的天气。'.repeat(5000)],
])('the pieces of a text of %s stay in proportion to it', (_, text) => {
  const pieces = piecesOf(text);
  expect(pieces.length).toBeGreaterThan(1);
  expect(pieces.join('').length).toBeLessThan(2.6 * text.length);
});
