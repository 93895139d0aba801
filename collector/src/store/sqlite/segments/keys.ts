/** Keys that are packed as their index. They are part of the format: never move or change one. */
export const KNOWN_KEYS: readonly string[] = `
  name timeNano attributes index time body
  a2a.method.name a2a.protocol.version a2a.message.id a2a.task.id a2a.task.state a2a.operation.return_immediately
  a2ascope.kind a2ascope.agent.name a2ascope.agent.name_source a2ascope.entry a2ascope.execution.span_id a2ascope.binding
  a2ascope.wire_method a2ascope.request.task_id a2ascope.request.headers a2ascope.request.body a2ascope.request.size
  a2ascope.response.headers a2ascope.response.body a2ascope.response.size a2ascope.task.state a2ascope.chunk.count
  a2ascope.chunk.index a2ascope.chunk.body a2ascope.within a2ascope.sequence a2ascope.span.name a2ascope.span.kind
  a2ascope.span.parent_id a2ascope.span.start_time server.address server.port client.address client.port url.full
  http.request.method http.response.status_code session.id gen_ai.conversation.id gen_ai.agent.name
  gen_ai.agent.description gen_ai.agent.version gen_ai.operation.name gen_ai.provider.name gen_ai.request.model
  gen_ai.request.temperature gen_ai.request.max_tokens gen_ai.response.id gen_ai.response.model
  gen_ai.response.finish_reasons gen_ai.usage.input_tokens gen_ai.usage.output_tokens gen_ai.input.messages
  gen_ai.output.messages gen_ai.tool.name gen_ai.tool.call.id gen_ai.tool.call.arguments gen_ai.tool.call.result
  error.type a2ascope.error.layer a2ascope.error.message a2ascope.inner_agent.name exception.type exception.message
  exception.stacktrace url.path url.scheme network.peer.address network.protocol.version user_agent.original
  openinference.span.kind input.value output.value`
  .trim()
  .split(/\s+/);
