import type { Arrived, Batch, LogRecord, MetricPoint, MetricSeries, TraceRecords } from '../../model/records.js';
import type { Page, PageRequest } from './paging.js';

/** Raw telemetry. */
export interface RecordStore {
  /**
   * Resolves once the batch is durable, and puts its traces on the feed. A span, log record or metric point that is
   * already stored is ignored, except that the SDK's copy of a host's span replaces the host's own. A heartbeat updates
   * its instance and is not kept.
   */
  append(batch: Batch, arrivedMs: number): Promise<void>;
  /** Every acknowledged span and log record of the traces that exist, whatever the backlog. */
  getTraces(traceIds: string[]): Promise<TraceRecords[]>;
  /** These spans of a trace, and their log records. */
  getSpans(traceId: string, spanIds: string[]): Promise<TraceRecords>;
  /** The ids of a trace's first spans to arrive. */
  getFirstSpanIds(traceId: string, limit: number): Promise<string[]>;
  /** How many spans the traces hold, and a text that changes whenever their records do. */
  measureTraces(traceIds: string[]): Promise<{ spans: number; logs: number; version: string }>;
  getStatus(): Promise<{ spans: number; backlog: number; judging: number }>;
  /** Newest first. */
  findLogs(filter: { traceId?: string }, page: PageRequest): Promise<Page<Arrived<LogRecord>>>;
  /** Series with their points in the range, oldest point first. */
  findMetrics(filter: MetricFilter, page: PageRequest): Promise<Page<MetricSeries & { points: MetricPoint[] }>>;
}

export interface MetricFilter {
  service?: string;
  name?: string;
  fromMs: number;
  toMs: number;
}
