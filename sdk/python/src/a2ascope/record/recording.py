from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ..wire.card import Card
from ..wire.telemetry import Attr, SpanRole
from .agents import MAX_NAME_CHARS, AgentRef, Host
from .lineage import Lineage
from .settings import settings
from .trace_context import SpanIds, TraceContext

if TYPE_CHECKING:
    from .enclosure import Enclosure

Attributes = dict[str, Any]
SpanSide = Literal["client", "server", "internal"]

_BULKY_ATTRIBUTES = (Attr.request_body, Attr.response_body, Attr.request_headers, Attr.response_headers)
_MAX_ID_CHARS = 512

# A stream may never end. Past these limits only chunks with a task state are kept, and past twice them, none.
_MAX_CHUNKS = 20_000
_MAX_CHUNK_CHARS = 8 * 1024 * 1024


def now() -> float:
    """Unix milliseconds, with a fraction."""
    return time.time() * 1000


def bounded_id(given: object) -> str | None:
    """Ids come from the peer, who may send any length."""
    return given[:_MAX_ID_CHARS] if isinstance(given, str) and given else None


class Chunk(NamedTuple):
    number: int
    time: float
    body: str


class Thrown(NamedTuple):
    time: float
    attributes: Attributes


class StepRef(NamedTuple):
    """A step of a declared plan."""

    plan: SpanIds
    id: str | None


@dataclass(slots=True, kw_only=True)
class Placement:
    """Where a span goes in its trace, and whose it is."""

    ids: SpanIds
    parent_id: str | None
    lineage: Lineage
    agent: AgentRef
    around: Recording | None = None
    """The execution, incoming call or root around it."""
    session: str | None = None
    entry: bool = False
    callee: str | None = None
    """The user's name for the callee, which outranks its card's."""
    step: StepRef | None = None
    enclosure: Enclosure | None = None
    """The host's span that it begins in."""

    @property
    def context(self) -> TraceContext:
        return TraceContext(self.ids, self.lineage)


class Recording:
    """A span while it is being written.

    The agent's threads write it and the beat's thread reads it, with no lock between them: a lock could be met again
    by a signal handler or a finalizer, or be held across a fork. So the beat only copies the attributes and pops the
    chunks, each of which is one step for the interpreter.
    """

    end_time: float | None = None
    exception: Thrown | None = None
    marked_ok = False
    """The host gave its span the status OK."""
    sequence = 0
    """How many progress records have been made."""
    tracked = False
    """Whether the reporter has it. A root, and a request that may not be A2A, wait until they prove to matter."""
    reported = False
    """Its end has been handed to delivery."""
    executed = False
    """An execution has begun for this incoming call."""
    outlived = False
    """Work may go on in its name after it ends, as when a send is answered with a task that is still running."""
    messages_sent = 0
    messages_received = 0
    on_beat: Callable[[bool], None] | None = None
    """Called on each beat while the span is open, and with True before the process ends."""
    abort: Callable[[str], None] | None = None
    """Set on a wait that the collector may end, to break a deadlock."""
    held: list[Recording] | None = None
    """The copies that wait for this root to be reported."""
    hand_off_mark: str | None = None
    """Set on a hand-off, for the requests that may carry it."""

    _chunks: deque[Chunk] | None = None
    _told: Mapping[str, Any] = {}
    _chunk_count = 0
    _kept_chunks = 0
    _kept_chars = 0

    def __init__(
        self, role: SpanRole, side: SpanSide, name: str, placement: Placement, start_time: float | None = None
    ) -> None:
        self.role = role
        self.side = side
        self.name = name
        self.start_time = start_time or now()
        self.ids = placement.ids
        self.parent_id = placement.parent_id
        self.lineage = placement.lineage
        self.agent = placement.agent
        self.around = placement.around
        attributes: Attributes = {Attr.kind: role}
        self.attributes = attributes
        if placement.around:
            attributes[Attr.execution] = placement.around.ids.span_id
        if placement.session:
            attributes[Attr.session_id] = placement.session
        if placement.callee:
            attributes[Attr.card_name] = placement.callee
        if placement.entry and role in ("call", "root"):
            attributes[Attr.entry] = True
        if placement.enclosure and role in ("call", "work"):
            placement.enclosure.admit(self)
        if placement.step and role == "call" and side == "client":
            self.set({Attr.plan_id: placement.step.plan.span_id, Attr.plan_step: placement.step.id})

    @property
    def ended(self) -> bool:
        return self.end_time is not None

    def set(self, attributes: Mapping[str, object]) -> None:
        """None leaves its attribute as it is."""
        own = self.attributes
        for key, value in attributes.items():
            if value is not None:
                own[key] = value

    def describe_callee(self, card: Card) -> None:
        self.attributes.setdefault(Attr.card_name, card.name[:MAX_NAME_CHARS])
        self.set(
            {
                Attr.card_description: card.description and settings().filter.error_text(card.description),
                Attr.card_version: card.version and card.version[:MAX_NAME_CHARS],
            }
        )

    def describe_target(self, host: Host | None) -> None:
        if host:
            self.attributes[Attr.server_address], self.attributes[Attr.server_port] = host

    def add_chunk(self, body: object, has_state: bool) -> bool:
        """Counts a chunk, and keeps it if there is room. Returns whether it was kept."""
        share = 2 if has_state else 1
        has_room = self._kept_chunks < _MAX_CHUNKS * share and self._kept_chars < _MAX_CHUNK_CHARS * share
        if has_room:
            chunk = Chunk(self._chunk_count, now(), settings().filter.payload(body))
            if self._chunks is None:
                self._chunks = deque()
            self._chunks.append(chunk)
            self._kept_chunks += 1
            self._kept_chars += len(chunk.body)
        self._chunk_count += 1
        self.attributes[Attr.chunk_count] = self._chunk_count
        return has_room

    def take_chunks(self) -> list[Chunk]:
        """Hands over the chunks that have not been reported yet."""
        chunks = self._chunks
        return [chunks.popleft() for _ in range(len(chunks))] if chunks else []

    def take_changes(self) -> Attributes:
        """Hands over the attributes that have not been reported yet."""
        told, self._told = self._told, self.attributes.copy()
        return {key: value for key, value in self._told.items() if told.get(key) != value}

    def release(self) -> None:
        """A reported span may stay reachable from a context for long, so it lets go of its bodies."""
        self.reported = True
        if self.role in ("work", "agent"):
            self.attributes = {}
        for key in _BULKY_ATTRIBUTES:
            self.attributes.pop(key, None)
        self.exception = self.on_beat = self.abort = self._chunks = None
        self._told = {}
