"""What a span's methods tell its copy; and the span that a framework gets where the host's would record nothing."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from ..record.guard import guarded
from ..record.host_work import HostWork
from .patch import Function

WORK = "_a2ascope_work"

# Strands, by an older convention, puts a tool's arguments and result in events. A copy has them as attributes.
_TOOL_EVENTS = {
    "gen_ai.tool.message": ("content", "gen_ai.tool.call.arguments"),
    "gen_ai.choice": ("message", "gen_ai.tool.call.result"),
}


def _set_attribute(work: HostWork, key: str, value: object) -> None:
    work.set({key: value})


def _set_attributes(work: HostWork, attributes: Mapping[str, object]) -> None:
    work.set(attributes)


def _add_event(work: HostWork, name: str, attributes: Mapping[str, object] | None = None, *_: Any, **__: Any) -> None:
    if name in _TOOL_EVENTS and attributes and work.attributes.get("gen_ai.operation.name") == "execute_tool":
        field, key = _TOOL_EVENTS[name]
        work.set({key: attributes.get(field)})


def _set_status(work: HostWork, status: Any, description: str | None = None) -> None:
    work.set_status(getattr(status, "status_code", status).name, getattr(status, "description", description))


def _record_exception(work: HostWork, exception: BaseException, *_: object, **__: object) -> None:
    work.raised(exception)


def _update_name(work: HostWork, name: str) -> None:
    work.name = name


def _end(work: HostWork, end_time: int | None = None) -> None:
    work.end(end_time and end_time / 1e6)


def _on_span(tell: Function) -> Function:
    safely = guarded(tell)

    def observe(span: object, /, *args: Any, **kwargs: Any) -> None:
        if work := getattr(span, WORK, None):
            safely(work, *args, **kwargs)

    return observe


TAPS = {
    tell.__name__.removeprefix("_"): _on_span(tell)
    for tell in (_set_attribute, _set_attributes, _add_event, _set_status, _record_exception, _update_name, _end)
}


class _StandIn:
    """It has the ids that the host's span had, which may be none, so that the host propagates what it did before."""

    _a2ascope_work: HostWork

    # Instrumentations read these from any span that records, though only the SDK's have them.
    parent = end_time = None
    events = links = ()

    def __init__(self, context: object) -> None:
        self.context = context

    def get_span_context(self) -> object:
        return self.context

    def is_recording(self) -> bool:
        return not self._a2ascope_work.ended

    @property
    def name(self) -> str:
        return self._a2ascope_work.name

    @property
    def attributes(self) -> dict[str, Any]:
        return self._a2ascope_work.attributes

    _attributes = attributes

    @property
    def start_time(self) -> int:
        return int(self._a2ascope_work.start_time * 1e6)

    def add_link(self, *_: object, **__: object) -> None:
        pass


@cache
def stand_in_class(trace: Any) -> type:
    """The API takes for a span only what has its own base class."""
    members = {**TAPS, "status": trace.Status(), "kind": trace.SpanKind.INTERNAL}
    return type(trace.Span)("StandInSpan", (_StandIn, trace.Span), members)  # type: ignore[no-any-return]
