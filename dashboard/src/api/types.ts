export type { Agent, Health, Pair, Series, Stats } from '../../../collector/src/api/schemas/agents';
export type { Page, Problem } from '../../../collector/src/api/schemas/common';
export type {
  Call,
  Conversation,
  ConversationStatus,
  ConversationSummary,
  Part,
  RawCall,
  Root,
  Step,
  Task,
  TaskState,
} from '../../../collector/src/api/schemas/conversations';
export type { Change, Status } from '../../../collector/src/api/schemas/status';
export type { Log, Span, Trace, TraceSummary } from '../../../collector/src/api/schemas/traces';
