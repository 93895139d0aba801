/** `words` says which traces may hold a phrase, and only their texts are read. */

import { unique } from '../../model/collections.js';
import type { Phrase } from '../../model/tokeniser.js';
import type { TextSource } from '../store.js';
import { type Database, numberOf, parse } from './database.js';
import { all, any, isIn, list, type Sql, sql } from './sql.js';

/** Of a long phrase, this many tokens choose the traces. The longest are taken for the rarest. */
const TOKENS_LOOKED_UP = 4;

const holds = ({ tokens, prefix }: Phrase): Sql =>
  sql`position(words, ${` ${tokens.join(' ')}${prefix ? '' : ' '}`}) > 0`;

/** A subquery for the ids of the conversations in which the phrase occurs. */
export function conversationsWith(db: Database, phrase: Phrase): Sql {
  const { tokens, prefix } = phrase;
  const whole = unique(prefix ? tokens.slice(0, -1) : tokens).sort((a, b) => b.length - a.length);
  const lookups = whole.slice(0, TOKENS_LOOKED_UP).map((token) => sql`word = ${token}`);
  // No token holds the last code point, which is no letter.
  if (prefix) lookups.push(sql`word >= ${tokens.at(-1) ?? ''} AND word < ${`${tokens.at(-1)}\u{10ffff}`}`);
  const traces = sql`SELECT trace FROM ${db.local('words')} WHERE ${any(lookups)}
    GROUP BY trace HAVING ${all(...lookups.map((lookup) => sql`countIf(${lookup}) > 0`))}`;
  return sql`SELECT DISTINCT conversation FROM ${db.current('texts', sql`trace IN (${traces})`, holds(phrase))}`;
}

export async function findTextSources(
  db: Database,
  conversationIds: string[],
  phrases: Phrase[],
): Promise<Map<string, TextSource>> {
  if (conversationIds.length === 0 || phrases.length === 0) return new Map();
  const members = await db.values<string[]>(
    sql`SELECT members FROM ${db.current('conversations', isIn(sql`trace_id`, conversationIds))}`,
  );
  const texts = db.current(
    'texts',
    isIn(sql`trace`, members.flat().map(numberOf)),
    isIn(sql`conversation`, conversationIds),
  );
  // Words are worth more than an id.
  const rows = await db.select<{ conversation: string; value: string; held: number[] }>(
    sql`SELECT conversation, value, [${list(phrases.map(holds))}] AS held FROM ${texts} AND arraySum(held) > 0
      ORDER BY arraySum(held) DESC, value = '[]', trace_id, digest LIMIT 1 BY conversation`,
  );
  return new Map(
    rows.map(({ conversation, value, held }) => [
      conversation,
      { spans: parse(value), phraseIndexes: held.flatMap((isHeld, index) => (isHeld ? index : [])) },
    ]),
  );
}
