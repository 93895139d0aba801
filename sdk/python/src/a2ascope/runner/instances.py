"""What `a2ascope-run` does for instances that cannot act for themselves, from the files that they leave."""

import os
import signal
import sys
import time
from contextlib import suppress
from threading import Thread
from typing import NamedTuple

from ..record.delivery.heartbeat import Ending, ending_of, heartbeat_request
from ..record.delivery.post import Line, Target, post
from ..record.delivery.state_file import StateFile, read_state_files

_REPORT_TIMEOUT_S = 1.5
# The SDK may delay an exit by 2 s.
_SIGNAL_GRACE_S = 1.8
_KILLED = Ending("crash", "killed")


class _Overdue(NamedTuple):
    signal: int
    deadline: float


class Instances:
    LOOK_EVERY_S = 0.2

    def __init__(self, folder: str | None) -> None:
        self._folder = folder
        self._signalled: dict[int, _Overdue] = {}
        # The processes that were killed in place of a signal that they could not act on.
        self._forced: dict[int, int] = {}
        self._gone: set[int] = set()
        self._stopped_by: int | None = None
        self._reports: list[tuple[Thread, float]] = []

    def note_signal(self, number: int, only_pid: int | None) -> None:
        """The SDK catches SIGTERM and SIGINT in order to send what is left, which native code may keep it from doing.

        Without the SDK such a process would be dead, so it is killed. `only_pid` is the signal's one recipient.
        """
        if number in (signal.SIGTERM, signal.SIGINT):
            self._stopped_by = number
        for file in self._read():
            if number in file.held_signals and only_pid in (None, file.pid):
                self._signalled.setdefault(file.pid, _Overdue(number, time.monotonic() + _SIGNAL_GRACE_S))

    def look(self, child_pid: int) -> None:
        """While the command runs: a server's worker may die, and be replaced, without the command ending."""
        gone_before, self._gone = self._gone, set()
        self._reports = [report for report in self._reports if report[0].is_alive()]
        for file in self._read():
            overdue = self._signalled.get(file.pid)
            if overdue and time.monotonic() > overdue.deadline:
                del self._signalled[file.pid]
                if overdue.signal in file.held_signals:
                    self._forced[file.pid] = overdue.signal
                    with suppress(OSError):
                        os.kill(file.pid, signal.SIGKILL)
            elif file.pid != child_pid and not _is_alive(file.pid):
                # Not at first sight: a launcher in between may be about to say how it ended.
                if file.pid in gone_before:
                    self._report(file, ending_of(-self._stopped_by) if self._stopped_by else _KILLED)
                self._gone.add(file.pid)

    def report_ends(self, child_pid: int, code: int) -> int:
        """Sends the last heartbeat of each instance that is gone without one. Returns the code to end with."""
        code = -self._forced.get(child_pid, -code)
        for file in self._read():
            if file.pid == child_pid or not _is_alive(file.pid):
                # An instance that ends in good order leaves no file, so exit code 0 is its wrapper's, not its own.
                is_wrapper = code == 0 and file.time_left_s is None and not self._stopped_by
                self._report(file, _KILLED if is_wrapper else ending_of(code))
        for report, deadline in self._reports:
            report.join(deadline - time.monotonic())
        return code

    def _report(self, file: StateFile, ending: Ending) -> None:
        if forced := self._forced.get(file.pid):
            ending = ending_of(-forced)
        file.remove(self._folder or "")
        timeout_s = _REPORT_TIMEOUT_S if file.time_left_s is None else file.time_left_s
        report = Thread(target=_send, args=(file, ending, timeout_s), daemon=True)
        report.start()
        self._reports.append((report, time.monotonic() + timeout_s))

    def _read(self) -> list[StateFile]:
        return read_state_files(self._folder) if self._folder else []


def _send(file: StateFile, ending: Ending, timeout_s: float) -> None:
    """A collector that cannot be told now will miss the heartbeats later."""
    line = Line()
    post(line, Target(file.endpoint, file.token), "logs", heartbeat_request(file.state, ending), timeout_s)
    line.close()


def _is_alive(pid: int) -> bool:
    # There, the way to ask is the way to interrupt.
    if sys.platform == "win32":
        return True
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True
