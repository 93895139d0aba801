/** The list of conversations. Each filter that few pass has an index to start from, so a page does not scan history. */

import type { Overview } from '../../model/conversation.js';
import { END, positionOf, toPage } from '../paging.js';
import type { ConversationFilter, ListedConversation, Page, PageRequest } from '../store.js';
import type { Database } from './database.js';
import { IS_LISTED, IS_MUTED } from './findings.js';
import { Search } from './search.js';

/** So many conversations can be checked one by one. */
const FEW = 500;

const FINDING_KINDS = `SELECT DISTINCT kind FROM trace_summaries member CROSS JOIN evidence ON evidence.trace = member.trace
  CROSS JOIN findings f ON f.key = evidence.finding WHERE member.conversation = c.id AND ${IS_LISTED} AND NOT ${IS_MUTED}`;

const CALLS_OF_PAIR = `SELECT 1 FROM trace_summaries member CROSS JOIN calls ON calls.trace = member.trace
  WHERE member.conversation = c.id AND (@caller IS NULL OR caller = @caller) AND (@callee IS NULL OR callee = @callee)`;

const IS_PINNED = 'EXISTS (SELECT 1 FROM trace_summaries CROSS JOIN pins USING (trace) WHERE conversation = c.id)';

/** A conversation's place in the list. */
interface Place {
  key: number;
  startMs: number;
}

type Row = Omit<Overview, 'agents' | 'models'> & { key: number; agents: string; models: string; findingKinds: string };

export function findConversations(
  database: Database,
  filter: ConversationFilter,
  page: PageRequest,
): Page<ListedConversation> {
  const [cursorMs, cursorKey] = positionOf(page, [END, END]);
  const { toMs = END, phrases = [] } = filter;
  const list = new List(database, filter);
  const before = toMs < cursorMs ? { startMs: toMs, key: END } : { startMs: cursorMs, key: cursorKey };
  const wanted = page.limit + 1;
  const places =
    phrases.length > 0 ? findMatches(list, new Search(database, phrases), before, wanted) : list.next(before, wanted);
  const rows = database.all<Row>(
    `SELECT c.id AS key, lower(hex(trace_id)) AS id, status, agents, title, start_ms AS startMs, last_ms AS lastMs,
       call_count AS callCount, error_count AS errorCount, models,
       (SELECT json_group_array(kind ORDER BY kind) FROM (${FINDING_KINDS})) AS findingKinds
     FROM json_each(?) place CROSS JOIN conversations c ON c.id = place.value CROSS JOIN traces ON traces.id = c.id
     ORDER BY place.key`,
    JSON.stringify(keysOf(places.slice(0, wanted))),
  );
  return toPage(
    rows,
    page,
    (row) => [row.startMs, row.key],
    ({ key: _, ...row }) => ({
      ...row,
      agents: JSON.parse(row.agents),
      models: JSON.parse(row.models),
      findingKinds: JSON.parse(row.findingKinds),
    }),
  );
}

const keysOf = (places: Place[]): number[] => places.map(({ key }) => key);

/** At least the first `wanted`, in order. */
function findMatches(list: List, search: Search, cursor: Place, wanted: number): Place[] {
  const found: Place[] = [];
  const check = (places: Place[], areCandidates: boolean): void => {
    for (let [from, size] = [0, wanted]; from < places.length && found.length < wanted; from += size, size *= 2) {
      const some = places.slice(from, from + size);
      const holders = search.holders(keysOf(some), areCandidates);
      for (const place of some) if (holders.has(place.key)) found.push(place);
    }
  };

  let before = cursor;
  // Few may pass the filters while many hold the words.
  if (list.isFiltered && !search.hasFewMatches) {
    const first = list.next(before, FEW);
    check(first, false);
    if (found.length >= wanted || first.length < FEW) return found;
    before = first.at(-1) as Place;
  }
  const seen = new Set<number>();
  let waiting: Place[] = [];
  for (const { conversations, completeAfterMs } of search.candidates(list.earliestMs, before.startMs)) {
    const fresh = conversations.filter((key) => !seen.has(key) && seen.add(key));
    waiting = waiting.concat(list.among(fresh, before, -1));
    const ready = waiting.filter(({ startMs }) => startMs > completeAfterMs);
    waiting = waiting.filter(({ startMs }) => startMs <= completeAfterMs);
    check(
      ready.sort((a, b) => b.startMs - a.startMs || b.key - a.key),
      true,
    );
    if (found.length >= wanted) break;
  }
  return found;
}

/** The conversations that pass every filter but the phrases. */
class List {
  readonly isFiltered: boolean;
  /** None in the range began before this. */
  readonly earliestMs: number;
  readonly #database: Database;
  readonly #filter: ConversationFilter;
  readonly #conditions: string;

  constructor(database: Database, filter: ConversationFilter) {
    this.#database = database;
    this.#filter = filter;
    const conditions = [
      filter.agent !== undefined && 'EXISTS (SELECT 1 FROM json_each(agents) WHERE value = @agent)',
      (filter.caller ?? filter.callee) !== undefined && `EXISTS (${CALLS_OF_PAIR})`,
      filter.minDurationMs !== undefined && 'round(last_ms - c.start_ms, 2) >= @minDurationMs',
      filter.maxDurationMs !== undefined && 'round(last_ms - c.start_ms, 2) <= @maxDurationMs',
      filter.status !== undefined && 'status = @status',
      filter.hasErrors !== undefined && `error_count ${filter.hasErrors ? '>' : '='} 0`,
      filter.findingKind !== undefined && `@findingKind IN (${FINDING_KINDS})`,
      filter.isPinned !== undefined && `${filter.isPinned ? '' : 'NOT'} ${IS_PINNED}`,
    ].filter(Boolean);
    this.isFiltered = conditions.length > 0;
    this.#conditions = ['last_ms >= @fromMs', ...conditions].join(' AND ');
    this.earliestMs = filter.fromMs === undefined ? -END : earliestStart(database, filter.fromMs);
  }

  next(before: Place, limit: number): Place[] {
    const few = this.#few();
    if (few) return this.among(few, before, limit);
    const { status, hasErrors, agent, caller, callee } = this.#filter;
    const select = (source: string): Place[] => this.#select(source, 'c.start_ms', 'c.id', { before, limit });
    if (status !== undefined && status !== 'completed')
      return select(`conversations c INDEXED BY conversations_by_status WHERE status <> 'completed' AND`);
    if (hasErrors) return select('conversations c INDEXED BY conversations_with_errors WHERE');
    const member = agent ?? callee ?? caller;
    if (member === undefined) return select('conversations c INDEXED BY conversations_by_start WHERE');
    const source =
      'conversation_agents a CROSS JOIN conversations c ON c.id = a.conversation WHERE a.agent = @member AND';
    return this.#select(source, 'a.start_ms', 'a.conversation', { before, limit, member });
  }

  among(keys: number[], before: Place, limit: number): Place[] {
    const source = 'json_each(@keys) listed CROSS JOIN conversations c NOT INDEXED ON c.id = listed.value WHERE';
    return this.#select(source, 'c.start_ms', 'c.id', { before, limit, keys: JSON.stringify(keys) });
  }

  /** All that can pass, where a filter leaves few and has no index in the list's order. */
  #few(): number[] | undefined {
    const { isPinned, findingKind, minDurationMs } = this.#filter;
    const sources = [
      isPinned && 'SELECT DISTINCT conversation AS id FROM pins CROSS JOIN trace_summaries USING (trace)',
      findingKind !== undefined &&
        `SELECT DISTINCT conversation AS id FROM findings f INDEXED BY findings_by_kind
         CROSS JOIN evidence ON evidence.finding = f.key CROSS JOIN trace_summaries USING (trace) WHERE kind = @findingKind`,
      minDurationMs !== undefined &&
        `SELECT id FROM conversations INDEXED BY conversations_by_length
         WHERE ${DIGITS} >= length(CAST(@minDurationMs - 1 AS INTEGER)) - (@minDurationMs < 1)`,
    ];
    for (const source of sources.filter(Boolean)) {
      const keys = this.#database.ids(`${source} LIMIT ${FEW + 1}`, { findingKind, minDurationMs });
      if (keys.length <= FEW) return keys;
    }
    return undefined;
  }

  #select(
    source: string,
    start: string,
    key: string,
    { before, ...more }: { before: Place; limit: number; member?: string; keys?: string },
  ): Place[] {
    const { caller = null, callee = null, fromMs = -END } = this.#filter;
    return this.#database.all(
      `SELECT ${key} AS key, ${start} AS startMs FROM ${source} (${start}, ${key}) < (@startMs, @key)
         AND ${start} >= @earliestMs AND ${this.#conditions} ORDER BY ${start} DESC, ${key} DESC LIMIT +@limit`,
      { ...this.#filter, ...before, ...more, caller, callee, fromMs, earliestMs: this.earliestMs },
    );
  }
}

/** Of a conversation's length in milliseconds, as `conversations_by_length` has it. */
const DIGITS = 'length(CAST(last_ms - start_ms AS INTEGER))';
const EVERY_DIGITS = JSON.stringify(Array.from({ length: 16 }, (_, index) => index + 1));

/** One that lasted until `fromMs`, and whose length has n digits, began less than 10^n ms before. */
function earliestStart(database: Database, fromMs: number): number {
  const [startMs] = database.ids<number | null>(
    `SELECT min((SELECT min(start_ms) FROM conversations INDEXED BY conversations_by_length
       WHERE ${DIGITS} = value AND start_ms >= ? - pow(10, value))) AS id FROM json_each('${EVERY_DIGITS}')`,
    fromMs,
  );
  return startMs ?? END;
}
