"""Ends a wait from another thread: that of a task by cancelling it, and that of a thread by cutting its socket."""

import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

# The frames between a library's read and the system's.
_SOCKET_FRAMES = 3


class InterventionError(RuntimeError):
    """What the agent's code gets."""

    def __init__(self, code: Literal["DEADLOCK_BROKEN", "DEPTH_LIMIT"], message: str) -> None:
        super().__init__(message)
        self.code = code

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.code, str(self))


class Breaker:
    """Each wait runs in `with breaker`, which raises the error once `abort` has been called."""

    error: InterventionError | None = None
    on_abort: Callable[[InterventionError], object] | None = None

    _thread: int | None = None
    _task: Any = None
    _has_cancelled = False

    def __init__(self) -> None:
        # So that a thread cannot move on to another socket while its own is being looked for.
        self._lock = threading.RLock()

    def __enter__(self) -> None:
        asyncio = sys.modules.get("asyncio")
        with self._lock:
            if self.error:
                raise self.error
            self._thread = threading.get_ident()
            self._task = asyncio.current_task() if asyncio and asyncio._get_running_loop() else None

    def __exit__(self, _kind: object, thrown: BaseException | None, _traceback: object) -> None:
        with self._lock:
            task, self._task, self._thread = self._task, None, None
        if not self.error or thrown is self.error:
            return
        # From 3.11 a task counts its cancels, and so can tell whether somebody else wants one too.
        is_only_cancel = self._has_cancelled and (not hasattr(task, "uncancel") or task.uncancel() == 0)
        is_cancel = type(thrown).__name__ == "CancelledError"
        if thrown is None or isinstance(thrown, Exception) or (is_cancel and is_only_cancel):
            raise self.error from None

    def abort(self, error: InterventionError) -> None:
        with self._lock:
            self.error = error
            task = self._task
            # A task that is running, and not suspended, waits in a call that blocks its loop.
            if self._thread and (not task or sys.modules["asyncio"].current_task(task.get_loop()) is task):
                _cut_socket(self._thread)
            if task:
                task.get_loop().call_soon_threadsafe(self._cancel, task)
        if self.on_abort:
            self.on_abort(error)

    def _cancel(self, task: Any) -> None:
        if self._task is task:
            self._has_cancelled = task.cancel()


def _cut_socket(thread: int) -> None:
    """No library tells which of its pooled connections a request has, but the thread that is reading it shows that."""
    frame = sys._current_frames().get(thread)
    for _ in range(_SOCKET_FRAMES):
        if not frame:
            return
        holder = frame.f_locals.get("self")
        found = getattr(holder, "_sock", holder)
        if isinstance(found, socket.socket):
            # Beneath any TLS, whose state belongs to the reading thread.
            with suppress(OSError):
                socket.socket.shutdown(found, socket.SHUT_RDWR)
            return
        frame = frame.f_back
