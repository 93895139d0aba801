"""The names in docs/telemetry.md: the contract between whatever emits and the collector."""

from typing import Final, Literal

TELEMETRY_VERSION: Final = 1


class Attr:
    # Resource
    telemetry_version: Final = "a2ascope.telemetry.version"
    sdk_version: Final = "a2ascope.sdk.version"
    service_name: Final = "service.name"
    instance_id: Final = "service.instance.id"

    # OpenTelemetry's conventions
    method: Final = "a2a.method.name"
    protocol_version: Final = "a2a.protocol.version"
    tenant: Final = "a2a.tenant"
    message_id: Final = "a2a.message.id"
    reference_task_ids: Final = "a2a.message.reference_task_ids"
    task_id: Final = "a2a.task.id"
    task_state: Final = "a2a.task.state"
    return_immediately: Final = "a2a.operation.return_immediately"
    context_id: Final = "gen_ai.conversation.id"
    card_name: Final = "gen_ai.agent.name"
    card_description: Final = "gen_ai.agent.description"
    card_version: Final = "gen_ai.agent.version"
    error_type: Final = "error.type"
    server_address: Final = "server.address"
    server_port: Final = "server.port"
    client_address: Final = "client.address"
    client_port: Final = "client.port"
    url: Final = "url.full"
    http_method: Final = "http.request.method"
    http_status: Final = "http.response.status_code"
    session_id: Final = "session.id"

    # What those lack
    kind: Final = "a2ascope.kind"
    agent: Final = "a2ascope.agent.name"
    agent_source: Final = "a2ascope.agent.name_source"
    entry: Final = "a2ascope.entry"
    execution: Final = "a2ascope.execution.span_id"
    binding: Final = "a2ascope.binding"
    wire_method: Final = "a2ascope.wire_method"
    request_task_id: Final = "a2ascope.request.task_id"
    request_headers: Final = "a2ascope.request.headers"
    request_body: Final = "a2ascope.request.body"
    request_bytes: Final = "a2ascope.request.size"
    response_headers: Final = "a2ascope.response.headers"
    response_body: Final = "a2ascope.response.body"
    response_bytes: Final = "a2ascope.response.size"
    last_state: Final = "a2ascope.task.state"
    error_layer: Final = "a2ascope.error.layer"
    error_message: Final = "a2ascope.error.message"
    error_code: Final = "a2ascope.error.code"
    closed_by: Final = "a2ascope.closed_by"
    chunk_count: Final = "a2ascope.chunk.count"
    chunk_index: Final = "a2ascope.chunk.index"
    chunk_body: Final = "a2ascope.chunk.body"
    within: Final = "a2ascope.within"
    inner_agent: Final = "a2ascope.inner_agent.name"
    blocked_ms: Final = "a2ascope.blocked_ms"
    plan_steps: Final = "a2ascope.plan.steps"
    plan_name: Final = "a2ascope.plan.name"
    plan_id: Final = "a2ascope.plan.span_id"
    plan_step: Final = "a2ascope.plan.step"

    # Progress records
    sequence: Final = "a2ascope.sequence"
    span_name: Final = "a2ascope.span.name"
    span_kind: Final = "a2ascope.span.kind"
    span_parent: Final = "a2ascope.span.parent_id"
    span_start: Final = "a2ascope.span.start_time"

    # Heartbeats
    open: Final = "a2ascope.open"
    served: Final = "a2ascope.served"
    hosted: Final = "a2ascope.hosted"
    started_at: Final = "a2ascope.started_at"
    dropped: Final = "a2ascope.dropped"
    reported_until: Final = "a2ascope.reported_until"
    abortable: Final = "a2ascope.abortable"
    exit: Final = "a2ascope.exit"
    exit_detail: Final = "a2ascope.exit.detail"


class EventName:
    chunk: Final = "a2ascope.chunk"
    progress: Final = "a2ascope.progress"
    heartbeat: Final = "a2ascope.heartbeat"


class MetricName:
    client_duration: Final = "a2a.client.operation.duration"
    server_duration: Final = "a2a.server.operation.duration"
    client_active: Final = "a2a.client.operation.active"
    server_active: Final = "a2a.server.operation.active"
    errors: Final = "a2ascope.errors"
    messages_sent: Final = "a2ascope.messages.sent"
    messages_received: Final = "a2ascope.messages.received"
    undecoded: Final = "a2ascope.undecoded"


class Mark:
    """Keys added to an object of a recorded body, in place of what was left out of it."""

    # `cut` or `hidden`.
    omitted: Final = "a2ascope.omitted"
    # The size in bytes of the file, text or data as it was sent.
    size: Final = "a2ascope.size"


# The value of `a2ascope.kind`. A span with `a2a.method.name` and no kind is a call.
SpanRole = Literal["call", "execution", "root", "work", "agent", "plan"]

NameSource = Literal["explicit", "card", "fallback"]
