import type { Finding } from '../../../collector/src/api/schemas/findings';

export type { Agent, Health, Instance, Pair, Series, Stats } from '../../../collector/src/api/schemas/agents';
export type {
  Alert,
  Channel,
  Delivery,
  Matcher,
  NewSilence,
  Preview,
  Rule,
  Silence,
} from '../../../collector/src/api/schemas/alerts';
export type { CardVersion } from '../../../collector/src/api/schemas/cards';
export type { Page, Problem } from '../../../collector/src/api/schemas/common';
export type {
  Call,
  Conversation,
  ConversationStatus,
  ConversationSummary,
  Part,
  Plan,
  RawCall,
  Root,
  Step,
  Task,
  TaskState,
} from '../../../collector/src/api/schemas/conversations';
export type { Diff, DiffCall, DiffRow } from '../../../collector/src/api/schemas/diff';
export type {
  Finding,
  FindingGroup,
  FindingKind,
  Mute,
  MuteTarget,
  Note,
  RingMember,
} from '../../../collector/src/api/schemas/findings';
export type { CsvList, ExportFormat } from '../../../collector/src/api/schemas/formats';
export type { RuleSpec, Severity } from '../../../collector/src/api/schemas/rules';
export type { Session } from '../../../collector/src/api/schemas/session';
export type { ImportReport, Provenance } from '../../../collector/src/api/schemas/sharing';
export type { Change, Status } from '../../../collector/src/api/schemas/status';
export type { Timeline, TimelineRow, TimeSpent } from '../../../collector/src/api/schemas/timeline';
export type { Log, Span, Trace, TraceSummary } from '../../../collector/src/api/schemas/traces';

export type Evidence = Finding['evidence'][number];

export interface DemoFault {
  id: string;
  title: string;
  description: string;
}

export type { TracePage } from '../../../collector/src/api/schemas/traces';
