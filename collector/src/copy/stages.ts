/** What is copied, and in which order. Any piece can be done twice. */

import { BUCKET_WIDTHS_MS } from '../model/buckets.js';
import { groupBy, keyOf, unique } from '../model/collections.js';
import type { ClickHouseStore } from '../store/clickhouse/store.js';
import type { Listing, Period, Unloader } from '../store/sqlite/unload.js';
import type { AlertingChanges, Rollup, Store } from '../store/store.js';
import { deriveFeed } from './derive.js';

export interface Stage {
  /** What it copies, for people and for the bookmark. */
  name: string;
  total: number;
  /** Copies the piece after `cursor`, which is null at the start. Returns null when there was none. */
  next(cursor: unknown): Promise<{ cursor: unknown; count: number } | null>;
}

const RECORDS_A_PIECE = 5000;
const LOGS_A_PIECE = 1000;
const NO_CHANGES: AlertingChanges = { deliveries: [], alerts: [], droppedIds: [], facts: [] };

export function stagesOf(
  source: Store,
  lists: Unloader,
  target: ClickHouseStore,
  warn: (message: string) => void,
): Stage[] {
  async function copyKnowledge(): Promise<void> {
    await target.saveClaims(await source.getClaims());
    await target.load.instances(await source.getInstances('all'));
    await target.saveJudgements({ findings: [], facts: await source.getFacts(), judged: [] });
    for (const [from, mutes] of groupBy(await source.getMutes(), (mute) => mute.source))
      await target.saveMutes(from, mutes);
  }

  /** Takes the first of them, as many as make a piece, and returns how many. */
  async function copyTraces(listed: string[]): Promise<number> {
    const [traceIds, pinnedIds]: [string[], string[]] = [[], []];
    let records = 0;
    for (const id of listed) {
      if (records >= RECORDS_A_PIECE) break;
      const { spans, logs } = await source.measureTraces([id]);
      records += spans + logs;
      traceIds.push(id);
      if (await source.isPinned([id])) pinnedIds.push(id);
    }
    const marks = [...(await source.getImportMarks(traceIds))].flatMap(([id, mark]) => (mark ? { id, mark } : []));
    for (const id of unique(marks.map(({ mark }) => mark.snapshotId))) {
      const snapshot = await source.getSnapshot(id);
      if (snapshot) await target.saveSnapshot(snapshot);
    }
    for (const [mark, marked] of groupBy(marks, ({ mark }) => JSON.stringify(mark)))
      await target.markImported(
        marked.map(({ id }) => id),
        JSON.parse(mark),
      );
    await target.load.traces(await source.getTraces(traceIds));
    await target.setPinned(pinnedIds, true);
    await deriveFeed(target, warn);
    return traceIds.length;
  }

  async function copyFigures(period: Period): Promise<void> {
    const bucketOf = ({ startMs, caller, callee }: Omit<Rollup, 'tally'>): string => keyOf(startMs, caller, callee);
    const bounds = new Map(lists.boundsIn(period).map((one) => [bucketOf(one), one]));
    const ranges = [{ widthMs: BUCKET_WIDTHS_MS[0], fromMs: period.fromMs, toMs: period.toMs }];
    const rollups = (await source.findRollups(ranges)).map((rollup) => ({
      ...bounds.get(bucketOf(rollup)),
      ...rollup,
    }));
    await target.load.figures(rollups, await source.findUsage(ranges), period.arrivedMs);
  }

  const logs: Stage = {
    name: 'log records',
    total: 0,
    async next(cursor) {
      if (cursor === false) return null;
      const page = await source.findLogs({}, { limit: LOGS_A_PIECE, cursor: (cursor as string | null) ?? undefined });
      const loose = page.items.filter(({ traceId }) => traceId === null).reverse();
      await target.load.logs(loose);
      return { cursor: page.next ?? false, count: loose.length };
    },
  };

  const judging = new Set(lists.judgingIds());
  return [
    // Before the traces, whose calls are named by these.
    once('agents and settings', copyKnowledge),
    listed('traces', lists.traceIds, copyTraces),
    // Apart, since a later turn of a conversation has its earlier ones derived again.
    listed('verdicts', lists.traceIds, (ids) =>
      target.saveJudgements({ findings: [], facts: [], judged: ids.filter((id) => !judging.has(id)) }),
    ),
    logs,
    listed('metric points', lists.points, (points) => target.load.points(points)),
    listed('removals', lists.removals, (removals) => target.load.removals(removals)),
    listed('findings', lists.findings, (findings) => target.load.findings(findings)),
    listed('alerts', lists.alerts, (alerts) => target.saveAlerting({ ...NO_CHANGES, alerts })),
    listed('deliveries', lists.deliveries, (deliveries) => target.saveAlerting({ ...NO_CHANGES, deliveries })),
    // Last, since what is kept is what the calls that were copied do not account for.
    listed('periods of figures', lists.periods, async (periods) => {
      for (const period of periods) await copyFigures(period);
    }),
  ];
}

function once(name: string, copy: () => Promise<void>): Stage {
  return { name, total: 1, next: async (cursor) => (cursor ? null : copy().then(() => ({ cursor: true, count: 1 }))) };
}

/** `copy` may take only the first items of a page, and then says how many. */
function listed<Item>(name: string, listing: Listing<Item>, copy: (items: Item[]) => Promise<unknown>): Stage {
  return {
    name,
    total: listing.total,
    async next(cursor) {
      const page = listing.after(cursor);
      if (page.length === 0) return null;
      const taken = await copy(page.map(({ item }) => item));
      const count = typeof taken === 'number' ? taken : page.length;
      return { cursor: page[count - 1]?.cursor, count };
    },
  };
}
