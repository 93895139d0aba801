"""Watches the spans that frameworks start during a request, whether or not the host has set up OpenTelemetry.

The patches are on the tracers' classes: they need no provider or span processor, hold for tracers that were handed out
before, and leave the host's own spans, ids and exports as they are.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from ..record.context import stored_scope
from ..record.guard import guarded
from ..record.host import ENCLOSURE, STANDS_FOR
from ..record.host_work import HostSpanStart, HostWork
from ..record.recording import SpanSide
from ..record.reporter import is_recording
from ..record.scope import current_scope, enclosure_in
from ..wire.gen_ai import is_model_or_tool
from .patch import Function, note, patch, tap
from .stand_in import TAPS, WORK, stand_in_class
from .tracer import is_ignored

_SCOPE_NAME = "_a2ascope_scope_name"
_SIDES: dict[str, SpanSide] = {"SERVER": "server", "CLIENT": "client"}
_START_PARAMETERS = ("name", "context", "kind", "attributes", "links", "start_time")
_CURRENT_PARAMETERS = (*_START_PARAMETERS, "record_exception", "set_status_on_exception", "end_on_exit")


def hook_api(trace: Any) -> None:
    """With no provider, every tracer hands its spans out through `NoOpTracer`."""
    patch(trace.NoOpTracer, "start_span", partial(_wrap_start_span, trace.INVALID_SPAN))
    patch(trace.ProxyTracer, "__init__", _wrap_proxy_init)
    # Older versions hand out the invalid span here, without asking `start_span`.
    if not _starts_a_span(trace):
        patch(trace.NoOpTracer, "start_as_current_span", partial(_replace_start_as_current_span, trace))


def hook_sdk(sdk: Any) -> None:
    patch(sdk.Tracer, "start_span", partial(_wrap_start_span, None))
    for name, observe in TAPS.items():
        tap(sdk.Span, name, observe)


def _wrap_proxy_init(original: Function) -> Function:
    def init(proxy: object, *args: Any, **kwargs: Any) -> None:
        original(proxy, *args, **kwargs)
        # a2a-sdk makes a tracer for each of its spans.
        name = getattr(proxy, "_instrumenting_module_name", None)
        if name != "a2a-python-sdk" and (noop := getattr(proxy, "_noop_tracer", None)):
            noop.__dict__[_SCOPE_NAME] = name

    return init


def _scope_name(tracer: object) -> str | None:
    name: str | None = getattr(getattr(tracer, "_instrumentation_scope", None), "name", None)
    return name or getattr(tracer, _SCOPE_NAME, None)


def _starts_a_span(trace: Any) -> bool:
    started = []

    class Probe(trace.NoOpTracer):  # type: ignore[misc]
        def start_span(self, *_: object, **__: object) -> object:
            started.append(True)
            return trace.INVALID_SPAN

    with Probe().start_as_current_span("probe"):
        return bool(started)


def _replace_start_as_current_span(trace: Any, original: Function) -> Function:
    def start_as_current_span(tracer: Any, *args: Any, **kwargs: Any) -> Iterator[object]:
        given = dict(zip(_CURRENT_PARAMETERS, args, strict=False)) | kwargs
        use = {name: given.pop(name, True) for name in _CURRENT_PARAMETERS[-3:]}
        span = tracer.start_span(**given)
        with (
            original(tracer, *args, **kwargs) if span is trace.INVALID_SPAN else trace.use_span(span, **use) as current
        ):
            yield current

    manager: Function = getattr(trace, "_agnosticcontextmanager", contextmanager)
    wrapper: Function = manager(start_as_current_span)
    return wrapper


def _wrap_start_span(invalid_span: object, original: Function) -> Function:
    def start_span(tracer: object, *args: Any, **kwargs: Any) -> Any:
        span = original(tracer, *args, **kwargs)
        # a2a-sdk starts dozens for each call, so the usual case is kept short.
        if span is invalid_span and str(args[0] if args else kwargs["name"]).startswith("a2a."):
            return span
        return (
            _watch(tracer, span, dict(zip(_START_PARAMETERS, args, strict=False), **kwargs) if args else kwargs) or span
        )

    return start_span


@guarded
def _watch(tracer: object, span: Any, given: dict[str, Any]) -> Any:
    """Returns the span to hand out instead, if any."""
    trace = sys.modules["opentelemetry.trace"]
    name = str(given["name"])
    if name.startswith("a2a.") or is_ignored(_scope_name(tracer)):
        _see_through(trace, span, trace.get_current_span(given.get("context")))
        return None
    if not stored_scope.get() or not is_recording():
        return None
    attributes = given.get("attributes") or {}
    # Google ADK labels a tool's span only as it ends. Until then, a slow tool would look like a stuck task.
    if name.startswith("execute_tool "):
        attributes = {"gen_ai.operation.name": "execute_tool", **attributes}
    side = _SIDES.get(getattr(given.get("kind"), "name", ""), "internal")
    scope = current_scope()
    # The host's span for an incoming request starts before it is known what the request is.
    if not scope.owner or (side == "server" and not is_model_or_tool(attributes.get)):
        return None

    parent = trace.get_current_span(given.get("context"))
    context = span.get_span_context()
    # A tracer that is off hands out no ids, or its parent's.
    has_id = context.span_id not in (0, parent.get_span_context().span_id)
    start_time = given.get("start_time")
    start = HostSpanStart(
        name,
        side,
        f"{context.span_id:016x}" if has_id else None,
        enclosure_in(scope, parent),
        start_time and start_time / 1e6,
    )
    work = HostWork(scope, scope.owner, start)
    if span.is_recording():
        # A span processor may have added some.
        work.set({**(getattr(span, "attributes", None) or {}), **attributes})
    else:
        # Frameworks leave out the tokens, and even the end, of a span that does not record.
        span = stand_in_class(trace)(context)
        work.set(attributes)
    note(span, WORK, work)
    note(span, ENCLOSURE, work.enclosure)
    return span


def _see_through(trace: Any, span: Any, parent: object) -> None:
    """a2a-sdk's own spans, for one, are never copied, and must not hide the span that they lie in."""
    if span is not parent and span is not trace.INVALID_SPAN:
        note(span, ENCLOSURE, getattr(parent, ENCLOSURE, None))
        note(span, STANDS_FOR, getattr(parent, STANDS_FOR, parent))
