"""Server-sent events: https://html.spec.whatwg.org/multipage/server-sent-events.html#event-stream-interpretation"""

import codecs
from dataclasses import dataclass

_DEFAULT_MAX_EVENT_CHARS = 8 * 1024 * 1024
_FIELD_NAME_CHARS = len("event: ")


@dataclass(slots=True)
class SseEvent:
    type: str
    """`message` unless the stream names another."""
    data: str
    truncated: bool = False
    """The event was over the parser's limit, and `data` is only its start."""


class _BoundedText:
    """Text that is joined once, so that one that arrives in many pieces costs linear time."""

    def __init__(self, limit: int) -> None:
        self.pieces: list[str] = []
        self.was_cut = False
        self._room = limit

    def add(self, text: str) -> None:
        self.was_cut |= len(text) > self._room
        if kept := text[: self._room]:
            self.pieces.append(kept)
            self._room -= len(kept)


class SseParser:
    """Takes a stream in chunks that may end anywhere, and holds at most one bounded event."""

    def __init__(self, max_event_chars: int = _DEFAULT_MAX_EVENT_CHARS) -> None:
        self._max_event_chars = max_event_chars
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")
        self._line = self._new_line()
        self._after_carriage_return = False
        self._type = ""
        self._data: _BoundedText | None = None

    def push(self, chunk: bytes | str) -> list[SseEvent]:
        """The events that this chunk completes."""
        text = chunk if isinstance(chunk, str) else self._decoder.decode(chunk)
        if not text:
            return []
        events: list[SseEvent] = []
        fresh = text.removeprefix("\n") if self._after_carriage_return else text
        *lines, rest = fresh.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        for line in lines:
            if self._line.pieces or len(line) > self._max_event_chars:
                self._line.add(line)
                self._end_line(events)
            else:
                self._read_line(line, False, events)
        if rest:
            self._line.add(rest)
        self._after_carriage_return = text.endswith("\r")
        return events

    def end(self) -> list[SseEvent]:
        """The event that the stream ended in the middle of, if any. Browsers drop it; some A2A clients read it."""
        events = self.push(self._decoder.decode(b"", final=True))
        if self._line.pieces:
            self._end_line(events)
        self._end_line(events)
        return events

    def _new_line(self) -> _BoundedText:
        return _BoundedText(self._max_event_chars + _FIELD_NAME_CHARS)

    def _end_line(self, events: list[SseEvent]) -> None:
        line, self._line = self._line, self._new_line()
        self._read_line("".join(line.pieces), line.was_cut, events)

    def _read_line(self, line: str, was_cut: bool, events: list[SseEvent]) -> None:
        if not line:
            if self._data and self._data.pieces:
                events.append(SseEvent(self._type or "message", "".join(self._data.pieces), self._data.was_cut))
            self._type, self._data = "", None
            return
        name, _, value = line.partition(":")
        value = value.removeprefix(" ")
        if name == "event":
            self._type = value
        elif name == "data":
            if self._data is None:
                self._data = _BoundedText(self._max_event_chars)
            else:
                self._data.add("\n")
            self._data.add(value)
            self._data.was_cut |= was_cut
