import os
import re
from dataclasses import dataclass

from ..wire.http import HeaderMap, header
from .lineage import Lineage, format_tracestate, parse_tracestate

SAMPLED = 1

_TRACEPARENT = re.compile(
    r"\s*(?!ff)[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-([\da-f]{2})(?:\Z|[-,\s])", re.ASCII
)


@dataclass(frozen=True, slots=True)
class SpanIds:
    trace_id: str
    span_id: str
    trace_flags: int = SAMPLED
    """Passed on as it came, so that a host's sampling decision holds downstream. a2ascope records regardless."""


@dataclass(frozen=True, slots=True)
class TraceContext:
    """What one side of a call tells the other."""

    ids: SpanIds
    lineage: Lineage


def new_span_ids(trace: SpanIds | None = None) -> SpanIds:
    """The ids of a new span, in the given trace or else a new one."""
    # From the system each time: a host may seed `random`, and a forked child would repeat a pool.
    span_id = os.urandom(8).hex()
    return SpanIds(trace.trace_id, span_id, trace.trace_flags) if trace else SpanIds(os.urandom(16).hex(), span_id)


def format_traceparent(ids: SpanIds) -> str:
    return f"00-{ids.trace_id}-{ids.span_id}-{ids.trace_flags:02x}"


def parse_traceparent(value: str | None) -> SpanIds | None:
    """Of a repeated header, reads the first."""
    match = _TRACEPARENT.match(value or "")
    return SpanIds(match[1], match[2], int(match[3], 16)) if match else None


def trace_headers(context: TraceContext) -> dict[str, str]:
    tracestate = format_tracestate(context.lineage)
    return {"traceparent": format_traceparent(context.ids)} | ({"tracestate": tracestate} if tracestate else {})


def read_trace_headers(headers: HeaderMap | None) -> TraceContext | None:
    ids = parse_traceparent(header(headers, "traceparent"))
    return TraceContext(ids, parse_tracestate(header(headers, "tracestate"))) if ids else None
