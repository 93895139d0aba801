import { type Static, Type } from 'typebox';
import { Counts, Nullable, Time } from './common.js';

export const Health = Type.Enum(['healthy', 'degraded', 'failing', 'down', 'unknown']);
export type Health = Static<typeof Health>;

const percentile = Nullable(Type.Number({ description: 'Of the sends that have ended, to three significant digits' }));

export const Stats = Type.Object({
  calls: Type.Integer(),
  messages: Type.Integer({ description: 'Distinct messages and artifacts, in both directions' }),
  errors: Type.Integer({ description: 'Calls that failed, at any layer or by their task failing' }),
  errorsByType: Counts,
  taskOutcomes: Counts,
  p50Ms: percentile,
  p95Ms: percentile,
  p99Ms: percentile,
});
export type Stats = Static<typeof Stats>;

export const Agent = Type.Object({
  name: Type.String(),
  health: Health,
  healthReason: Type.String(),
  lastSeenAt: Time,
  served: Stats,
  made: Stats,
});
export type Agent = Static<typeof Agent>;

export const Pair = Type.Object({
  caller: Nullable(Type.String()),
  callee: Type.String(),
  lastSeenAt: Time,
  stats: Stats,
});
export type Pair = Static<typeof Pair>;

export const Series = Type.Object({
  stepMs: Type.Integer(),
  total: Stats,
  points: Type.Array(Type.Object({ at: Time, stats: Stats }), { description: 'One a step, empty steps included' }),
});
export type Series = Static<typeof Series>;
