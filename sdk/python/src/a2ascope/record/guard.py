import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_warned: set[str] = set()


def warn_once(topic: str, message: str) -> None:
    """Tells the user about a problem, once for each topic."""
    if topic in _warned:
        return
    _warned.add(topic)
    # The host may have closed or replaced standard error.
    with suppress(Exception):
        sys.stderr.write(f"a2ascope: {message}\n")


def guard(action: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T | None:
    """Runs the SDK's own code on the agent's stack. A fault in it costs a record, never the agent's request."""
    try:
        return action(*args, **kwargs)
    except Exception:
        _report_fault()
        return None


def guarded(action: Callable[P, T]) -> Callable[P, T | None]:
    """`guard` for every call of a function."""

    @wraps(action)
    def run(*args: P.args, **kwargs: P.kwargs) -> T | None:
        try:
            return action(*args, **kwargs)
        except Exception:
            _report_fault()
            return None

    return run


def _report_fault() -> None:
    if "fault" not in _warned:
        with suppress(Exception):
            from traceback import format_exc

            warn_once("fault", f"something could not be recorded: {format_exc(chain=False).rstrip()}")
