from collections.abc import Callable

from ..wire.http import HeaderMap, is_event_stream
from ..wire.model import CallError
from ..wire.reply import Reply, decode_reply, decode_stream_event, reply_confirms_a2a
from ..wire.sse import SseEvent, SseParser
from ..wire.telemetry import Attr
from .body import Body, Decompressor, create_decompressor, is_encoded
from .call import Call, Closer
from .reporter import count_undecoded


class ReplyReader:
    """Feeds an HTTP response to its call. A call that may not be A2A is opened only if the reply shows that it is."""

    on_confirmed: Callable[[], None] | None = None
    """Told when the reply has confirmed such a call."""
    status: int | None = None
    is_stream = False

    _encoding: str | None = None
    _body: Body | None = None
    _events: SseParser | None = None
    _decompressor: Decompressor | None = None
    _size = 0
    _done = False

    def __init__(self, call: Call) -> None:
        self.call = call
        self._headers: HeaderMap = {}

    def head(self, status: int, headers: HeaderMap, encoding: str | None) -> None:
        """`encoding` is that of the bytes that `data` will be given."""
        self.status, self._headers, self._encoding = status, headers, encoding
        self.call.responded(status, headers)
        self.is_stream = is_event_stream(headers) and status < 400
        if not self.is_stream:
            self._body = Body()
            return
        self._events = SseParser()
        self.call.recording.attributes[Attr.chunk_count] = 0
        if is_encoded(encoding):
            self._decompressor = create_decompressor(encoding)
            if not self._decompressor:
                self._give_up()

    def data(self, chunk: bytes) -> None:
        if self._done:
            return
        self._size += len(chunk)
        if self._body:
            self._body.add(chunk)
        elif events := self._events:
            try:
                plain = self._decompressor.decompress(chunk) if self._decompressor else chunk
            except Exception:
                self._give_up()
            else:
                self._read_events(events.push(plain))

    def end(
        self, complete: bool, error: CallError | None = None, closed_by: Closer | None = None, time: float | None = None
    ) -> None:
        """`complete` says that the whole response has passed."""
        if self._done or self.call.recording.ended:
            return
        self._done = True
        body, events = self._body, self._events
        self._body = self._events = None
        try:
            if complete and events:
                self._read_events(events.end())
            if self.status is not None:
                self.call.recording.attributes[Attr.response_bytes] = self._size
                if body:
                    self._read_whole(self.status, body, complete)
        finally:
            self.call.end(error, closed_by, time)

    def _read_whole(self, status: int, body: Body, complete: bool) -> None:
        text = None if body.overflowed else body.text(self._encoding)
        reply = decode_reply(self.call.method, status, text or "")
        # Part of a body says nothing, but a failing status does.
        if (complete or reply.error or reply.item or reply.card) and self._confirms(reply):
            self.call.reply(reply)

    def _read_events(self, events: list[SseEvent]) -> None:
        for event in events:
            # The start of an event that was too long cannot be parsed, so its file bytes and secrets cannot be found.
            reply = Reply({}, undecodable=True) if event.truncated else decode_stream_event(event)
            if not self._confirms(reply):
                self._events = None
                return
            self.call.chunk(reply)

    def _confirms(self, reply: Reply) -> bool:
        if self.call.recording.tracked:
            return True
        if not reply_confirms_a2a(self.call.method, self._headers, reply.body):
            return False
        self.call.open()
        if self.on_confirmed:
            self.on_confirmed()
        return True

    def _give_up(self) -> None:
        self._decompressor = self._events = None
        if self.call.recording.tracked:
            count_undecoded(self.call.recording.side)
