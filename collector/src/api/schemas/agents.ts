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

export const Instance = Type.Object({
  id: Type.String(),
  state: Type.Enum(['running', 'stopped', 'crashed', 'lost']),
  exitDetail: Nullable(Type.String({ description: 'Such as `SIGKILL`' })),
  host: Nullable(Type.String()),
  pid: Nullable(Type.Number()),
  sdkVersion: Nullable(Type.String()),
  startedAt: Time,
  lastHeardAt: Time,
  uptimeMs: Type.Number(),
  dropped: Type.Number({ description: 'Records that its SDK could not deliver' }),
});
export type Instance = Static<typeof Instance>;

export const Doing = Type.Object({
  state: Type.Enum(['idle', 'working', 'waiting', 'unknown'], {
    description: '`waiting` when all that it has in hand waits on other agents; `unknown` with no running instance',
  }),
  running: Type.Integer({ description: 'Executions and requests in hand' }),
  queued: Type.Integer(),
  waitingOn: Type.Array(
    Type.Object({ agent: Type.String(), count: Type.Integer(), since: Time, traceId: Type.String() }),
    {
      description: 'By callee, with the oldest wait on each',
    },
  ),
});
export type Doing = Static<typeof Doing>;

export const Agent = Type.Object({
  name: Type.String(),
  health: Health,
  healthReason: Type.String(),
  lastSeenAt: Time,
  doing: Doing,
  instances: Type.Array(Instance, { description: 'Those that are running, then the latest 10 that are not' }),
  openFindings: Type.Integer({ description: 'That blame it, and are not muted' }),
  deadlocks: Type.Integer({ description: 'Confirmed in the range, with it in the ring' }),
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
  deadlocks: Type.Integer({
    description: 'Confirmed in the range; with a caller or callee, those with it in the ring',
  }),
  points: Type.Array(Type.Object({ at: Time, stats: Stats, deadlocks: Type.Integer() }), {
    description: 'One a step, empty steps included',
  }),
});
export type Series = Static<typeof Series>;
