"""What an instance leaves for `a2ascope-run`, which sends the last heartbeat of one that cannot."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...wire.telemetry import Attr
from .heartbeat import InstanceState

# Not the variable of `a2ascope run`, whose files are the Node SDK's.
RUN_DIR_VARIABLE = "A2ASCOPE_PYTHON_RUN_DIR"
RUN_PID_VARIABLE = "A2ASCOPE_PYTHON_RUN_PID"


class StateFile(NamedTuple):
    state: InstanceState
    endpoint: str
    token: str | None
    held_signals: list[int]
    time_left_s: float | None = None
    """Set by an instance that has left its last heartbeat to its parent: what remains of its 2 s."""

    @property
    def pid(self) -> int:
        return int(self.state.resource["process.pid"])

    def write(self, folder: str) -> bool:
        """The folder is private to its user. A full disk costs only the quick report of a crash."""
        with suppress(OSError):
            new = self._path(folder).with_suffix(".new")
            new.write_text(json.dumps(self))
            new.replace(self._path(folder))
            return True
        return False

    def remove(self, folder: str) -> None:
        with suppress(OSError):
            self._path(folder).unlink()

    def _path(self, folder: str) -> Path:
        return Path(folder, f"{self.state.resource[Attr.instance_id]}.json")


def read_state_files(folder: str) -> list[StateFile]:
    files = []
    for path in Path(folder).glob("*.json"):
        # An instance that ends in good order removes its file, at any moment.
        with suppress(OSError, ValueError, TypeError):
            state, *rest = json.loads(path.read_text())
            files.append(StateFile(InstanceState(*state), *rest))
    return files


def is_child_of_runner() -> bool:
    return os.environ.get(RUN_PID_VARIABLE) == str(os.getppid())
