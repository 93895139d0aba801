/**
 * Saves what the monitor derives. A trace's row is written first, and lists every row that the trace has or may still
 * have elsewhere. So whatever a crash leaves undone, the next attempt knows what to replace.
 */

import { LRUCache } from 'lru-cache';
import { addTo, unique } from '../../model/collections.js';
import type { Derived, DerivedTrace, MonitorStore } from '../store.js';
import { getArrivals } from './bundles.js';
import { getMembers } from './conversations.js';
import { type Database, digestOf, parse, together } from './database.js';
import { addToFeed } from './feed.js';
import { getFlagged, setFlags } from './marks.js';
import { aliasNumber, keyNumber, ownedBy, type Place } from './owned.js';
import { recomputeRollups, type Touch } from './rollups.js';
import { isIn, micros, sql, whole } from './sql.js';
import { TABLES } from './tables.js';

/** Each place with the digest of its row, or null where the row is to go. */
type Listed = [Place, string | null][];

/** The writes that follow from some traces' rows. */
class Changes {
  readonly #rows = new Map<Place[0], object[]>();
  readonly #touches: Touch[] = [];

  /** Without columns, the row goes. */
  add([table, ...key]: Place, arrivedMs: number, columns: object = { gone: 1 }): void {
    const named = TABLES[table].key.map((column, index) => [column, key[index]]);
    addTo(this.#rows, table, { ...Object.fromEntries(named), ...columns });
    if (table === 'shares') this.#touches.push({ startMs: key[0] as number, series: key[1] as string, arrivedMs });
  }

  save(db: Database): Promise<void> {
    return together(
      ...[...this.#rows].map(async ([table, rows]) => {
        await db.replace(table, rows);
        if (table === 'shares') await recomputeRollups(db, this.#touches);
      }),
    );
  }
}

interface Stored {
  trace_id: string;
  ordinal: number;
  owned: string;
  value: string;
}

async function readStored(db: Database, traceIds: string[]): Promise<Map<string, Stored>> {
  const rows = await db.select<Stored>(
    sql`SELECT trace_id, ordinal, owned, value FROM ${db.current('traces', isIn(sql`trace_id`, traceIds))}`,
  );
  return new Map(rows.map((row) => [row.trace_id, row]));
}

export type TraceValue = Pick<DerivedTrace, 'summary' | 'imported' | 'replayOf'> & { conversation: string | null };

const REMEMBERED_TRACES = 100_000;

export class Deriver {
  readonly #db: Database;
  /** The digest of each trace's list, once all its rows are known to be stored. For any other, all are written again. */
  readonly #complete = new LRUCache<string, string>({ max: REMEMBERED_TRACES });

  constructor(db: Database) {
    this.#db = db;
  }

  async save(derived: Derived[]): Promise<void> {
    const db = this.#db;
    const traceIds = derived.flatMap(({ traces }) => traces.map(({ id }) => id));
    if (traceIds.length === 0) return;
    const [arrivals, stored] = await Promise.all([getArrivals(db, traceIds), readStored(db, traceIds)]);
    const changes = new Changes();
    const saved = derived.flatMap((group) =>
      group.traces.flatMap((trace) => {
        const arrivedMs = arrivals.get(trace.id);
        if (arrivedMs === undefined) return [];
        const before = stored.get(trace.id);
        const row = this.#compare(trace, group, before, (place, columns) => changes.add(place, arrivedMs, columns));
        return { trace, row, isChanged: row.owned !== before?.owned || row.value !== before.value };
      }),
    );
    for (const id of traceIds) this.#complete.delete(id);
    const flags = saved.flatMap(({ trace: { id: key, unfinished, summary } }) => [
      { kind: 'judging' as const, key, isOn: true },
      { kind: 'unfinished' as const, key, isOn: unfinished && summary !== null },
    ]);
    await together(
      db.replace(
        'traces',
        saved.flatMap(({ row, isChanged }) => (isChanged ? row : [])),
      ),
      setFlags(db, flags),
    );
    await changes.save(db);
    for (const { trace, row } of saved) this.#complete.set(trace.id, digestOf(row.owned));
  }

  /** Removes all that was derived, except the shares of live traces. */
  async remove(traceIds: string[]): Promise<void> {
    const stored = [...(await readStored(this.#db, traceIds)).values()];
    const changes = new Changes();
    for (const { trace_id, owned, value } of stored) {
      this.#complete.delete(trace_id);
      const { imported } = parse<TraceValue>(value);
      for (const [place, digest] of parse<Listed>(owned))
        if (place[0] !== 'shares' || imported || digest === null) changes.add(place, 0);
    }
    await changes.save(this.#db);
    await this.#db.replace(
      'traces',
      stored.map(({ trace_id }) => ({ trace_id, gone: 1 })),
    );
  }

  /** Returns the trace's new row, and tells `change` of every other that has to be written or removed. */
  #compare(
    trace: DerivedTrace,
    group: Derived,
    before: Stored | undefined,
    change: (place: Place, columns?: object) => void,
  ): Stored {
    const ordinal = before?.ordinal ?? this.#db.next();
    const isComplete = before !== undefined && this.#complete.get(trace.id) === digestOf(before.owned);
    const stale = new Map(parse<Listed>(before?.owned ?? '[]').map((entry) => [JSON.stringify(entry[0]), entry]));
    const listed: Listed = [];
    for (const [key, { place, digest, columns }] of new Map(
      ownedBy(trace, group, ordinal).map((one) => [JSON.stringify(one.place), one]),
    )) {
      if (!isComplete || stale.get(key)?.[1] !== digest) change(place, columns());
      stale.delete(key);
      listed.push([place, digest]);
    }
    for (const [place, digest] of stale.values()) {
      if (isComplete && digest === null) continue;
      change(place);
      listed.push([place, null]);
    }
    return toRow(trace, group.conversation?.id ?? null, ordinal, listed);
  }
}

function toRow(
  { id, summary, imported, replayOf }: DerivedTrace,
  conversation: string | null,
  ordinal: number,
  listed: Listed,
): Stored {
  const value: TraceValue = { summary, imported, replayOf, conversation };
  return {
    ...{ trace_id: id, ordinal, conversation: conversation ?? '', replay_of: replayOf ?? '' },
    ...(summary && {
      ...{ listed: 1, start_ms: whole(summary.startMs), duration_us: micros(summary.durationMs) },
      ...{ failed: Number(summary.errorCount > 0), services: summary.services },
    }),
    ...{ value: JSON.stringify(value), owned: JSON.stringify(listed) },
  };
}

function findByKeys(db: Database, numbers: number[]): Promise<string[]> {
  if (numbers.length === 0) return Promise.resolve([]);
  return db.values(sql`SELECT DISTINCT trace_id FROM ${db.current('keys', isIn(sql`key`, numbers))} ORDER BY trace_id`);
}

export async function findRelatedTraces(db: Database, traceIds: string[], joinKeys: string[]): Promise<string[]> {
  const [keyed, members] = await Promise.all([findByKeys(db, joinKeys.map(keyNumber)), getMembers(db, traceIds)]);
  return unique([...keyed, ...unique(members.values()).flatMap((conversation) => conversation.traceIds)]);
}

export async function requeue(db: Database, traces: Parameters<MonitorStore['requeue']>[0]): Promise<void> {
  const find = async (): Promise<Iterable<string>> => {
    if (traces === 'unfinished') return getFlagged(db, ['unfinished', 'judging']);
    if ('traceIds' in traces) return (await getArrivals(db, traces.traceIds)).keys();
    return findByKeys(db, traces.usingAliases.map(aliasNumber));
  };
  await addToFeed(
    db,
    Array.from(await find(), (traceId) => [traceId, 1]),
  );
}
