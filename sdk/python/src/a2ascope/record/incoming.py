import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..wire.card import Card
from ..wire.http import HeaderMap, RequestHead, header, media_type, split_url
from ..wire.json import parse_json
from ..wire.model import CallError, Method, is_send
from ..wire.request import RequestParams, might_be_a2a
from ..wire.telemetry import Attr
from .agents import Address, AgentRef, learn_own_card, name_of
from .body import Body, read_request_body
from .call import Call, CallRequest, Closer
from .guard import guarded
from .hand_off_mark import hand_off_to, is_marked
from .http_call import Found, recognize, start_reading
from .recording import Placement, Recording, bounded_id, now
from .reply_reader import ReplyReader
from .reporter import finish, track
from .resource import fallback_name
from .scope import Scope, note_arrival, place_incoming, scope_of, scopes_by_message, scopes_by_task
from .settings import settings
from .trace_context import read_trace_headers

_MAX_CAPTURED_BYTES = 4 * 1024 * 1024
# How much of a response is held while the request's body is still on its way.
_MAX_EARLY_BYTES = 256 * 1024
_TEXT_TYPE = re.compile(r"\A\Z|\Atext/|json|xml|x-www-form-urlencoded")
_KNOWN_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")


class Connection(NamedTuple):
    local_port: int | None
    remote_address: str | None
    remote_port: int | None

    @staticmethod
    def between(local: object, remote: object) -> "Connection":
        """From socket addresses. Those of a Unix socket have no port."""
        here, there = (end if isinstance(end, (tuple, list)) else (None, None) for end in (local, remote))
        return Connection(here[1], there[0], there[1])


class _Outcome(NamedTuple):
    closed_by: Closer | None
    time: float


class Incoming:
    """A request that this process serves: a call, a root, or most often nothing to record. Its methods never raise."""

    is_running = True
    """The application has not returned, so whatever runs in this context is still this request's."""

    peek: Callable[[], bytes] | None = None
    """What the server holds of a body that the application has not read, as when it refuses a request at once."""

    _superseded: Callable[[], bool] | None = None
    _unconfirmed: Call | None = None
    _call: Recording | None = None
    _hand_off: Call | None = None
    _reader: ReplyReader | None = None
    _root: Recording | None = None
    _status: int | None = None
    _response: tuple[HeaderMap, str | None, Body] | None = None
    _outcome: _Outcome | None = None
    _early_bytes = 0

    def __init__(self, head: RequestHead, connection: Connection) -> None:
        self._head = head
        self._connection = connection
        self._start_time = now()
        self._at = Address(str(connection.local_port), split_url(head.url).path)
        self._agent = AgentRef(at=self._at)
        self._captured = head.method != "OPTIONS" and settings().captures(head.url)
        # None once it is known what the request is.
        self._request_body: Body | None = Body()
        self._early_steps: list[Callable[[], None]] = []
        if is_marked(header(head.headers, "tracestate")):
            self._look_for_hand_off()
        self.wants_bodies = not self._hand_off and (self._captured or might_be_a2a(head))
        """False when neither body needs to be looked at."""
        length = head.headers.get("content-length")
        has_body = length != "0" and (head.method in ("POST", "PUT", "PATCH") or length is not None)
        if not self.wants_bodies or not has_body:
            self.request_end(True)

    @property
    def is_hand_off(self) -> bool:
        return self._hand_off is not None

    def new_scope(self) -> Scope:
        return Scope(self._agent, self._owner, self._is_superseded, incoming=self)

    @guarded
    def request_data(self, chunk: bytes) -> None:
        if self._request_body:
            self._request_body.add(chunk)

    @guarded
    def request_end(self, complete: bool) -> None:
        sent, self._request_body = self._request_body, None
        if not sent:
            return
        encoding = header(self._head.headers, "content-encoding")
        found = None
        if self.wants_bodies:
            found = recognize(self._head, read_request_body(sent, encoding, complete), self._at.origin)
        if found:
            self._as_call(found)
        if found and found.certain:
            self._captured = False
        else:
            self._superseded = note_arrival(self._head.method if self._head.method in _KNOWN_METHODS else "")
        if self._captured:
            root = self._as_root()
            body = _render_plain(self._head.headers, encoding, sent)
            root.set({Attr.request_body: body, Attr.request_bytes: sent.size})
            track(root)
        steps, self._early_steps = self._early_steps, []
        for step in steps:
            step()

    @guarded
    def response_head(self, status: int, headers: Callable[[], HeaderMap], *, is_decoded: bool = False) -> None:
        """`is_decoded` says that the server applies the content encoding after `response_data` has seen the bytes."""
        if self._outcome:
            return
        self._status = status
        if self._is_reading:
            given = headers()
            encoding = None if is_decoded else header(given, "content-encoding")
            self._once_known(self._read_head, status, given, encoding)

    @guarded
    def response_data(self, chunk: bytes) -> None:
        if not chunk or not self._is_reading:
            return
        self._early_bytes += len(chunk)
        if self._request_body and self._early_bytes > _MAX_EARLY_BYTES:
            self.request_end(False)
        self._once_known(self._read_data, chunk)

    @guarded
    def response_end(self, closed_by: Closer | None = None, time: float | None = None) -> None:
        """`closed_by` is given when the response was cut short."""
        if self._outcome:
            return
        peek, self.peek = self.peek, None
        if peek and self._request_body:
            self.request_data(peek())
        self.request_end(False)
        outcome = self._outcome = _Outcome(closed_by, time or now())
        reader, self._reader, self._unconfirmed = self._reader, None, None
        if reader:
            reader.end(not closed_by, None, closed_by, outcome.time)
        if self._hand_off:
            self._end_hand_off(self._hand_off, outcome)
        if self._root:
            self._end_root(self._root, outcome)

    def returned(self, thrown: BaseException | None) -> None:
        """The application is done. Its server answers 500 for it if it has begun no response."""
        self.is_running = False
        if self._status is None and (thrown is None or isinstance(thrown, Exception)):
            self.response_head(500, dict)
            self.response_end()
        else:
            self.response_end("callee")

    def confirm(self, method: Method) -> None:
        """Told that a request that only looked like A2A has reached an A2A handler."""
        call = self._unconfirmed
        if call and call.method == method:
            self._adopt(call)

    @property
    def _is_reading(self) -> bool:
        return not self._outcome and (self._request_body is not None or self._reader is not None or self._captured)

    def _owner(self) -> Recording:
        return self._call or self._as_root()

    def _is_superseded(self) -> bool:
        return self._superseded is not None and self._superseded()

    def _once_known(self, step: Callable[..., None], *arguments: object) -> None:
        """A response may begin before the body that says what it answers has been read."""
        if self._request_body:
            self._early_steps.append(partial(step, *arguments))
        else:
            step(*arguments)

    def _read_head(self, status: int, headers: HeaderMap, encoding: str | None) -> None:
        if self._reader:
            self._reader.head(status, headers, encoding)
        if self._captured:
            self._response = (headers, encoding, Body(_MAX_CAPTURED_BYTES))

    def _read_data(self, chunk: bytes) -> None:
        if self._reader:
            self._reader.data(chunk)
        if self._response:
            self._response[2].add(chunk)

    def _place(self, method: Method | None = None) -> Placement:
        return place_incoming(self._agent, read_trace_headers(self._head.headers), method)

    def _new_call(self, request: CallRequest, placement: Placement) -> Call:
        call = Call("server", request, placement, self._start_time)
        call.describe_http(self._head)
        connection = self._connection
        call.recording.set({Attr.client_address: connection.remote_address, Attr.client_port: connection.remote_port})
        return call

    def _as_call(self, found: Found) -> None:
        placement = self._place(found.request.method)
        placement.session = self._root.attributes.get(Attr.session_id) if self._root else None
        call = self._new_call(found.request, placement)
        call.on_card = partial(_learn_served_card, self._agent, found.mount)
        self._reader = start_reading(call, found)
        if found.certain:
            self._adopt(call)
        else:
            self._unconfirmed = call

    def _adopt(self, call: Call) -> None:
        call.open()
        self._unconfirmed = None
        self._agent.is_callee = call.method != "PushNotification"
        self._call = call.recording
        self._superseded = note_arrival("send" if is_send(call.method) else call.method)
        if is_send(call.method):
            remember_send(call, scope_of(call.recording, self._superseded))

    def _look_for_hand_off(self) -> None:
        name, _ = name_of(self._agent, fallback_name())
        caller = hand_off_to(name, str(self._head.headers["tracestate"]))
        placement = self._place("SendMessage")
        if not caller or not placement.parent_id:
            return
        placement.parent_id = caller
        self._hand_off = self._new_call(CallRequest("SendMessage", "CUSTOM", "1.0", RequestParams()), placement)
        self._hand_off.open()
        self._call = self._hand_off.recording
        self._captured = False

    def _end_hand_off(self, call: Call, outcome: _Outcome) -> None:
        status = self._status
        call.recording.set({Attr.http_status: status})
        error = CallError("http", str(status), f"HTTP {status}") if status and status >= 400 else None
        call.end(error, outcome.closed_by, outcome.time)

    def _as_root(self) -> Recording:
        if self._root:
            return self._root
        method, redactor = self._head.method, settings().filter.redactor
        name = f"{method} {redactor.url(self._at.path or '/')[:256]}"
        root = self._root = Recording("root", "server", name, self._place(), self._start_time)
        root.set({Attr.http_method: method, Attr.url: redactor.url(self._head.url)})
        if self._outcome:
            self._end_root(root, self._outcome)
        return root

    def _end_root(self, root: Recording, outcome: _Outcome) -> None:
        status, response, self._response = self._status, self._response, None
        root.set(
            {
                Attr.http_status: status,
                Attr.error_type: str(status) if status and status >= 500 else None,
                Attr.closed_by: outcome.closed_by,
                Attr.response_body: _render_plain(*response) if response else None,
                Attr.response_bytes: response[2].size if response else None,
            }
        )
        finish(root, outcome.time)


def remember_send(call: Call, scope: Scope) -> None:
    """Lets the message's executor, and the task's pushes, find this call from any context."""
    if message_id := call.recording.attributes.get(Attr.message_id):
        scopes_by_message.set(message_id, scope)

    def on_task(task_id: str) -> None:
        if (known_id := bounded_id(task_id)) and not scopes_by_task.get(known_id):
            scopes_by_task.set(known_id, scope)

    call.on_task = on_task


def _learn_served_card(agent: AgentRef, at: Address, card: Card) -> None:
    agent.card = card
    learn_own_card(card, at)


def _render_plain(headers: HeaderMap, encoding: str | None, body: Body) -> str | None:
    """An upload or an image is recorded by its size alone."""
    text = body.text(encoding) if _TEXT_TYPE.search(media_type(headers)) else None
    if not text:
        return None
    json = parse_json(text)
    return settings().filter.plain(text if json is None else json)
