"""A request that this process sends with any HTTP library: a call, work, or most often nothing to record."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping

from ..wire.errors import decode_thrown
from ..wire.http import HeaderMap, RequestHead, header
from ..wire.request import might_be_a2a
from .agents import card_at, host_of, learn_peer_card
from .body import Body, read_request_body
from .breaker import Breaker, InterventionError
from .call import Call, Closer
from .context import InScope, stored_scope
from .guard import guard, guarded
from .http_call import Found, recognize, start_reading
from .interventions import make_abortable, refusal_of
from .recording import Placement, bounded_id, now
from .reply_reader import ReplyReader
from .reporter import is_recording
from .scope import Scope, as_outgoing, current_scope, place_child, scopes_by_task
from .trace_context import parse_traceparent, trace_headers
from .work import Work, is_work

# A caller may stop reading without a word: the official clients do on `break`, and many never read an error's body.
_UNREAD_REPLY_MS = 5000
_UNREAD_STREAM_MS = 60_000
_UNREAD_AFTER_ANSWER_MS = 250


def is_watching() -> bool:
    """False where a layer above has recorded the request already."""
    scope = stored_scope.get()
    return (scope is None or scope.dialing is None) and is_recording()


def required_headers() -> Mapping[str, str] | None:
    """For the lowest layer, since the host's own instrumentation on the way there overwrites trace context."""
    scope = stored_scope.get()
    return scope.dialing if scope else None


@guarded
def begin_outgoing(head: RequestHead, content: Callable[[], bytes | None]) -> Outgoing | None:
    """`content` gives None for a body that is not in memory."""
    host = host_of(head.url)
    if not host:
        return None
    scope = current_scope()
    found = None
    if might_be_a2a(head):
        body, sent = Body(), content()
        body.add(sent or b"")
        request_body = read_request_body(body, header(head.headers, "content-encoding"), sent is not None)
        found = recognize(head, request_body, host.origin)
    # A wrapped client leaves no doubt about what its request is.
    if found and scope.peer:
        found = found._replace(certain=True)
    work = Work(scope, head, host) if not (found and found.certain) and is_work(scope, head) else None
    return Outgoing(scope, head, found, work) if found or work else None


class Outgoing:
    """Each stretch in which the caller waits for the peer runs in `with outgoing`. Nothing else here raises."""

    _reader: ReplyReader | None = None
    _breaker: Breaker | None = None
    _refusal: InterventionError | None = None
    _idle_since: float | None = None
    """When the caller last stopped waiting for bytes."""
    _abandoned: weakref.finalize[[], object] | None = None
    on_end: Callable[[], None] | None = None

    def __init__(self, scope: Scope, head: RequestHead, found: Found | None, work: Work | None) -> None:
        self._work = work
        self.headers: dict[str, str] = work.headers if work else {}
        """To be added to the request."""
        if found:
            self._begin_call(scope, head, found)
        self._scope = scope.but(dialing={} if work and not work.may_be_hand_off else self.headers)
        self._waits: list[InScope] = []

    def _begin_call(self, scope: Scope, head: RequestHead, found: Found) -> None:
        method = found.request.method
        placement = as_outgoing(_place(scope, head, found), method, header(head.headers, "tracestate"))
        placement.callee = scope.peer.name if scope.peer else None
        if found.certain:
            self.headers = trace_headers(placement.context)
        call = Call("client", found.request, placement)
        call.describe_http(RequestHead(head.method, head.url, {**head.headers, **self.headers}))
        call.on_card = learn_peer_card
        is_for_agent = method not in ("PushNotification", "GetAgentCard")
        if is_for_agent and (card := (scope.peer and scope.peer.card) or card_at(found.mount)):
            call.recording.describe_callee(card)
        self._reader = start_reading(call, found)
        if found.certain:
            self._refusal = refusal_of(call)
            self._breaker = None if self._refusal else make_abortable(call)

    def __enter__(self) -> None:
        if self._refusal:
            raise self._refusal
        if self._breaker:
            self._breaker.__enter__()
        self._idle_since = None
        wait = InScope(self._scope)
        wait.__enter__()
        self._waits.append(wait)

    def __exit__(self, _kind: object, thrown: BaseException | None, _traceback: object) -> None:
        self._waits.pop().__exit__()
        self._idle_since = now()
        try:
            if self._breaker:
                self._breaker.__exit__(_kind, thrown, _traceback)
        finally:
            if thrown:
                self.cut_short(thrown)

    @guarded
    def sent_headers(self, headers: HeaderMap) -> None:
        """For a library that lets its user change them later."""
        if self._reader:
            self._reader.call.describe_headers(headers)

    @guarded
    def responded(self, status: int, headers: Callable[[], HeaderMap], *, is_decoded: bool) -> None:
        """`is_decoded` says that the library undoes the content encoding before `data` sees the bytes."""
        if self._work:
            self._work.responded(status)
        if reader := self._reader:
            given = headers()
            reader.head(status, given, None if is_decoded else header(given, "content-encoding"))
            if reader.call.method == "PushNotification" and status < 300:
                reader.end(True)

    @guarded
    def watch_reading(self, response: object) -> None:
        """For a response whose bytes are seen only as they are read."""
        self._abandoned = weakref.finalize(response, self.cut_short)
        self._abandoned.atexit = False
        if self._reader:
            self._reader.call.recording.on_beat = self._end_if_unread

    @guarded
    def on_abort(self, action: Callable[[InterventionError], object]) -> None:
        """For a library whose reads do not run in `with outgoing`. It is called from another thread."""
        if self._breaker:
            self._breaker.on_abort = action

    def data(self, chunk: bytes) -> None:
        if self._reader:
            guard(self._reader.data, chunk)

    def read_through(self, source: Iterable[bytes]) -> Iterator[bytes]:
        """All of a response's bytes, for a library that blocks."""
        chunks = iter(source)
        while True:
            with self:
                chunk = next(chunks, None)
            if chunk is None:
                break
            self.data(chunk)
            yield chunk
        self.completed()

    @guarded
    def completed(self) -> None:
        if self._work:
            self._work.end()
        if self._reader:
            self._reader.end(True)
        self._ended()

    @guarded
    def cut_short(self, thrown: BaseException | None = None) -> None:
        """By an exception, or else by a caller that closed the response."""
        if self._work:
            self._work.end(thrown)
        if (reader := self._reader) and not reader.call.recording.ended:
            error = decode_thrown(thrown, "connection") if thrown else None
            closed_by: Closer | None = None if reader.status is None else "callee"
            if not isinstance(thrown, Exception) or (error and "Timeout" in error.type):
                closed_by = "caller"
            reader.end(False, error, closed_by)
        self._ended()

    def _ended(self) -> None:
        if self._abandoned:
            self._abandoned.detach()
        on_end, self.on_end = self.on_end, None
        if on_end:
            on_end()

    def _end_if_unread(self, exiting: bool) -> None:
        reader, since = self._reader, self._idle_since
        if not reader or since is None:
            return
        is_over = reader.call.answered or (reader.status or 0) >= 400
        patience_ms = _UNREAD_STREAM_MS if reader.is_stream else _UNREAD_REPLY_MS
        if exiting or now() - since >= (_UNREAD_AFTER_ANSWER_MS if is_over else patience_ms):
            reader.end(False, None, "caller" if reader.is_stream else None, since)


def _place(scope: Scope, head: RequestHead, found: Found) -> Placement:
    pushed_task = found.request.method == "PushNotification" and bounded_id(found.request.params.task_id)
    if pushed_task and (task_scope := scopes_by_task.get(pushed_task)):
        return place_child(task_scope)
    return place_child(scope, parse_traceparent(header(head.headers, "traceparent")))
