"""`a2ascope-run`: runs a command with the SDK preloaded into every Python below it, and ends the way it ends."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from .record.delivery.state_file import RUN_DIR_VARIABLE, RUN_PID_VARIABLE
from .runner.arguments import read_arguments
from .runner.instances import Instances
from .runner.signals import SignalRelay

__all__ = ["main"]

_PRELOAD = Path(__file__).resolve().with_name("preload")


def main() -> NoReturn:
    command, variables = read_arguments(sys.argv[1:], os.environ)
    run_dir = _make_run_dir()
    try:
        code = _run(command, variables, run_dir)
    finally:
        if run_dir:
            shutil.rmtree(run_dir, ignore_errors=True)
    if code < 0:
        _die_of(-code)
    sys.exit(code)


def _run(command: list[str], variables: dict[str, str], run_dir: str | None) -> int:
    """Returns the exit code, which is negative for a signal."""
    env = {
        **os.environ,
        **variables,
        "PYTHONPATH": os.pathsep.join(filter(None, [str(_PRELOAD), os.environ.get("PYTHONPATH")])),
        RUN_DIR_VARIABLE: run_dir or "",
        RUN_PID_VARIABLE: str(os.getpid()),
    }
    instances = Instances(run_dir)
    with SignalRelay() as relay:
        try:
            # Descriptors that this process inherited, such as a socket from systemd, are meant for the command.
            child = subprocess.Popen(command, env=env, close_fds=False)
        except OSError as error:
            return _explain_failed_start(command[0], error)
        while (code := child.poll()) is None:
            for number, is_to_group in relay.wait(instances.LOOK_EVERY_S):
                if not is_to_group:
                    child.send_signal(number)
                instances.note_signal(number, None if is_to_group else child.pid)
            instances.look(child.pid)
        return instances.report_ends(child.pid, code)


def _make_run_dir() -> str | None:
    """Where instances leave their latest heartbeat. On a read-only disk, the collector notices a crash by itself."""
    try:
        return tempfile.mkdtemp(prefix="a2ascope-run-")
    except OSError:
        return None


def _explain_failed_start(program: str, error: OSError) -> int:
    """Returns the exit code that a shell would give."""
    is_missing = isinstance(error, FileNotFoundError)
    reason = "command not found" if is_missing else (error.strerror or str(error)).lower()
    sys.stderr.write(f'a2ascope: cannot run "{program}": {reason}\n')
    if program.endswith(".py"):
        sys.stderr.write(f"To run a script, name its interpreter: a2ascope-run -- python {program}\n")
    return 127 if is_missing else 126


def _die_of(number: int) -> NoReturn:
    if sys.platform != "win32":
        import resource

        # The command has left its own core, if any.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError):
        signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    sys.exit(128 + number)


if __name__ == "__main__":
    main()
