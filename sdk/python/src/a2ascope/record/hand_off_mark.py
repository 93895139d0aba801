"""How a request made inside a hand-off tells its callee so, in `tracestate`. The sender cannot tell which one is it."""

import re
import zlib

from .trace_context import SpanIds, TraceContext, trace_headers

_MARK = re.compile(r"(?:\A|,)\s*a2ascope=d:\d{1,9};h:([\da-f]{16})\.([\da-f]{8})\b", re.ASCII)


def mark_of(hand_off: SpanIds, callee: str) -> str:
    return f"{hand_off.span_id}.{_checksum(callee)}"


def marked_headers(context: TraceContext, mark: str) -> dict[str, str]:
    headers = trace_headers(context)
    own, comma, others = headers["tracestate"].partition(",")
    return headers | {"tracestate": f"{own};h:{mark}{comma}{others}"}


def is_marked(tracestate: str | None) -> bool:
    return tracestate is not None and ";h:" in tracestate


def hand_off_to(agent: str, tracestate: str) -> str | None:
    """The span id of the hand-off, if it is for this agent."""
    mark = _MARK.search(tracestate)
    return mark[1] if mark and mark[2] == _checksum(agent) else None


def _checksum(name: str) -> str:
    """The request may as well go to a model's vendor, who has no need of the name."""
    return f"{zlib.crc32(''.join(filter(str.isalnum, name.lower())).encode()):08x}"
