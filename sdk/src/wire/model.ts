/** One model for what every A2A dialect says. */

export const TASK_STATES = [
  // In the order of the protocol's enum numbers.
  'unknown',
  'submitted',
  'working',
  'completed',
  'failed',
  'canceled',
  'input-required',
  'rejected',
  'auth-required',
] as const;

export type TaskState = (typeof TASK_STATES)[number];

export function isTerminal(state: TaskState | null | undefined): boolean {
  return state === 'completed' || isFailure(state) || state === 'canceled';
}

export function isFailure(state: TaskState | null | undefined): boolean {
  return state === 'failed' || state === 'rejected';
}

export function isInterrupted(state: TaskState | null | undefined): boolean {
  return state === 'input-required' || state === 'auth-required';
}

export function isSettled(state: TaskState | null | undefined): boolean {
  return isTerminal(state) || isInterrupted(state);
}

/** The 1.0 operation names, plus the two exchanges that have none, plus `Unknown` for a method A2A does not define. */
export type Method =
  | 'SendMessage'
  | 'SendStreamingMessage'
  | 'GetTask'
  | 'ListTasks'
  | 'CancelTask'
  | 'SubscribeToTask'
  | 'CreateTaskPushNotificationConfig'
  | 'GetTaskPushNotificationConfig'
  | 'ListTaskPushNotificationConfigs'
  | 'DeleteTaskPushNotificationConfig'
  | 'GetExtendedAgentCard'
  | 'GetAgentCard'
  | 'PushNotification'
  | 'Unknown';

export function isSend(method: string): boolean {
  return method === 'SendMessage' || method === 'SendStreamingMessage';
}

export function isStreaming(method: unknown): boolean {
  return method === 'SendStreamingMessage' || method === 'SubscribeToTask';
}

export function isCardFetch(method: string): boolean {
  return method === 'GetAgentCard' || method === 'GetExtendedAgentCard';
}

/** 0.2 shares the 0.3 dialect. */
export type Dialect = '0.1' | '0.3' | '1.0';

/** `CUSTOM` is a hand-off recorded with `traceCall`. */
export type Binding = 'JSONRPC' | 'HTTP+JSON' | 'GRPC' | 'CUSTOM';

/** Why a part holds less than was sent: it was over the size limit, or content capture was off. */
export type Omission = 'cut' | 'hidden';

export type Part =
  | { kind: 'text'; text: string; omitted?: Omission }
  | { kind: 'data'; data: unknown; omitted?: Omission }
  | { kind: 'file'; name?: string; mediaType?: string; sizeBytes?: number; url?: string };

export interface Message {
  messageId?: string;
  role: 'user' | 'agent';
  parts: Part[];
  taskId?: string;
  contextId?: string;
  referenceTaskIds: string[];
}

export interface Artifact {
  artifactId: string;
  name?: string;
  parts: Part[];
}

export interface TaskStatus {
  state: TaskState;
  message?: Message;
  timestamp?: string;
}

/** A reply's result, one event of a stream, or the body of a push. */
export type Item =
  | { kind: 'message'; message: Message }
  | { kind: 'task'; taskId: string; contextId?: string; status: TaskStatus; artifacts: Artifact[]; history: Message[] }
  | { kind: 'status'; taskId: string; contextId?: string; status: TaskStatus; final: boolean }
  | { kind: 'artifact'; taskId: string; contextId?: string; artifact: Artifact; append: boolean; lastChunk: boolean };

/** A failure below the task. */
export interface CallError {
  layer: 'connection' | 'http' | 'rpc';
  /** The A2A reason; failing that the protocol code or HTTP status as text; failing that the exception's code or name. */
  type: string;
  message: string;
  /** The JSON-RPC code, where there is one. */
  code?: number;
}
