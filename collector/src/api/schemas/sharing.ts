/** The export file, and the replies about exports, imports and replays. docs/sharing.md describes the file. */

import { type Static, Type } from 'typebox';
import { CardVersion } from './cards.js';
import { Nullable, Time } from './common.js';
import { ConversationStatus } from './conversations.js';
import { Intervention } from './findings.js';
import { EXPORT_FORMATS, FILE_FORMAT, FILE_VERSION } from './formats.js';

const TraceId = Type.String({ pattern: '^[0-9a-f]{32}$' });
const CallId = Type.String({ pattern: '^[0-9a-f]{32}-[0-9a-f]{16}$' });
const Name = Nullable(Type.String());

export const AgentCard = Type.Object({ agent: Type.String(), ...CardVersion.properties });
export type AgentCard = Static<typeof AgentCard>;

export const ExportedFinding = Type.Object({
  id: Type.String({ minLength: 1 }),
  kind: Type.String(),
  note: Type.Boolean(),
  status: Type.Enum(['open', 'resolved', 'withdrawn']),
  confidence: Type.Enum(['confirmed', 'suspected']),
  causeId: Nullable(Type.String()),
  agent: Name,
  summary: Type.String(),
  fix: Type.String(),
  signature: Type.String({ description: 'The same for repeats of one fault' }),
  raisedAt: Time,
  endedAt: Nullable(Time),
  evidence: Type.Array(Type.Object({ callId: CallId, caller: Name, callee: Name })),
  ring: Nullable(
    Type.Array(
      Type.Object({
        agent: Type.String(),
        taskId: Nullable(Type.String()),
        callId: CallId,
        conversationId: Nullable(TraceId),
        waitsBy: Type.Enum(['call', 'poll', 'queue']),
        waitingSince: Time,
      }),
    ),
  ),
  intervention: Nullable(Intervention),
});
export type ExportedFinding = Static<typeof ExportedFinding>;

export const Telemetry = Type.Object(
  { resourceSpans: Type.Array(Type.Unknown()), resourceLogs: Type.Array(Type.Unknown()) },
  { description: 'OTLP JSON. Unfinished spans are in the log records' },
);
export type Telemetry = Static<typeof Telemetry>;

export const ConversationFile = Type.Object({
  format: Type.Literal(FILE_FORMAT),
  version: Type.Literal(FILE_VERSION),
  id: TraceId,
  exportedAt: Time,
  content: Type.Boolean({ description: 'False when what was said has been left out' }),
  findings: Type.Array(ExportedFinding),
  cards: Type.Array(AgentCard),
  names: Type.Array(
    Type.Object({
      alias: Type.String(),
      name: Type.String(),
      instanceId: Nullable(Type.String()),
      cardName: Name,
      sinceMs: Type.Number(),
    }),
    { description: 'Which agent each address, card name and instance was known to be' },
  ),
  lostSpanIds: Type.Array(CallId),
  awaitedCallIds: Type.Array(CallId),
  telemetry: Telemetry,
});
export type ConversationFile = Static<typeof ConversationFile>;

export const ExportQuery = Type.Object({
  format: Type.Optional(Type.Enum(EXPORT_FORMATS, { default: 'a2ascope' })),
  content: Type.Optional(Type.Boolean({ default: true, description: 'False leaves out all that was said' })),
});
export type ExportQuery = Static<typeof ExportQuery>;

export const ImportReport = Type.Object({
  format: Type.Enum(['a2ascope', 'otlp-json', 'otlp-protobuf', 'jaeger', 'har']),
  spans: Type.Integer({ description: 'In the file' }),
  logs: Type.Integer(),
  metricPoints: Type.Integer(),
  newSpans: Type.Integer({ description: 'That the collector did not have' }),
  changed: Type.Boolean({ description: 'Whether any trace gained something' }),
  liveRecords: Type.Integer({ description: 'Left out, since their traces were received live' }),
  conversationIds: Type.Array(Type.String(), { description: 'Those of the first 1,000 traces' }),
  cutShort: Type.Boolean({ description: 'The file has more traces than that' }),
  problemCount: Type.Integer(),
  problems: Type.Array(Type.String(), { description: 'The first 20 parts that could not be read: where, and why' }),
});
export type ImportReport = Static<typeof ImportReport>;

export const Provenance = Type.Object({
  imported: Nullable(
    Type.Object({
      at: Time,
      exportedAt: Nullable(Type.String({ format: 'date-time', description: 'Null for plain telemetry' })),
      content: Type.Boolean(),
    }),
  ),
  replays: Type.Array(Type.Object({ id: Type.String(), status: ConversationStatus, startedAt: Time }), {
    description: 'The latest 50 conversations that replay this one',
  }),
});
export type Provenance = Static<typeof Provenance>;
