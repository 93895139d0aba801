import { type Static, Type } from 'typebox';
import { Nullable, pageQuery, rangeQuery, Time } from './common.js';
import { KINDS } from './kinds.js';
import { RemovalReason } from './retention.js';

export const FindingKind = Type.Enum(KINDS);
export type FindingKind = Static<typeof FindingKind>;

const FindingStatus = Type.Enum(['open', 'resolved', 'withdrawn']);

export const RingMember = Type.Object(
  {
    agent: Type.String(),
    taskId: Nullable(Type.String()),
    callId: Type.String({ description: 'The send that started this execution' }),
    conversationId: Nullable(Type.String()),
    waitsBy: Type.Enum(['call', 'poll', 'queue'], {
      description: '`queue`: it has not started, and the next member holds the worker',
    }),
    waitingSince: Time,
    waitedMs: Type.Number({ description: 'Until now, or until the deadlock ended' }),
  },
  { description: 'Waits on the next member; the last waits on the first' },
);
export type RingMember = Static<typeof RingMember>;

export const Intervention = Type.Object(
  { by: Type.Enum(['user', 'policy']), at: Time, agent: Type.String(), callId: Type.String() },
  { description: "That the deadlock was broken by aborting this call of this agent's" },
);
export type Intervention = Static<typeof Intervention>;

const finding = {
  id: Type.String(),
  kind: FindingKind,
  status: FindingStatus,
  confidence: Type.Enum(['confirmed', 'suspected']),
  causeId: Nullable(Type.String({ description: 'The finding of which this one is a consequence' })),
  agent: Nullable(Type.String({ description: 'Where the fault began; null for a caller that was not observed' })),
  summary: Type.String(),
  fix: Type.String(),
  raisedAt: Time,
  endedAt: Nullable(Time),
  muted: Type.Boolean(),
  evidence: Type.Array(
    Type.Object({
      callId: Type.String({ description: 'A call, a root or a plan' }),
      traceId: Type.String(),
      conversationId: Nullable(Type.String()),
      removed: Type.Optional(RemovalReason),
      caller: Nullable(Type.String()),
      callee: Nullable(Type.String()),
    }),
    { description: 'The first is where the fault showed. Within a conversation, its own calls; elsewhere, at most 20' },
  ),
  ring: Nullable(Type.Array(RingMember)),
  breakable: Type.Boolean({ description: 'An open deadlock with a member that opted into being aborted' }),
  intervention: Nullable(Intervention),
};

export const Finding = Type.Object(finding);
export type Finding = Static<typeof Finding>;

export const FindingGroup = Type.Object(
  {
    ...finding,
    imported: Type.Boolean({ description: 'It is history, and says nothing of any agent now' }),
    count: Type.Integer(),
    openCount: Type.Integer(),
    firstAt: Time,
    lastAt: Time,
    examples: Type.Array(Type.Object({ findingId: Type.String(), conversationId: Nullable(Type.String()), at: Time }), {
      description: 'The latest five',
    }),
  },
  { description: 'Every occurrence of one fault, with the fields of its latest open one or, failing that, its latest' },
);
export type FindingGroup = Static<typeof FindingGroup>;

export const FindingQuery = Type.Object({
  kind: Type.Optional(FindingKind),
  agent: Type.Optional(Type.String()),
  status: Type.Optional(Type.Enum(['open', 'resolved', 'withdrawn'], { description: 'By default, open and resolved' })),
  grouped: Type.Optional(Type.Boolean({ default: true, description: 'False makes each occurrence a row of its own' })),
  sameAs: Type.Optional(Type.String({ description: "Only the occurrences of this finding's fault" })),
  muted: Type.Optional(Type.Boolean({ description: 'Include muted findings' })),
  imported: Type.Optional(Type.Boolean({ description: 'Only imported (true) or live (false) findings' })),
  ...rangeQuery,
  ...pageQuery,
});
export type FindingQuery = Static<typeof FindingQuery>;

export const Note = Type.Object(
  { kind: FindingKind, summary: Type.String(), fix: Type.String() },
  { description: 'A hint or warning. It is no finding' },
);
export type Note = Static<typeof Note>;

export const MuteTarget = Type.Object({ kind: FindingKind, agent: Type.String({ minLength: 1, maxLength: 1000 }) });
export type MuteTarget = Static<typeof MuteTarget>;

export const Mute = Type.Object({
  ...MuteTarget.properties,
  source: Type.Enum(['api', 'configuration'], { description: 'Only what the API set can be removed through it' }),
});
export type Mute = Static<typeof Mute>;

export const Command = Type.Object(
  {
    id: Type.String(),
    kind: Type.Literal('abort'),
    spanId: Type.String({
      description: 'The client span to abort. If it was a poll and has ended, the next for its task',
    }),
    taskId: Nullable(Type.String()),
    message: Type.String({ description: 'Names the ring' }),
  },
  { description: 'Listed for as long as its deadlock is open. Carry out each id once' },
);
export type Command = Static<typeof Command>;
