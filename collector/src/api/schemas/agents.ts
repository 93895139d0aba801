import { type Static, Type } from 'typebox';
import { Counts, Nullable, Time } from './common.js';
import { ByModel, Usage } from './usage.js';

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
  version: Nullable(Type.String({ description: 'Its `service.version`' })),
  sdkVersion: Nullable(Type.String()),
  startedAt: Time,
  lastHeardAt: Time,
  uptimeMs: Type.Number(),
  dropped: Type.Number({ description: 'Records that its SDK could not deliver' }),
  clockOffsetMs: Nullable(
    Type.Number({ description: "How far its clock is ahead of the collector's, less the delay of its heartbeats" }),
  ),
  reportedUntil: Type.String({
    format: 'date-time',
    description: "By the collector's clock, all that it did before this has arrived",
  }),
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

export const Coverage = Type.Object(
  {
    source: Type.Enum(['opentelemetry', 'proxy']),
    note: Type.String({ description: 'What the SDK would add' }),
  },
  { description: 'Of an agent that reports without the SDK' },
);
export type Coverage = Static<typeof Coverage>;

export const Agent = Type.Object({
  name: Type.String(),
  health: Health,
  healthReason: Type.String(),
  lastSeenAt: Time,
  coverage: Type.Optional(Coverage),
  doing: Doing,
  instances: Type.Array(Instance, { description: 'Those that are running, then the latest 10 that are not' }),
  openFindings: Type.Integer({ description: 'That blame it, and are not muted' }),
  deadlocks: Type.Integer({ description: 'Confirmed in the range, with it in the ring' }),
  served: Stats,
  made: Stats,
  usage: Usage,
  usageByModel: ByModel,
});
export type Agent = Static<typeof Agent>;

export const Pair = Type.Object({
  caller: Nullable(Type.String()),
  callee: Type.String(),
  lastSeenAt: Time,
  stats: Stats,
  usage: Type.Object(Usage.properties, { description: "The callee's own, in serving this caller" }),
});
export type Pair = Static<typeof Pair>;

export const Series = Type.Object({
  stepMs: Type.Integer(),
  total: Stats,
  usage: Usage,
  usageByModel: ByModel,
  deadlocks: Type.Integer({
    description: 'Confirmed in the range; with a caller or callee, those with it in the ring',
  }),
  points: Type.Array(Type.Object({ at: Time, stats: Stats, usage: Usage, deadlocks: Type.Integer() }), {
    description: 'One a step, empty steps included',
  }),
});
export type Series = Static<typeof Series>;

export const ErrorGroup = Type.Object(
  {
    type: Type.String({ description: 'As in `errorsByType`' }),
    message: Type.String({ description: "The start of the latest one's; empty when none was recorded" }),
    count: Type.Integer(),
    callers: Type.Array(Nullable(Type.String())),
    firstAt: Time,
    lastAt: Time,
    example: Type.Object(
      { traceId: Type.String(), callId: Type.String(), conversationId: Nullable(Type.String()) },
      { description: 'The latest' },
    ),
  },
  { description: 'Failed calls of one type, whose messages differ only in their numbers and ids' },
);
export type ErrorGroup = Static<typeof ErrorGroup>;

export const AgentErrors = Type.Object({
  items: Type.Array(ErrorGroup, { description: 'The 100 most frequent, in that order' }),
  total: Type.Integer({ description: 'The failed calls that were read, in any group' }),
  cutShort: Type.Boolean({ description: 'The range has more failed calls than the latest 10,000, which were read' }),
});
export type AgentErrors = Static<typeof AgentErrors>;

export const AgentHistory = Type.Object({
  marks: Type.Array(
    Type.Object({
      kind: Type.Enum(['start', 'restart', 'crash', 'card'], {
        description: 'A `restart` is a start that takes the place of an instance that ended',
      }),
      at: Time,
      summary: Type.String(),
    }),
    { description: 'The latest 500 in the range, oldest first' },
  ),
  versions: Type.Array(
    Type.Object({
      version: Type.String(),
      source: Type.Enum(['card', 'resource'], { description: "The card's `version`, or `service.version`" }),
      firstSeenAt: Time,
      lastSeenAt: Time,
      current: Type.Boolean(),
    }),
    { description: 'Its releases, whatever the range, newest first' },
  ),
});
export type AgentHistory = Static<typeof AgentHistory>;
