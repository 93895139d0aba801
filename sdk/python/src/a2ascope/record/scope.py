"""What the running code is doing it for, carried by a context variable; and where that puts a new span."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from ..wire.card import Card
from ..wire.model import Method, is_send
from ..wire.telemetry import Attr
from .agents import AgentRef
from .bounded_map import BoundedMap
from .context import stored_scope
from .enclosure import Enclosure
from .host import ENCLOSURE, STANDS_FOR, active_host_span, context_of
from .lineage import NO_LINEAGE, Lineage, parse_tracestate
from .recording import Placement, Recording, StepRef, now
from .trace_context import SpanIds, TraceContext, new_span_ids

if TYPE_CHECKING:
    from .incoming import Incoming

# How long work that a request left behind is still taken for its own.
_AFTERLIFE_MS = 60_000
_REMEMBERED = 5000


class Peer(NamedTuple):
    """What a wrapped client knows of the agent that it calls."""

    name: str | None
    card: Card | None


@dataclass(slots=True)
class Scope:
    """Never changed once code runs in it, but for what is learned of its agent."""

    agent: AgentRef = field(default_factory=AgentRef)
    owner: Callable[[], Recording] | None = None
    """The execution, incoming call or root. A function, because most ordinary requests never need a span."""
    superseded: Callable[[], bool] | None = None
    """Whether a later request has arrived that could have queued work of its own."""
    session: str | None = None
    step: StepRef | None = None
    enclosure: Enclosure | None = None
    """Where the host's own context does not show it: in another thread, or for a span that it does not have."""
    incoming: Incoming | None = None
    leaked: bool = False
    """The context came from a request that is over, by way of a shared queue or thread."""
    dialing: Mapping[str, str] | None = None
    """Set while a recorded request is being sent, so that no layer below records it again: the headers it needs."""
    peer: Peer | None = None

    def but(self, **changes: Any) -> Scope:
        copy = Scope(
            *(self.agent, self.owner, self.superseded, self.session, self.step, self.enclosure),
            *(self.incoming, self.leaked, self.dialing, self.peer),
        )
        for name, value in changes.items():
            setattr(copy, name, value)
        return copy


def current_scope() -> Scope:
    """A worker that serves everybody has the context of whichever request started it.

    So once a request is over, its context counts only until another arrives: then the work could be that one's.
    """
    scope = stored_scope.get()
    if scope is None:
        return Scope()
    if not scope.owner or (scope.incoming and scope.incoming.is_running):
        return scope
    owner = scope.owner()
    if owner.end_time is None or owner.outlived:
        return scope
    if not (scope.superseded and scope.superseded()) and now() - owner.end_time < _AFTERLIFE_MS:
        return scope
    return Scope(scope.agent, dialing=scope.dialing, peer=scope.peer, leaked=True)


def scope_of(recording: Recording, superseded: Callable[[], bool], agent: AgentRef | None = None) -> Scope:
    """The scope of the code that runs for a span. It holds on to nothing else, since it may be remembered for long."""
    return Scope(agent or recording.agent, lambda: recording, superseded, recording.attributes.get(Attr.session_id))


def scope_to_carry() -> Scope | None:
    """For another thread, which the host's own context may not reach."""
    scope = stored_scope.get()
    if scope is None:
        return None
    enclosure = enclosure_in(scope, active_host_span())
    return scope if enclosure is scope.enclosure else scope.but(enclosure=enclosure)


def enclosure_in(scope: Scope, host_span: object) -> Enclosure | None:
    """The inner one of the host's span and the scope's own."""
    own, hosts = scope.enclosure and scope.enclosure.nearest_open, getattr(host_span, ENCLOSURE, None)
    if not isinstance(hosts, Enclosure) or not scope.owner or (own and own.number > hosts.number):
        return own
    return hosts if hosts.serves(scope.owner()) else own


_arrival_numbers = count()
_arrivals: dict[str, int] = {}


def note_arrival(kind: str) -> Callable[[], bool]:
    """Notes a request of some kind (a send, or an HTTP method), and returns its scope's `superseded`."""
    number = _arrivals[kind] = next(_arrival_numbers)
    return lambda: _arrivals[kind] != number


def place_child(scope: Scope, declared: SpanIds | None = None) -> Placement:
    """Places a span under the running code. `declared` is a parent that the caller wrote into a header itself."""
    around = scope.owner() if scope.owner else None
    host_span = active_host_span()
    host = context_of(host_span)
    enclosure = enclosure_in(scope, host_span)
    lineage = around.lineage if around else NO_LINEAGE
    if host and host.tracestate:
        lineage = Lineage(lineage.depth, parse_tracestate(host.tracestate).others)

    trace: SpanIds | None
    if around:
        # Of the host's spans, only the copies reach the collector.
        parent: SpanIds | None = ((enclosure and enclosure.nearest_copy) or around).ids
        trace = host.ids if host and host.ids.trace_id == around.ids.trace_id else around.ids
    else:
        # a2a-sdk's span for this very call is in the host's trace, but is nothing that came before.
        above = context_of(getattr(host_span, STANDS_FOR, host_span))
        parent = above.ids if above else declared
        # With nothing around them, a plan's calls share the plan's trace.
        trace = parent or (scope.step.plan if scope.step else host.ids if host else None)
    return Placement(
        ids=new_span_ids(trace),
        parent_id=parent.span_id if parent else None,
        lineage=lineage,
        around=around,
        agent=scope.agent,
        session=scope.session,
        step=scope.step,
        enclosure=enclosure,
        entry=not parent and not scope.leaked,
    )


def as_outgoing(placement: Placement, method: Method, tracestate: str | None = None) -> Placement:
    """A send goes one level deeper. `tracestate` is a header that the caller wrote itself."""
    others = parse_tracestate(tracestate).others if tracestate else placement.lineage.others
    placement.lineage = Lineage(placement.lineage.depth + is_send(method), others)
    return placement


def place_incoming(agent: AgentRef, caller: TraceContext | None, method: Method | None = None) -> Placement:
    """With no caller's span, an incoming request shares the trace that the host may have begun for it."""
    lineage = caller.lineage if caller else NO_LINEAGE
    # A send counts although its caller did not count it.
    if method and is_send(method) and lineage.depth == 0:
        lineage = Lineage(1, lineage.others)
    trace = caller or context_of(active_host_span())
    return Placement(
        ids=new_span_ids(trace.ids if trace else None),
        parent_id=caller.ids.span_id if caller else None,
        lineage=lineage,
        agent=agent,
        entry=not caller,
    )


def scope_of_conversation(session: str) -> Scope:
    scope = current_scope()
    span = scope.owner() if scope.owner else None
    while span:
        span.attributes.setdefault(Attr.session_id, session)
        span = span.around
    return scope.but(session=session)


# The scope in which each recent message arrived, for an executor that is started from somewhere else.
scopes_by_message: BoundedMap[str, Scope] = BoundedMap(_REMEMBERED)

# The scope that last ran each recent task, for its pushes, which are sent from anywhere.
scopes_by_task: BoundedMap[str, Scope] = BoundedMap(_REMEMBERED)
