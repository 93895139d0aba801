"""The processes of one run. Each example's `play.py` is handed a Stage."""

import os
import signal
import socket
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT

from .model import Script, ScriptedModel
from .quiet import QUIET_ENVIRONMENT

START_SECONDS = 180
STOP_SECONDS = 8


class StageError(Exception):
    pass


@dataclass(frozen=True)
class Address:
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def is_listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@dataclass(frozen=True)
class _Program:
    process: subprocess.Popen[bytes]
    address: Address | None
    relay: threading.Thread

    def wait(self) -> int:
        """Gives its exit code, once its last words are shown."""
        code = self.process.wait()
        self.relay.join(STOP_SECONDS)
        return code


class Stage:
    def __init__(self, folder: Path, endpoint: str, *, is_scripted: bool, own_otel: str | None) -> None:
        self._folder = folder
        self._endpoint = endpoint
        self._own_otel = own_otel
        self._model = ScriptedModel() if is_scripted else None
        self._scratch = tempfile.TemporaryDirectory(prefix="a2ascope-example-")
        self._programs: dict[str, _Program] = {}
        self._ports: set[int] = set()

    @property
    def scratch(self) -> str:
        """A folder that is removed at the end."""
        return self._scratch.name

    def address(self) -> Address:
        """A loopback address at which nothing listens yet."""
        while True:
            with socket.create_server(("127.0.0.1", 0)) as server:
                port = server.getsockname()[1]
            if port not in self._ports:
                self._ports.add(port)
                return Address(port)

    def agent(
        self,
        name: str,
        program: str,
        address: Address | None,
        env: Mapping[str, str] | None = None,
        *,
        script: Script | None = None,
        capture_route: str | None = None,
    ) -> None:
        """Starts `a2ascope-run --name NAME -- python PROGRAM`."""
        env = {**(env or {}), "A2ASCOPE_ENDPOINT": self._endpoint, "A2ASCOPE_NAME": name}
        if script and self._model:
            env |= {"OPENAI_BASE_URL": self._model.url_for(name, script), "OPENAI_API_KEY": "scripted"}
        flags = ["--name", name, *(["--capture-route", capture_route] if capture_route else [])]
        own_otel = [str(Path(__file__).with_name("own_otel.py")), self._own_otel] if self._own_otel else []
        run = str(Path(sysconfig.get_path("scripts"), "a2ascope-run"))
        self._start(name, [run, *flags, "--", sys.executable, *own_otel, program], address, env)

    def service(self, name: str, program: str, address: Address) -> None:
        """Starts a program that is no agent, without a2ascope."""
        self._start(name, [sys.executable, program], address, {})

    def _start(self, name: str, command: list[str], address: Address | None, env: Mapping[str, str]) -> None:
        port = {"PORT": str(address.port)} if address else {}
        env = {**os.environ, **QUIET_ENVIRONMENT, "PYTHONUNBUFFERED": "1", **port, **env}
        # In a session of its own, so that Ctrl-C reaches only the runner, which stops them all.
        process = subprocess.Popen(
            command, cwd=self._folder, env=env, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, start_new_session=True
        )
        relay = threading.Thread(target=self._relay, args=(name, process), daemon=True)
        self._programs[name] = _Program(process, address, relay)
        relay.start()

    def _relay(self, name: str, process: subprocess.Popen[bytes]) -> None:
        for line in process.stdout or ():
            # Agents that are stopped in mid-call print pages of tracebacks.
            if name in self._programs:
                print(f"{name} | {line.decode(errors='replace')}", end="", flush=True)

    def ready(self) -> None:
        """Waits until every server that was started listens."""
        deadline = time.monotonic() + START_SECONDS
        for name, program in self._programs.items():
            while program.address and not program.address.is_listening():
                if program.process.poll() is not None:
                    raise StageError(f"{name} ended with code {program.wait()} before it listened.")
                if time.monotonic() > deadline:
                    raise StageError(f"{name} did not listen at {program.address.url} within {START_SECONDS} s.")
                time.sleep(0.1)

    def finish(self, name: str) -> None:
        """Waits for a program that ends by itself."""
        if code := self._programs[name].wait():
            raise StageError(f"{name} ended with code {code}.")
        del self._programs[name]

    def stop(self, *names: str) -> None:
        processes = [self._programs.pop(name).process for name in names]
        try:
            for process in processes:
                process.terminate()
            deadline = time.monotonic() + STOP_SECONDS
            for process in processes:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(max(0, deadline - time.monotonic()))
        finally:
            for process in processes:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def close(self) -> None:
        self.stop(*self._programs)
        self._scratch.cleanup()
