/** The limits that depend on what has arrived before. */

import { hash } from 'node:crypto';
import { Attr } from '#sdk/wire/telemetry';
import type { Shelf } from '../findings/memory.js';
import { groupBy, memoise, unique } from '../model/collections.js';
import { LASTING_IDS, readInstalmentKey } from '../model/instalments.js';
import { inWords, LIMITS } from '../model/limits.js';
import { asText, type Batch, type LogRecord, type Origin, type SpanRecord, serviceOf } from '../model/records.js';
import { readShelf } from '../store/knowledge.js';
import type { Derived, Store } from '../store/store.js';

export interface Admitted {
  batch: Batch;
  /** How many records were left out, and why the first was. */
  refusals: { count: number; reason: string };
}

/** For each id of a full conversation, the number of the instalment that is now open. */
const INSTALMENTS: Shelf<number> = { name: 'instalments' };

const ACTIVE_MS = 3_600_000;

/** The keys that were seen in the last hour, up to a limit. */
class ActiveKeys {
  /** The longest unseen first. */
  readonly #seenMs = new Map<string, number>();
  readonly #limit: number;
  /** Why a new key is refused. */
  readonly fullness: string;

  constructor(limit: number) {
    this.#limit = limit;
    this.fullness = `${inWords(limit)} were seen in the last hour, which is the limit`;
  }

  expire(nowMs: number): void {
    for (const [key, seenMs] of this.#seenMs) {
      if (seenMs > nowMs - ACTIVE_MS) return;
      this.#seenMs.delete(key);
    }
  }

  admit(key: string, nowMs: number): boolean {
    if (this.#seenMs.get(key) === nowMs) return true;
    if (!this.#seenMs.delete(key) && this.#seenMs.size >= this.#limit) return false;
    this.#seenMs.set(key, nowMs);
    return true;
  }
}

export class Admission {
  readonly #store: Store;
  readonly #agents = new ActiveKeys(LIMITS.agents);
  readonly #series = new ActiveKeys(LIMITS.metricSeries);

  constructor(store: Store) {
    this.#store = store;
  }

  /** `refusals` are those that decoding has made already. */
  async admit(decoded: Admitted, nowMs: number): Promise<Admitted> {
    for (const keys of [this.#agents, this.#series]) keys.expire(nowMs);
    const refusals = { ...decoded.refusals };
    const keep = <Item>(items: Item[], fits: (item: Item) => boolean, reason: string): Item[] => {
      const kept = items.filter(fits);
      refuse(refusals, items.length - kept.length, reason);
      return kept;
    };
    const hasRoom = (record: SpanRecord | LogRecord): boolean => this.#admitAgents(record, nowMs);
    const originKey = memoise((origin: Origin) => digestOf(JSON.stringify(origin)));
    const batch = {
      spans: keep(decoded.batch.spans, hasRoom, `it names a new agent, and ${this.#agents.fullness}`),
      logs: keep(decoded.batch.logs, hasRoom, `it names a new agent, and ${this.#agents.fullness}`),
      metrics: keep(
        decoded.batch.metrics,
        ({ series: { origin, name, attributes } }) =>
          this.#series.admit(digestOf(JSON.stringify([originKey(origin), name, attributes])), nowMs),
        `its metric series is new, and ${this.#series.fullness}`,
      ),
    };
    await numberInstalments(this.#store, batch);
    return fitTraces(this.#store, { batch, refusals });
  }

  /** Its emitter and, for a call, what the callee is listed as if it reports nothing itself. */
  #admitAgents({ origin, attributes }: SpanRecord | LogRecord, nowMs: number): boolean {
    if (!this.#agents.admit(asText(attributes[Attr.agent]) ?? serviceOf(origin), nowMs)) return false;
    if (attributes[Attr.method] === undefined) return true;
    const host = asText(attributes[Attr.serverAddress]);
    const callee = asText(attributes[Attr.cardName]) ?? (host && `${host}:${attributes[Attr.serverPort]}`);
    return !callee || this.#agents.admit(callee, nowMs);
  }
}

const digestOf = (text: string): string => hash('sha1', text, 'base64');

function refuse(refusals: Admitted['refusals'], count: number, reason: string): void {
  refusals.count += count;
  if (count > 0) refusals.reason ||= `A record was refused: ${reason}`;
}

/** Leaves out the records for which their trace has no room. */
export async function fitTraces(store: Store, { batch, refusals }: Admitted): Promise<Admitted> {
  const fitted = { batch: { ...batch }, refusals: { ...refusals } };
  const withRoom = async <Item extends SpanRecord | LogRecord>(
    items: Item[],
    kind: 'spans' | 'logs',
  ): Promise<Item[]> => {
    const limit = kind === 'spans' ? LIMITS.traceSpans : LIMITS.traceLogs;
    const traceIds = unique(items.map(({ traceId }) => traceId));
    if (traceIds.length === 0) return items;
    const room = Math.max(0, limit - (await store.measureTraces(traceIds))[kind]);
    // Nearly always, all of them together are within the limit for one.
    if (items.length <= room) return items;
    const isFirst = new Set<string | null>(traceIds.slice(0, Math.ceil(traceIds.length / 2)));
    const [first, rest] = [
      items.filter(({ traceId }) => isFirst.has(traceId)),
      items.filter(({ traceId }) => !isFirst.has(traceId)),
    ];
    if (rest.length > 0) return [...(await withRoom(first, kind)), ...(await withRoom(rest, kind))];
    const what = `${inWords(limit)} ${kind === 'spans' ? 'spans' : 'log records'}`;
    refuse(fitted.refusals, items.length - room, `trace ${traceIds[0]} has ${what}, which is the limit`);
    return items.slice(0, room);
  };
  fitted.batch.spans = await withRoom(batch.spans, 'spans');
  fitted.batch.logs = await withRoom(batch.logs, 'logs');
  return fitted;
}

async function numberInstalments(store: Store, { spans, logs }: Batch): Promise<void> {
  const open = await readShelf(store, INSTALMENTS);
  if (open.size === 0) return;
  for (const { attributes } of [...spans, ...logs]) {
    for (const [kind, names] of Object.entries(LASTING_IDS)) {
      const id = asText(attributes[names.id]);
      const number = id && open.get(digestOf(`${kind}:${id}`));
      if (number) attributes[names.number] = number;
    }
  }
}

/** Later traces with the session or context id of a full conversation begin another. */
export async function closeFullConversations(
  store: Store,
  derived: Derived[],
  warn: (message: string) => void,
): Promise<void> {
  for (const { conversation, traces } of derived) {
    if (!conversation || conversation.callCount < LIMITS.conversationCalls || traces.length < 2) continue;
    const open = new Map(await readShelf(store, INSTALMENTS));
    // An id that only one trace has joins nothing, and there may be thousands of those.
    const holders = groupBy(
      traces.flatMap(({ joinKeys }) => joinKeys),
      (key) => key,
    );
    const facts = [...holders].flatMap(([joinKey, { length }]) => {
      const read = length > 1 && readInstalmentKey(joinKey);
      if (!read) return [];
      const key = digestOf(read.plainKey);
      if ((open.get(key) ?? 1) > read.number) return [];
      open.set(key, read.number + 1);
      return { shelf: INSTALMENTS.name, key, value: read.number + 1 };
    });
    if (facts.length === 0) continue;
    await store.saveJudgements({ findings: [], facts, judged: [] });
    warn(
      `Conversation ${conversation.id} has reached ${inWords(LIMITS.conversationCalls)} calls, which is the limit. Later turns with its session or context id begin another`,
    );
  }
}
