"""Sees the process end, without changing how it ends."""

import atexit
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

from .delivery.heartbeat import Ending, ending_of
from .exit_code import is_uncaught, requested_exit_code

_SIGNALS = (signal.SIGTERM, signal.SIGINT)

_set_handler, _get_handler, _exit_now = signal.signal, signal.getsignal, os._exit
_is_holding = False
_on_end: Callable[[Ending], object] | None = None
_on_hold: Callable[[list[int]], None] | None = None


def watch_exit(on_end: Callable[[Ending], object], on_hold: Callable[[list[int]], None]) -> None:
    """Calls `on_end` just before the process ends. `on_hold` is told which signals would kill at once but for this."""
    global _on_end, _on_hold, _set_handler, _get_handler, _exit_now
    if _on_end:
        return
    _on_end, _on_hold = on_end, on_hold
    atexit.register(lambda: on_end(_ending_of_interpreter()))
    # A child of `multiprocessing` leaves this way, past all exit handlers.
    _exit_now = os._exit
    os._exit = wraps(_exit_now)(_exit_after_flush)
    # Where pickle is to look for it.
    os._exit.__module__ = "os"
    _set_handler, _get_handler = signal.signal, signal.getsignal
    signal.signal = wraps(_set_handler)(_set_in_disguise)
    signal.getsignal = wraps(_get_handler)(_get_in_disguise)


def hold_signals() -> None:
    """Catches the signals that are left to kill, from now on."""
    global _is_holding
    # The first process of a container is not killed by default, so there is no death to come before.
    _is_holding = os.getpid() != 1
    if _is_holding:
        _replace_handlers(signal.SIG_DFL, _die_after_flush)
    _tell_held()


def release_signals() -> None:
    """For a forked child, which may spend its life in native code, where no handler of Python's gets to run."""
    global _is_holding
    _is_holding = False
    _replace_handlers(_die_after_flush, signal.SIG_DFL)


def _replace_handlers(old: object, new: Any) -> None:
    # Only the main thread may.
    with suppress(ValueError):
        for number in _SIGNALS:
            if _get_handler(number) is old:
                _set_handler(number, new)


def _tell_held() -> None:
    if _on_hold:
        _on_hold([int(number) for number in _SIGNALS if _get_handler(number) is _die_after_flush])


def _die_after_flush(number: int, _frame: object) -> None:
    # From here on, a second signal kills at once.
    _set_handler(number, signal.SIG_DFL)
    try:
        _tell_held()
        if _on_end:
            _on_end(ending_of(-number))
    finally:
        signal.raise_signal(number)


# Libraries look at a signal's handler to decide whether to call it, to replace it or to kill. And uvicorn puts the
# default back in order to die of it. So ours passes for the default, in both directions.
def _set_in_disguise(signalnum: Any, handler: Any) -> Any:
    is_held = _is_holding and signalnum in _SIGNALS
    before = _set_handler(signalnum, _die_after_flush if is_held and handler is signal.SIG_DFL else handler)
    if is_held:
        _tell_held()
    return signal.SIG_DFL if before is _die_after_flush else before


def _get_in_disguise(signalnum: Any) -> Any:
    handler = _get_handler(signalnum)
    return signal.SIG_DFL if handler is _die_after_flush else handler


def _exit_after_flush(status: int) -> Any:
    if _on_end and isinstance(status, int):
        _on_end(ending_of(status & 0xFF))
    _exit_now(status)


def _ending_of_interpreter() -> Ending:
    """A guess, since Python tells exit handlers nothing."""
    uncaught = getattr(sys, "last_value", None)
    code = requested_exit_code()
    # A prompt and a test runner leave exceptions there that they have dealt with.
    if uncaught is not None and not hasattr(sys, "ps1") and is_uncaught(uncaught):
        code = -signal.SIGINT if isinstance(uncaught, KeyboardInterrupt) else 1
    return ending_of(code or 0)._replace(is_guess=True)
