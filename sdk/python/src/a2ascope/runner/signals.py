from __future__ import annotations

import select
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from typing import Any

# With those by which uvicorn and gunicorn are told to add workers, drop them or reopen their logs.
_FORWARDED = ("SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2", "SIGTTIN", "SIGTTOU")
_FROM_TERMINAL = ("SIGTTIN", "SIGTTOU")
_WITNESS_PATIENCE_S = 2


class SignalRelay:
    """Catches signals, and tells whether each went to the whole process group, as Ctrl-C does, or to us alone.

    A signal does not say, so an idle `cat` in the same group stands witness: if it still echoes, it was for us only.
    """

    def __enter__(self) -> SignalRelay:
        self._reader, self._writer = socket.socketpair()
        self._writer.setblocking(False)
        signal.set_wakeup_fd(self._writer.fileno())
        # At a terminal, these two are how a job in the background is stopped.
        names = [name for name in _FORWARDED if name not in _FROM_TERMINAL or not _has_terminal()]
        numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
        # What is ignored, as under nohup, is to stay so for the command.
        self._forwarded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
        for number in [*self._forwarded, *([signal.SIGCHLD] if hasattr(signal, "SIGCHLD") else [])]:
            signal.signal(number, lambda *_: None)
        self._witness = _start_witness()
        return self

    def __exit__(self, *_: object) -> None:
        self._dismiss_witness()
        signal.set_wakeup_fd(-1)
        self._reader.close()
        self._writer.close()

    def wait(self, timeout_s: float) -> list[tuple[int, bool]]:
        """Each signal to pass on, and whether the group has had it. A child's end cuts the wait short too."""
        if not select.select([self._reader], [], [], timeout_s)[0]:
            return []
        numbers = [number for number in self._reader.recv(64) if number in self._forwarded]
        is_to_group = bool(numbers) and self._ask_witness()
        return [(number, is_to_group) for number in numbers]

    def _ask_witness(self) -> bool:
        # A Windows console gives Ctrl-C to all its processes.
        if sys.platform == "win32":
            return True
        witness: Any = self._witness
        if not witness:
            return False
        with suppress(OSError):
            witness.stdin.write(b"?")
            if select.select([witness.stdout], [], [], _WITNESS_PATIENCE_S)[0] and witness.stdout.read(1):
                return False
        self._dismiss_witness()
        self._witness = _start_witness()
        return True

    def _dismiss_witness(self) -> None:
        if self._witness:
            with self._witness:
                self._witness.kill()


def _start_witness() -> subprocess.Popen[bytes] | None:
    try:
        pipe = subprocess.PIPE
        return subprocess.Popen(["cat"], bufsize=0, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
    except OSError:
        return None


def _has_terminal() -> bool:
    return any(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))
