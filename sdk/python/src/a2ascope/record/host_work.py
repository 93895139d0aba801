"""A span of the host's that may be a model, tool or agent span, and its copy if it is."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from ..wire.gen_ai import inner_agent_name, is_model_or_tool
from ..wire.telemetry import Attr, SpanRole
from .enclosure import Enclosure
from .exception import describe_exception
from .guard import guarded
from .recording import Placement, Recording, SpanSide, Thrown, bounded_id, now
from .reporter import finish, track_with_root
from .scope import Scope
from .settings import settings
from .trace_context import SpanIds, new_span_ids

_MAX_HELD_ATTRIBUTES = 2000
_MAX_AGENT_NAME_CHARS = 200
# How long a span that the host never ends is reported after its execution is over.
_ABANDONED_AFTER_MS = 10 * 60_000
_PLAIN = (str, bool, int, float)


class HostSpanStart(NamedTuple):
    name: str
    side: SpanSide
    span_id: str | None
    """None for a span that the host's own tracing does not have."""
    parent: Enclosure | None
    time: float | None = None


class HostWork:
    """It is told what the host writes, so neither the host's sampler nor its limits thin the copy. It never raises."""

    _status: tuple[Literal["OK", "ERROR"], str | None] | None = None
    _exception: Thrown | None = None

    def __init__(self, scope: Scope, owner: Callable[[], Recording], start: HostSpanStart) -> None:
        self.name = start.name
        self.enclosure = Enclosure(start.parent, owner)
        self.start_time = start.time or now()
        self.attributes: dict[str, Any] = {}
        self._scope, self._owner, self._start = scope, owner, start

    @property
    def ended(self) -> bool:
        return self.enclosure.ended

    @guarded
    def set(self, attributes: Mapping[str, object] | None) -> None:
        if self.ended or not attributes:
            return
        held = self.attributes
        for key, value in attributes.items():
            if (len(held) < _MAX_HELD_ATTRIBUTES or key in held) and not _is_reserved(key):
                if isinstance(value, _PLAIN):
                    held[key] = value
                elif isinstance(value, (list, tuple)) and all(isinstance(each, _PLAIN) for each in value):
                    held[key] = list(value)
        if self.enclosure.copy:
            return
        if is_model_or_tool(held.get):
            self._copy("work")
        elif self._agent_name():
            self._copy("agent")

    def set_status(self, code: str, description: str | None) -> None:
        if code in ("OK", "ERROR") and not (self._status and self._status[0] == "OK"):
            self._status = ("OK" if code == "OK" else "ERROR", description)

    @guarded
    def raised(self, thrown: BaseException) -> None:
        if not self.ended:
            self._exception = describe_exception(thrown)

    @guarded
    def end(self, time: float | None = None) -> None:
        copy = self.enclosure.copy
        if self.ended:
            return
        self.enclosure.ended = True
        if not copy:
            return
        self._describe(copy)
        copy.exception = self._exception
        code, description = self._status or (None, None)
        copy.marked_ok = code == "OK"
        if code == "ERROR":
            error_type = self._exception.attributes["exception.type"] if self._exception else "Error"
            copy.attributes.setdefault(Attr.error_type, error_type)
            copy.set({Attr.error_message: description and settings().filter.error_text(str(description))})
        # A root may hold the copy for long, and must not hold the unredacted attributes with it.
        copy.on_beat = None
        finish(copy, time)

    def _copy(self, role: SpanRole) -> None:
        around, start = self._owner(), self._start
        # The host may have begun a trace of its own.
        trace = around.ids
        placement = Placement(
            ids=SpanIds(trace.trace_id, start.span_id, trace.trace_flags) if start.span_id else new_span_ids(trace),
            parent_id=((start.parent and start.parent.nearest_copy) or around).ids.span_id,
            lineage=around.lineage,
            agent=self._scope.agent,
            around=around,
            session=self._scope.session,
            enclosure=start.parent,
        )
        copy = Recording(role, start.side, "", placement, self.start_time)
        self._name(copy)
        copy.on_beat = lambda _exiting: self._on_beat(copy, around)
        self.enclosure.copied_as(copy)
        track_with_root(copy)

    def _on_beat(self, copy: Recording, around: Recording) -> None:
        # Redaction waits for the first beat, and is done again only at the end.
        if copy.sequence == 0:
            for key, value in settings().filter.attributes(self.attributes.copy()).items():
                # The end, on another thread, may have written newer values meanwhile.
                if value is not None:
                    copy.attributes.setdefault(key, value)
        if around.end_time is not None and now() - around.end_time > _ABANDONED_AFTER_MS:
            self.end()

    def _agent_name(self) -> str | None:
        return inner_agent_name(str(self.name), self.attributes.get)

    def _name(self, copy: Recording) -> None:
        redact = settings().filter.error_text
        copy.name = bounded_id(redact(str(self.name))) or "work"
        if copy.role == "agent" and (agent := self._agent_name()):
            copy.attributes[Attr.inner_agent] = redact(agent)[:_MAX_AGENT_NAME_CHARS]

    def _describe(self, copy: Recording) -> None:
        self._name(copy)
        copy.set(settings().filter.attributes(self.attributes.copy()))


def _is_reserved(key: object) -> bool:
    """These would make the copy a call, or join it to other conversations."""
    return not isinstance(key, str) or key.startswith("a2ascope.") or key in (Attr.method, Attr.session_id)
