"""A read-only view of the host's own OpenTelemetry, which loads nothing."""

import sys
from typing import Any, NamedTuple

from .trace_context import SpanIds

# Attributes that the tracer's hook leaves on a host's span. A proxy around the span passes them on.
ENCLOSURE = "_a2ascope_enclosure"
STANDS_FOR = "_a2ascope_stands_for"


class HostContext(NamedTuple):
    ids: SpanIds
    tracestate: str


def active_host_span() -> Any:
    # The module is listed before it has run to its end.
    read = getattr(sys.modules.get("opentelemetry.trace"), "get_current_span", None)
    return read() if read else None


def context_of(span: Any) -> HostContext | None:
    context = span.get_span_context() if span is not None else None
    if not context or not context.trace_id:
        return None
    ids = SpanIds(f"{context.trace_id:032x}", f"{context.span_id:016x}", int(context.trace_flags))
    return HostContext(ids, context.trace_state.to_header() if context.trace_state else "")


def host_suppresses_tracing() -> bool:
    """True inside the host's exporters, among other places."""
    context = sys.modules.get("opentelemetry.context")
    key = getattr(context, "_SUPPRESS_INSTRUMENTATION_KEY", None)
    return bool(context and key and context.get_value(key))
