import { type Static, Type } from 'typebox';
import { Attributes, durationQuery, Nullable, Page, pageQuery, rangeQuery, Time } from './common.js';

export const TraceQuery = Type.Object({
  service: Type.Optional(Type.String()),
  errors: Type.Optional(Type.Boolean({ description: 'Only traces with (true) or without (false) a failed span' })),
  attribute: Type.Optional(
    Type.String({ maxLength: 1000, description: '`key` or `key=value`, of any of its spans or their resources' }),
  ),
  ...durationQuery,
  ...rangeQuery,
  ...pageQuery,
});
export type TraceQuery = Static<typeof TraceQuery>;

export const TraceSummary = Type.Object({
  id: Type.String(),
  name: Type.String({ description: "The root span's" }),
  services: Type.Array(Type.String()),
  startedAt: Time,
  durationMs: Type.Number(),
  spanCount: Type.Integer(),
  errorCount: Type.Integer(),
  judging: Type.Boolean({ description: 'Whether a verdict on it waits for time to pass or for late telemetry' }),
  conversationId: Nullable(Type.String()),
});
export type TraceSummary = Static<typeof TraceSummary>;

export const TracePage = Type.Object({
  ...Page(TraceSummary).properties,
  cutShort: Type.Boolean({
    description: 'The scan reached its limit before the page was full; `next` goes on with it',
  }),
  scannedTo: Nullable(Type.String({ format: 'date-time', description: 'When cut short, how far back it had come' })),
});
export type TracePage = Static<typeof TracePage>;

export const Span = Type.Object({
  spanId: Type.String(),
  parentSpanId: Nullable(Type.String()),
  name: Type.String(),
  kind: Type.Enum(['unspecified', 'internal', 'server', 'client', 'producer', 'consumer']),
  service: Type.String(),
  scope: Type.String(),
  startedAt: Time,
  startTimeUnixNano: Type.String(),
  endTimeUnixNano: Type.String(),
  durationMs: Type.Number(),
  status: Type.Enum(['unset', 'ok', 'error']),
  statusMessage: Type.String(),
  attributes: Attributes,
  resource: Attributes,
  events: Type.Array(Type.Object({ name: Type.String(), at: Time, attributes: Attributes })),
  links: Type.Array(Type.Object({ traceId: Type.String(), spanId: Type.String(), attributes: Attributes })),
});
export type Span = Static<typeof Span>;

export const Log = Type.Object({
  at: Time,
  service: Type.String(),
  traceId: Nullable(Type.String()),
  spanId: Nullable(Type.String()),
  severity: Type.String(),
  eventName: Type.String(),
  body: Type.Unknown(),
  attributes: Attributes,
});
export type Log = Static<typeof Log>;

export const Trace = Type.Object({
  id: Type.String(),
  conversationId: Nullable(Type.String()),
  spans: Type.Array(Span),
  logs: Type.Array(Log),
});
export type Trace = Static<typeof Trace>;

export const Metric = Type.Object({
  name: Type.String(),
  description: Type.String(),
  unit: Type.String(),
  type: Type.Enum(['gauge', 'sum', 'histogram', 'exponentialHistogram', 'summary']),
  temporality: Nullable(Type.Enum(['delta', 'cumulative'])),
  monotonic: Type.Boolean(),
  service: Type.String(),
  resource: Attributes,
  attributes: Attributes,
  points: Type.Array(Type.Object({ at: Time, since: Time, values: Attributes }), {
    description:
      "The latest 1,000 in the range. `values` is `{ value }`, or OTLP's own fields such as `count` and `sum`",
  }),
});
export type Metric = Static<typeof Metric>;
