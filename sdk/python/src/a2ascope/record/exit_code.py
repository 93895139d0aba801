"""The code that `sys.exit` was given, which Python does not tell exit handlers. This loads at start-up."""

import sys
from functools import wraps

_latest: SystemExit | None = None


def watch_sys_exit() -> None:
    original = sys.exit

    @wraps(original)
    def exit(status: str | int | None = None, /) -> None:
        global _latest
        try:
            original(status)
        except SystemExit as request:
            # In any other thread it ends only that thread.
            threading = sys.modules.get("threading")
            if not threading or threading.current_thread() is threading.main_thread():
                _latest = request
            raise

    sys.exit = exit  # type: ignore[assignment]


def is_uncaught(exception: BaseException) -> bool:
    """Its traceback begins at the last frame that saw it. If that frame caught it for good, the frame has run on."""
    from opcode import opname

    traceback = exception.__traceback__
    if not traceback:
        return False
    frame = traceback.tb_frame
    last_step = opname[frame.f_code.co_code[frame.f_lasti]]
    return traceback.tb_lasti == frame.f_lasti or last_step in ("RERAISE", "RAISE_VARARGS")


def requested_exit_code() -> int | None:
    if _latest is None or not is_uncaught(_latest):
        return None
    code = _latest.code
    return code & 0xFF if isinstance(code, int) else 0 if code is None else 1
