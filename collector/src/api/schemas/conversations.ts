import { type Static, Type } from 'typebox';
import { TASK_STATES } from '#sdk/wire/model';
import { Coverage } from './agents.js';
import { durationQuery, Nullable, pageQuery, partial, rangeQuery, Time } from './common.js';
import { Finding, FindingKind, Note } from './findings.js';
import { KINDS } from './kinds.js';
import { ByModel, Usage } from './usage.js';

export const TaskState = Type.Enum(TASK_STATES);
export type TaskState = Static<typeof TaskState>;

export const ConversationStatus = Type.Enum(['active', 'waiting', 'completed', 'canceled', 'failed']);
export type ConversationStatus = Static<typeof ConversationStatus>;

export const ConversationQuery = Type.Object({
  q: Type.Optional(Type.String({ maxLength: 1000, description: 'Words, ids and "quoted phrases"; all must occur' })),
  agent: Type.Optional(Type.String()),
  caller: Type.Optional(Type.String({ description: 'With `callee`, both must be of one call' })),
  callee: Type.Optional(Type.String()),
  status: Type.Optional(ConversationStatus),
  errors: Type.Optional(Type.Boolean({ description: 'Only conversations with (true) or without (false) errors' })),
  finding: Type.Optional(Type.Enum(KINDS, { description: 'Only conversations with a finding of this kind' })),
  pinned: Type.Optional(Type.Boolean({ description: 'Only conversations that are (true) or are not (false) pinned' })),
  ...durationQuery,
  ...rangeQuery,
  ...pageQuery,
});
export type ConversationQuery = Static<typeof ConversationQuery>;

const overview = {
  id: Type.String(),
  status: ConversationStatus,
  agents: Type.Array(Type.String(), { description: 'In the order in which they took part' }),
  title: Type.String({ description: 'The start of the opening message; empty when none was recorded' }),
  startedAt: Time,
  durationMs: Type.Number({ description: 'From the start to the latest activity' }),
  callCount: Type.Integer(),
  errorCount: Type.Integer({ description: 'Its failed calls and roots' }),
  usage: Usage,
  findingKinds: Type.Array(FindingKind, { description: 'Of its open and resolved findings that are not muted' }),
};

export const Snippet = Type.Array(Type.Object({ text: Type.String(), match: Type.Boolean() }), {
  description: 'A short passage, in pieces that either matched or did not',
});
export type Snippet = Static<typeof Snippet>;

export const ConversationSummary = Type.Object({ ...overview, snippet: Type.Optional(Snippet) });
export type ConversationSummary = Static<typeof ConversationSummary>;

const omitted = Type.Optional(
  Type.Enum(['cut', 'hidden'], { description: 'Past the size limit, or content capture was off' }),
);

export const Part = Type.Union([
  Type.Object({ kind: Type.Literal('text'), text: Type.String(), omitted }),
  Type.Object({ kind: Type.Literal('data'), data: Type.Unknown(), omitted }),
  Type.Object({
    kind: Type.Literal('file'),
    name: Type.Optional(Type.String()),
    mediaType: Type.Optional(Type.String()),
    sizeBytes: Type.Optional(Type.Number()),
    url: Type.Optional(Type.String()),
  }),
]);
export type Part = Static<typeof Part>;

export const CallError = Type.Object({
  layer: Type.Enum(['connection', 'http', 'rpc']),
  type: Type.String(),
  message: Type.String(),
});

export const Call = Type.Object({
  id: Type.String(),
  traceId: Type.String(),
  parentId: Nullable(Type.String({ description: 'The call or root that was being served when this call was made' })),
  caller: Nullable(Type.String()),
  innerCallerId: Nullable(Type.String({ description: 'The inner agent of the caller that made it' })),
  callee: Type.String(),
  method: Type.String(),
  open: Type.Boolean(),
  lost: Type.Boolean({ description: 'The process that reported it ended while it was open' }),
  state: Nullable(TaskState),
  error: Nullable(CallError),
  exception: Nullable(
    Type.Object(
      { type: Type.String(), message: Type.String(), stack: Type.String() },
      { description: "What the callee's executor threw" },
    ),
  ),
  startedAt: Time,
  durationMs: Nullable(Type.Number({ description: 'Null while open' })),
  firstChunkMs: Nullable(Type.Number()),
  chunkCount: Type.Integer(),
  taskId: Nullable(Type.String()),
  contextId: Nullable(Type.String()),
  messageId: Nullable(Type.String()),
  protocolVersion: Nullable(Type.String()),
  binding: Nullable(Type.String()),
  url: Nullable(Type.String()),
  httpStatus: Nullable(Type.Integer()),
  seenBy: Type.Array(Type.Enum(['client', 'proxy', 'server']), { description: 'A gateway counts as a proxy' }),
  inferred: Type.Boolean({ description: 'Trace context was lost, and the two sides were matched by their ids' }),
  waiting: Type.Boolean({
    description: 'Whether the caller is waiting on it now: it is open, or its task is being polled',
  }),
  work: Type.Array(Type.Object({ target: Type.String(), startedAt: Time }), {
    description: 'The requests, model calls and tools that the callee has open for it',
  }),
  usage: Nullable(
    Type.Object(Usage.properties, { description: "The callee's own, without that of the calls it made" }),
  ),
  planStep: Nullable(Type.String()),
  notes: Type.Array(Note),
  retryOf: Nullable(Type.String({ description: 'The first call that sent this message' })),
});
export type Call = Static<typeof Call>;

export const Root = Type.Object(
  {
    id: Type.String(),
    traceId: Type.String(),
    agent: Type.String(),
    name: Type.String({ description: 'Such as `POST /prompt`' }),
    open: Type.Boolean(),
    httpStatus: Nullable(Type.Integer()),
    startedAt: Time,
    durationMs: Nullable(Type.Number()),
    usage: Nullable(Usage),
  },
  { description: 'An ordinary HTTP request that went on to make A2A calls, or whose route is captured' },
);
export type Root = Static<typeof Root>;

export const Task = Type.Object({
  id: Type.String(),
  agent: Type.String(),
  contextId: Nullable(Type.String()),
  state: TaskState,
  states: Type.Array(Type.Object({ state: TaskState, at: Time })),
  callIds: Type.Array(Type.String()),
});
export type Task = Static<typeof Task>;

export const Step = Type.Object(
  {
    id: Type.String(),
    kind: Type.Enum(['request', 'state', 'message', 'artifact', 'reply'], {
      description:
        '`request` and `reply` open and close a call or root. The others are news from the callee: a new task state, ' +
        'a message, or an artifact rebuilt from its chunks. Each shows once, however many polls and pushes repeat it',
    }),
    callId: Type.String({ description: 'A call or a root' }),
    at: Time,
    from: Nullable(Type.String({ description: 'Null is a person or an unknown caller' })),
    to: Nullable(Type.String()),
    state: Nullable(TaskState),
    name: Nullable(Type.String({ description: "An artifact's name" })),
    parts: Type.Array(Part, { description: 'Of a `request` or `reply`, only where that is itself a message' }),
  },
  { description: 'One moment of a conversation' },
);
export type Step = Static<typeof Step>;

export const Plan = Type.Object({
  id: Type.String(),
  agent: Type.String(),
  name: Nullable(Type.String()),
  steps: Type.Array(
    Type.Object({
      id: Type.String(),
      dependsOn: Type.Array(Type.String()),
      blocked: Type.Boolean({ description: 'It can never start: it is on or behind a ring or a missing step' }),
      callIds: Type.Array(Type.String()),
    }),
  ),
});
export type Plan = Static<typeof Plan>;

export const InnerAgent = Type.Object(
  {
    id: Type.String(),
    name: Type.String(),
    host: Type.String({ description: 'The agent that it is part of' }),
    usage: Type.Object(Usage.properties, { description: "Its share of its host's" }),
    runs: Type.Array(
      Type.Object({
        id: Type.String({ description: 'Also its row in the timeline' }),
        callId: Nullable(Type.String({ description: 'The call or root that its host was serving' })),
        startedBy: Nullable(Type.String({ description: 'Another inner agent; null is the host itself' })),
        startedAt: Time,
        offsetMs: Type.Number({ description: "From the conversation's start" }),
        durationMs: Nullable(Type.Number({ description: 'Null until it has ended' })),
        stepsBeforeStart: Type.Integer({ description: "How many of the conversation's steps came before it began" }),
        stepsBeforeEnd: Nullable(Type.Integer()),
        open: Type.Boolean(),
        error: Nullable(Type.Object({ type: Type.String(), message: Type.String() })),
        usage: Type.Object(Usage.properties, { description: 'Without that of the runs that it started' }),
      }),
    ),
  },
  { description: "An agent inside a process, such as a crew's member. Its runs are not calls" },
);
export type InnerAgent = Static<typeof InnerAgent>;

export const Conversation = Type.Object({
  ...overview,
  partial,
  usageByAgent: Type.Array(Type.Object({ agent: Type.String(), ...Usage.properties }), {
    description: 'The most tokens first',
  }),
  usageByModel: ByModel,
  traceIds: Type.Array(Type.String()),
  replayOf: Nullable(
    Type.String({ description: 'The conversation that `a2ascope replay` sent again to make this one' }),
  ),
  roots: Type.Array(Root),
  calls: Type.Array(Call),
  innerAgents: Type.Array(InnerAgent),
  coverage: Type.Array(Type.Object({ agent: Type.String(), ...Coverage.properties }), {
    description: 'Its agents that report without the SDK',
  }),
  tasks: Type.Array(Task),
  plans: Type.Array(Plan),
  steps: Type.Array(Step, { description: 'In causal order, with clock skew corrected' }),
  findings: Type.Array(Finding),
});
export type Conversation = Static<typeof Conversation>;

const Payload = Type.Object({
  headers: Type.Record(Type.String(), Type.String()),
  body: Nullable(Type.String()),
  sizeBytes: Nullable(Type.Number()),
});

export const RawCall = Type.Object({
  views: Type.Array(
    Type.Object({
      side: Type.Enum(['client', 'proxy', 'server', 'execution']),
      agent: Type.String(),
      traceId: Type.String(),
      spanId: Type.String(),
      httpMethod: Nullable(Type.String()),
      url: Nullable(Type.String()),
      httpStatus: Nullable(Type.Integer()),
      request: Payload,
      response: Payload,
      chunks: Type.Array(Type.Object({ index: Type.Integer(), offsetMs: Type.Number(), body: Type.String() })),
      droppedChunks: Type.Integer(),
    }),
  ),
});
export type RawCall = Static<typeof RawCall>;
