import { type Static, Type } from 'typebox';
import { Nullable } from './common.js';
import { CallError, ConversationSummary, TaskState } from './conversations.js';
import { Finding, FindingKind } from './findings.js';

export const Change = Type.Enum(['missing', 'added', 'order', 'request', 'state', 'error', 'reply', 'time', 'tokens'], {
  description:
    '`missing` is only in A, and `added` only in B. Texts that differ in their ids and timestamps alone are the same. ' +
    '`time` is a difference of at least a half and 250 ms',
});
export type Change = Static<typeof Change>;

export const DiffCall = Type.Object({
  id: Type.String({ description: 'Of the call or root in its conversation' }),
  caller: Nullable(Type.String()),
  callee: Type.String(),
  method: Type.String({ description: 'Of a root, its name' }),
  count: Type.Integer({ description: 'The polls or pushes about one task are one row, which shows the last' }),
  open: Type.Boolean(),
  state: Nullable(TaskState),
  states: Type.Array(TaskState, { description: 'Those that its task went through in this turn' }),
  error: Nullable(CallError),
  outcome: Type.String({ description: 'How it stands, in a word or two: `completed`, `HTTP 429`, `lost`' }),
  failed: Type.Boolean(),
  request: Type.String({ description: 'What was said, as text' }),
  reply: Type.String({ description: 'The messages and artifacts that came back, as text, without progress messages' }),
  durationMs: Nullable(Type.Number({ description: 'Null while open' })),
  tokens: Nullable(Type.Integer({ description: "The callee's own" })),
});
export type DiffCall = Static<typeof DiffCall>;

export const DiffRow = Type.Object({
  depth: Type.Integer(),
  a: Nullable(DiffCall),
  b: Nullable(DiffCall),
  changes: Type.Array(Change),
});
export type DiffRow = Static<typeof DiffRow>;

const Parting = Type.Object({ row: Type.Integer({ description: 'An index into `rows`' }), change: Change });
export type Parting = Static<typeof Parting>;

export const Diff = Type.Object({
  a: ConversationSummary,
  b: ConversationSummary,
  same: Type.Boolean({ description: 'Nothing differs, other than time and tokens' }),
  firstDifference: Nullable(
    Type.Object(Parting.properties, {
      description: 'In causal order, so a failed call comes before the caller that it failed. Never time or tokens',
    }),
  ),
  firstOutcomeDifference: Nullable(
    Type.Object(Parting.properties, { description: 'The same, leaving out text, which a model seldom repeats' }),
  ),
  rows: Type.Array(DiffRow, {
    description: 'Depth first. Card fetches, and polls of a task whose send is there, are left out unless they failed',
  }),
  findings: Type.Array(
    Type.Object({ kind: FindingKind, agent: Nullable(Type.String()), a: Nullable(Finding), b: Nullable(Finding) }),
    { description: 'Paired by kind and agent. Muted ones are left out' },
  ),
});
export type Diff = Static<typeof Diff>;
