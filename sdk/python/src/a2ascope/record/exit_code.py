"""The code that `sys.exit` was given, which Python does not tell exit handlers. This loads at start-up."""

import sys

_latest: SystemExit | None = None


def watch_sys_exit() -> None:
    original = sys.exit

    def exit(status: str | int | None = None, /) -> None:
        global _latest
        try:
            original(status)
        except SystemExit as request:
            _latest = request
            raise

    exit.__doc__ = original.__doc__
    sys.exit = exit  # type: ignore[assignment]


def reached_top(exception: BaseException) -> bool:
    """Whether it left the program's outermost frame, rather than being caught on the way or ending a thread."""
    traceback = exception.__traceback__
    if not traceback or traceback.tb_frame.f_back:
        return False
    frame = traceback.tb_frame
    # A frame that caught it has run on since.
    is_uncaught = traceback.tb_lineno == frame.f_lineno or _is_reraise(frame.f_code.co_code[frame.f_lasti])
    return is_uncaught and frame.f_code.co_name in ("<module>", "_run_module_as_main")


def _is_reraise(operation: int) -> bool:
    from opcode import opname

    return opname[operation] in ("RERAISE", "RAISE_VARARGS")


def requested_exit_code() -> int | None:
    if _latest is None or not reached_top(_latest):
        return None
    code = _latest.code
    return code & 0xFF if isinstance(code, int) else 0 if code is None else 1
