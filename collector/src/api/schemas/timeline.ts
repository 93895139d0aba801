import { type Static, Type } from 'typebox';
import { Nullable, partial, Time } from './common.js';
import { ModelUsage } from './usage.js';

const stretch = {
  offsetMs: Type.Number({ description: "From the timeline's start, with clock skew corrected" }),
  durationMs: Type.Number({ description: 'While it is open, up to the end of the timeline' }),
  open: Type.Boolean(),
};

export const TimelineRow = Type.Object({
  id: Type.String({ description: 'Of a call or a root, the id that the conversation gives it' }),
  traceId: Type.String(),
  spanId: Type.String(),
  parentId: Nullable(Type.String({ description: 'An earlier row' })),
  depth: Type.Integer(),
  callId: Nullable(Type.String({ description: 'The call or root that it is or, failing that, lies in' })),
  kind: Type.Enum(['root', 'call', 'agent', 'model', 'tool', 'http', 'plumbing', 'other']),
  agent: Type.String({ description: 'Of a call, the callee' }),
  name: Type.String({ description: "Of the kind `agent`, the inner agent's" }),
  ...stretch,
  error: Nullable(Type.Object({ type: Type.String(), message: Type.String() })),
  usage: Nullable(ModelUsage),
  call: Nullable(
    Type.Object({
      caller: Nullable(Type.String()),
      firstChunkMs: Nullable(Type.Number({ description: "From the row's start" })),
      queueMs: Nullable(Type.Number({ description: "From the request's arrival to the start of work on it" })),
      server: Nullable(Type.Object(stretch)),
      execution: Nullable(Type.Object(stretch, { description: 'It may outlive the call' })),
    }),
  ),
});
export type TimelineRow = Static<typeof TimelineRow>;

export const TimeSpent = Type.Object(
  {
    agent: Type.String(),
    totalMs: Type.Number({ description: 'The sum of the other five' }),
    queueMs: Type.Number(),
    modelMs: Type.Number(),
    toolMs: Type.Number({ description: 'In tools and ordinary HTTP requests' }),
    waitingMs: Type.Number({ description: 'On other agents' }),
    ownMs: Type.Number(),
  },
  { description: 'Summed over the calls and roots that the agent served. Within each, a moment counts once' },
);
export type TimeSpent = Static<typeof TimeSpent>;

export const Timeline = Type.Object({
  startedAt: Time,
  durationMs: Type.Number(),
  rows: Type.Array(TimelineRow, { description: 'Depth first, with siblings by start' }),
  agents: Type.Array(TimeSpent),
  partial,
});
export type Timeline = Static<typeof Timeline>;
