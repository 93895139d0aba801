"""Whether the event loops are blocked. One that is may hold replies and chunks that nothing shows yet."""

import sys
from contextlib import suppress
from typing import Any

from ..wire.telemetry import Attr
from .recording import Recording, now

_STREAMS = ("SendStreamingMessage", "SubscribeToTask")
_WORTH_TELLING_MS = 500


class Loops:
    def __init__(self) -> None:
        # Each loop, with when it was asked for a sign of life that it has yet to give.
        self._asked_at: dict[Any, float | None] = {}
        # The loop that reads each open stream.
        self._readers: dict[Recording, Any] = {}

    def note_running(self, call: Recording | None = None) -> None:
        running = getattr(sys.modules.get("asyncio"), "_get_running_loop", None)
        if running and (loop := running()):
            self._asked_at.setdefault(loop, None)
            if call and call.side == "client" and call.name in _STREAMS:
                self._readers[call] = loop

    def note_end(self, span: Recording) -> None:
        if loop := self._readers.pop(span, None):
            self._note_delay(loop, span)

    def seen_until(self, time: float) -> float:
        """Up to when every loop has seen what reached it."""
        until = time
        for loop, asked_at in self._asked_at.copy().items():
            if not loop.is_running():
                del self._asked_at[loop]
            elif asked_at is not None:
                until = min(until, asked_at)
            else:
                self._asked_at[loop] = time
                # It may have been closed since.
                with suppress(RuntimeError):
                    loop.call_soon_threadsafe(self._answer, loop)
        return until

    def _answer(self, loop: object) -> None:
        for stream, reader in self._readers.copy().items():
            if reader is loop:
                self._note_delay(loop, stream)
        self._asked_at[loop] = None

    def _note_delay(self, loop: object, stream: Recording) -> None:
        asked_at = self._asked_at.get(loop)
        blocked_ms = int(now() - max(asked_at, stream.start_time)) if asked_at else 0
        if blocked_ms >= max(_WORTH_TELLING_MS, stream.attributes.get(Attr.blocked_ms, 0)):
            stream.attributes[Attr.blocked_ms] = blocked_ms
