/** The names in docs/telemetry.md: the contract between whatever emits and the collector. */

export const TELEMETRY_VERSION = 1;

export const Attr = {
  // Resource
  telemetryVersion: 'a2ascope.telemetry.version',
  sdkVersion: 'a2ascope.sdk.version',
  serviceName: 'service.name',
  instanceId: 'service.instance.id',

  // OpenTelemetry's conventions
  method: 'a2a.method.name',
  protocolVersion: 'a2a.protocol.version',
  tenant: 'a2a.tenant',
  messageId: 'a2a.message.id',
  referenceTaskIds: 'a2a.message.reference_task_ids',
  taskId: 'a2a.task.id',
  taskState: 'a2a.task.state',
  returnImmediately: 'a2a.operation.return_immediately',
  contextId: 'gen_ai.conversation.id',
  cardName: 'gen_ai.agent.name',
  cardDescription: 'gen_ai.agent.description',
  cardVersion: 'gen_ai.agent.version',
  errorType: 'error.type',
  serverAddress: 'server.address',
  serverPort: 'server.port',
  clientAddress: 'client.address',
  clientPort: 'client.port',
  url: 'url.full',
  httpMethod: 'http.request.method',
  httpStatus: 'http.response.status_code',
  sessionId: 'session.id',

  // What those lack
  kind: 'a2ascope.kind',
  agent: 'a2ascope.agent.name',
  agentSource: 'a2ascope.agent.name_source',
  entry: 'a2ascope.entry',
  execution: 'a2ascope.execution.span_id',
  binding: 'a2ascope.binding',
  wireMethod: 'a2ascope.wire_method',
  requestTaskId: 'a2ascope.request.task_id',
  requestHeaders: 'a2ascope.request.headers',
  requestBody: 'a2ascope.request.body',
  requestBytes: 'a2ascope.request.size',
  responseHeaders: 'a2ascope.response.headers',
  responseBody: 'a2ascope.response.body',
  responseBytes: 'a2ascope.response.size',
  lastState: 'a2ascope.task.state',
  errorLayer: 'a2ascope.error.layer',
  errorMessage: 'a2ascope.error.message',
  errorCode: 'a2ascope.error.code',
  closedBy: 'a2ascope.closed_by',
  blockedMs: 'a2ascope.blocked_ms',
  chunkCount: 'a2ascope.chunk.count',
  chunkIndex: 'a2ascope.chunk.index',
  chunkBody: 'a2ascope.chunk.body',
  within: 'a2ascope.within',
  innerAgent: 'a2ascope.inner_agent.name',
  proxy: 'a2ascope.proxy',
  proxyTarget: 'a2ascope.proxy.target',
  proxyEndpoints: 'a2ascope.proxy.endpoints',
  planSteps: 'a2ascope.plan.steps',
  planName: 'a2ascope.plan.name',
  planId: 'a2ascope.plan.span_id',
  planStep: 'a2ascope.plan.step',

  // Progress records
  sequence: 'a2ascope.sequence',
  spanName: 'a2ascope.span.name',
  spanKind: 'a2ascope.span.kind',
  spanParent: 'a2ascope.span.parent_id',
  spanStart: 'a2ascope.span.start_time',

  // Heartbeats
  open: 'a2ascope.open',
  served: 'a2ascope.served',
  hosted: 'a2ascope.hosted',
  startedAt: 'a2ascope.started_at',
  dropped: 'a2ascope.dropped',
  reportedUntil: 'a2ascope.reported_until',
  abortable: 'a2ascope.abortable',
  exit: 'a2ascope.exit',
  exitDetail: 'a2ascope.exit.detail',
} as const;

export const EventName = {
  chunk: 'a2ascope.chunk',
  progress: 'a2ascope.progress',
  heartbeat: 'a2ascope.heartbeat',
} as const;

export const MetricName = {
  clientDuration: 'a2a.client.operation.duration',
  serverDuration: 'a2a.server.operation.duration',
  clientActive: 'a2a.client.operation.active',
  serverActive: 'a2a.server.operation.active',
  errors: 'a2ascope.errors',
  messagesSent: 'a2ascope.messages.sent',
  messagesReceived: 'a2ascope.messages.received',
  undecoded: 'a2ascope.undecoded',
} as const;

/** The value of `a2ascope.kind`. A span with `a2a.method.name` and no kind is a call. */
export type SpanRole = 'call' | 'execution' | 'root' | 'work' | 'agent' | 'plan';

export type NameSource = 'explicit' | 'card' | 'fallback';

/** Keys added to an object of a recorded body, in place of what was left out of it. */
export const Mark = {
  /** `cut` or `hidden`. */
  omitted: 'a2ascope.omitted',
  /** The size in bytes of the file, text or data as it was sent. */
  size: 'a2ascope.size',
} as const;
