"""Spans for a2ascope alone, for frameworks that emit none. The host's OpenTelemetry, if any, never sees them."""

from __future__ import annotations

from collections.abc import Mapping

from ..record.context import InScope, stored_scope
from ..record.guard import guarded
from ..record.host import active_host_span
from ..record.host_work import HostSpanStart, HostWork
from ..record.reporter import is_recording
from ..record.scope import Scope, current_scope, enclosure_in

_ignored_scopes: set[str] = set()


def ignore_scopes(*names: str) -> None:
    """Names the host's instrumentations whose spans would repeat those started here, and so are not copied."""
    _ignored_scopes.update(names)


def is_ignored(scope_name: str | None) -> bool:
    return scope_name in _ignored_scopes


class Span:
    """It is reported if its attributes make it a model, tool or agent span. Outside a request it does nothing."""

    _entered: InScope | None = None

    def __init__(self, work: HostWork | None = None, scope: Scope | None = None) -> None:
        self._work = work
        self._scope = scope

    def set_attributes(self, attributes: Mapping[str, object]) -> None:
        if self._work:
            self._work.set(attributes)

    def fail(self, thrown: BaseException) -> None:
        if self._work:
            self._work.raised(thrown)
            self._work.set_status("ERROR", None)

    def end(self) -> None:
        if self._work:
            self._work.end()

    def current(self) -> InScope:
        """A block in which calls, work and spans begin inside this one."""
        scope = stored_scope.get() or self._scope
        return InScope(scope.but(enclosure=self._work.enclosure) if scope and self._work else scope)

    def enter(self) -> None:
        self._entered = self.current()
        self._entered.__enter__()

    def leave(self) -> None:
        entered, self._entered = self._entered, None
        if entered:
            entered.__exit__()

    def __enter__(self) -> Span:
        self.enter()
        return self

    def __exit__(self, _kind: object, thrown: BaseException | None, _traceback: object) -> None:
        self.leave()
        if isinstance(thrown, Exception):
            self.fail(thrown)
        self.end()


def start_span(name: str, attributes: Mapping[str, object] | None = None, parent: Span | None = None) -> Span:
    """`parent` is by default the current span, of this kind or the host's."""
    return _start(name, attributes, parent) or Span()


@guarded
def _start(name: str, attributes: Mapping[str, object] | None, parent: Span | None) -> Span | None:
    scope = (parent and parent._scope) or current_scope()
    if not scope.owner or not is_recording():
        return None
    around = parent._work.enclosure if parent and parent._work else enclosure_in(scope, active_host_span())
    work = HostWork(scope, scope.owner, HostSpanStart(name, "internal", None, around))
    work.set(attributes)
    return Span(work, scope)
