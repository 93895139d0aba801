/** Telemetry as it arrived, independent of its encoding. Ids are lower-case hex; times are Unix nanoseconds in decimal. */

export type Value = string | number | boolean | null | Value[] | { [key: string]: Value };
export type Attributes = Record<string, Value>;

/** Who emitted a record. Records of one scope share one object. */
export interface Origin {
  resource: Attributes;
  scope: { name: string; version: string; attributes: Attributes };
}

export const SPAN_KINDS = ['unspecified', 'internal', 'server', 'client', 'producer', 'consumer'] as const;
export const SPAN_STATUSES = ['unset', 'ok', 'error'] as const;
export type SpanKind = (typeof SPAN_KINDS)[number];

export interface SpanRecord {
  origin: Origin;
  traceId: string;
  spanId: string;
  parentSpanId: string | null;
  name: string;
  kind: SpanKind;
  startNano: string;
  endNano: string;
  status: (typeof SPAN_STATUSES)[number];
  statusMessage: string;
  attributes: Attributes;
  events: { name: string; timeNano: string; attributes: Attributes }[];
  links: { traceId: string; spanId: string; attributes: Attributes }[];
}

export interface LogRecord {
  origin: Origin;
  traceId: string | null;
  spanId: string | null;
  timeNano: string;
  severity: string;
  eventName: string;
  body: Value;
  attributes: Attributes;
}

export const METRIC_TYPES = ['gauge', 'sum', 'histogram', 'exponentialHistogram', 'summary'] as const;

export interface MetricSeries {
  origin: Origin;
  name: string;
  description: string;
  unit: string;
  type: (typeof METRIC_TYPES)[number];
  temporality: 'delta' | 'cumulative' | null;
  monotonic: boolean;
  attributes: Attributes;
}

export interface MetricPoint {
  startNano: string;
  timeNano: string;
  /** `{ value }` for a gauge or sum; otherwise OTLP's own fields, such as `count`, `sum` and `bucketCounts`. */
  values: Attributes;
}

/** One export request. */
export interface Batch {
  spans: SpanRecord[];
  logs: LogRecord[];
  metrics: { series: MetricSeries; point: MetricPoint }[];
}

/** Stamped by the collector's clock. */
export type Arrived<Record> = Record & { arrivedMs: number };

export interface TraceRecords {
  traceId: string;
  spans: Arrived<SpanRecord>[];
  logs: Arrived<LogRecord>[];
}

export function toMs(nano: string): number {
  // Dropping the last three digits first keeps microseconds exact.
  return Number(nano.slice(0, -3)) / 1000;
}

export function durationMs(span: SpanRecord): number {
  return Math.max(0, Number(BigInt(span.endNano) - BigInt(span.startNano)) / 1e6);
}

export function serviceOf(origin: Origin): string {
  return asText(origin.resource['service.name']) ?? 'unknown service';
}

export function asText(value: Value | undefined): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function asNumber(value: Value | undefined): number | undefined {
  const number = typeof value === 'string' && value !== '' ? Number(value) : value;
  return typeof number === 'number' && Number.isFinite(number) ? number : undefined;
}

export function asTexts(value: Value | undefined): string[] {
  return Array.isArray(value) ? value.filter((item) => typeof item === 'string') : [];
}

export function isObject(value: unknown): value is Attributes {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Plain assignment would take `__proto__` for the prototype. */
export function setField(fields: Attributes, key: string, value: Value): void {
  if (key !== '__proto__') fields[key] = value;
  else Object.defineProperty(fields, key, { value, enumerable: true, writable: true, configurable: true });
}

const MAX_MS = 2 ** 64 / 1e6;

/** Holds a sender's time within what OTLP itself can express, so that it can always be printed. */
export function clampMs(ms: number): number {
  return Math.min(Math.max(ms, 0), MAX_MS);
}
