import sys
from contextlib import suppress

_warned: set[str] = set()


def warn_once(topic: str, message: str) -> None:
    """Tells the user about a problem, once for each topic."""
    if topic in _warned:
        return
    _warned.add(topic)
    # The host may have closed or replaced standard error.
    with suppress(Exception):
        sys.stderr.write(f"a2ascope: {message}\n")
