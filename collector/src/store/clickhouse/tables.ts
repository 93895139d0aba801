/**
 * Format 1. A column named `value` or `payload` is JSON, and is what is read back. The others are there to find it by.
 * The tables that are replaced by key have `version` and `gone` as well.
 */

export interface Table {
  /** ClickHouse's types, by name. */
  columns: Record<string, string>;
  engine: string;
  key: string[];
  /** A column of the key, so that all the rows of one key meet on one shard. */
  shardBy: string;
  partitionBy?: string;
  /** How many rows are read to find one. */
  granularity?: number;
}

export const REPLACING = 'ReplacingMergeTree(version)';

export const PARTITION_MS = 30 * 86_400_000;

/** Few partitions keep a lookup by id cheap. Each part still knows its range of arrivals, by which retention skips it. */
const BY_ARRIVAL = { engine: 'MergeTree', partitionBy: `intDiv(arrived_ms, ${PARTITION_MS})` };

const [text, texts, number, flag] = ['String', 'Array(String)', 'Int64', 'UInt8'];

function replacing(key: Table['columns'], others: Table['columns'], shardBy = Object.keys(key)[0] as string): Table {
  const columns = { ...key, ...others, version: 'UInt64', gone: flag };
  return { columns, engine: REPLACING, key: Object.keys(key), shardBy };
}

export const TABLES = {
  /** The format, and each writer's epoch. It is made first, and marks the database as ours. */
  meta: { columns: { name: text, number }, engine: 'MergeTree', key: ['name'], shardBy: 'name' },

  // Written by every collector.

  /** A row is a bundle: some records of one trace that arrived together. `arrived_ms` and `id` tell it from all others. */
  records: {
    columns: {
      ...{ trace_id: text, arrived_ms: number, id: number, span_ids: texts, copy_ids: texts, log_ids: texts },
      ...{ log_span_ids: texts, instance_ids: texts, new_spans: 'Int32', listed_logs: 'UInt32', bytes: number },
      payload: text,
    },
    ...{ ...BY_ARRIVAL, key: ['trace_id'], shardBy: 'trace_id', granularity: 64 },
  },
  /** Reading a row adds its opposite, and a merge then drops both. */
  feed: {
    columns: { stamp: number, id: text, records: number, trace_ids: texts },
    ...{ engine: 'SummingMergeTree((records))', key: ['stamp', 'id'], shardBy: 'id' },
  },
  /** Log records that are in no trace. */
  logs: {
    columns: { time_ms: number, digest: text, arrived_ms: number, id: number, payload: text },
    ...{ ...BY_ARRIVAL, key: ['time_ms', 'digest'], shardBy: 'digest' },
  },
  points: {
    columns: {
      ...{ name: text, series: number, time_ms: number, moment: text, service: text, arrived_ms: number },
      ...{ description: text, value: text },
    },
    ...{ ...BY_ARRIVAL, key: ['name', 'series', 'time_ms'], shardBy: 'series', granularity: 1024 },
  },
  instances: replacing({ id: text }, { alive: flag, unjudged: flag, heard_ms: number, edits: 'UInt32', value: text }),
  /** Small things by key: facts, claims, mutes, import marks, snapshots and removals. */
  entries: replacing({ sort: text, shelf: text, key: text }, { changed_ms: number, value: text }, 'key'),

  // Written by the monitor's collector alone.

  /** The bundles that are removed, until a purge takes them out of `records`. */
  buried: {
    columns: { trace_id: text, arrived_ms: number, id: number, bytes: number, version: 'UInt64' },
    ...{ engine: 'MergeTree', key: ['trace_id'], shardBy: 'trace_id' },
  },
  /** Flags and counts. One that is back at zero is dropped by a merge. */
  marks: {
    columns: { kind: text, key: text, amount: number },
    ...{ engine: 'SummingMergeTree((amount))', key: ['kind', 'key'], shardBy: 'key' },
  },
  /** `owned` lists the trace's rows in the five tables after it. */
  traces: replacing(
    { trace_id: text },
    {
      ...{ conversation: text, listed: flag, start_ms: number, ordinal: number, duration_us: number, failed: flag },
      ...{ services: texts, replay_of: text, value: text, owned: text },
    },
  ),
  /** By the id of the earliest trace. */
  conversations: replacing(
    { trace_id: text },
    {
      ...{ start_us: number, ordinal: number, last_us: number, duration_us: number, status: text, failed: flag },
      ...{ agents: texts, callers: texts, callees: texts, members: texts, value: text },
    },
  ),
  /** Join keys and aliases, each as a number. */
  keys: replacing({ key: number, trace_id: text }, {}),
  /** `trace` is its id as a number. `words` has a space before and after each token. */
  texts: replacing({ trace: number, trace_id: text, digest: text }, { conversation: text, words: text, value: text }),
  /** Those that failed, and the live sends that are over. */
  calls: replacing(
    { callee: text, start_ms: number, trace_id: text, span_id: text },
    { caller: text, is_live_send: flag, failed: flag, value: text },
    'trace_id',
  ),
  /** What one trace adds to one narrowest bucket. It outlives a live trace. */
  shares: replacing(
    { start_ms: number, series: text, owner: number },
    { first_ms: number, last_ms: number, measures: texts, amounts: 'Array(Float64)' },
    'series',
  ),
  /** A view fills it from `texts`, on the same shard. It may name a trace that no longer has the word. */
  words: {
    columns: { word: text, trace: number },
    ...{ engine: 'ReplacingMergeTree', key: ['word', 'trace'], shardBy: 'trace', granularity: 8192 },
  },
  rollups: replacing(
    { width_ms: number, start_ms: number, series: text },
    {
      ...{ kind: text, imported: flag, callee: text, caller: text, first_ms: number, last_ms: number },
      ...{ arrived_ms: number, measures: texts, amounts: 'Array(Float64)' },
    },
    'series',
  ),
  findings: replacing(
    { id: text },
    {
      ...{ ordinal: number, kind: text, is_note: flag, imported: flag, status: text, confidence: text, agent: text },
      ...{ ring: texts, signature: text, cleared_by: text, raised_ms: number, ended_ms: number, active_ms: number },
      ...{ news_ms: number, value: text },
    },
  ),
  /** Each piece is there twice: under its finding, and under its trace. */
  evidence: replacing(
    { under: text, finding: text, id: text },
    { trace_id: text, ordinal: number, removed: text, caller: text, callee: text, lost: flag },
    'finding',
  ),
  /** Alerts, with their agent as `subject`, and deliveries, with their channel. */
  alerting: replacing(
    { id: text, sort: text },
    { ordinal: number, status: text, subject: text, is_open: flag, ended_ms: number, about: texts, value: text },
  ),
} satisfies Record<string, Table>;

export type TableName = keyof typeof TABLES;

export const TABLE_NAMES = Object.keys(TABLES) as TableName[];
