"""Starts programs as their users do, and speaks to agents without any SDK."""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import textwrap
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import httpx
import pytest

from .sink import eventually

PROGRAMS = Path(__file__).with_name("programs")
RUN = str(Path(sys.executable).with_name("a2ascope-run"))
HTTP = httpx.Client(timeout=60, trust_env=False, limits=httpx.Limits(keepalive_expiry=1))


def python_of(line):
    if line == "1":
        return sys.executable
    python = os.environ.get("A2ASCOPE_TEST_PYTHON_V03")
    if not python:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("a2a-sdk 0.3 is needed: run node scripts/python.js test")
    return python


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def new_id():
    return secrets.token_hex(16)


class Process:
    expects_fault = False

    def __init__(self, command, env=(), **options):
        inherited = {
            k: v for k, v in os.environ.items() if not k.startswith(("A2ASCOPE_", "OTEL_")) and "PROXY" not in k.upper()
        }
        self._out, self._err = (tempfile.TemporaryFile("a+") for _ in range(2))  # noqa: SIM115
        self.popen = subprocess.Popen(
            command,
            **{"stdin": subprocess.PIPE, "stdout": self._out, "stderr": self._err, "cwd": PROGRAMS, **options},
            env={**inherited, "PYTHONUNBUFFERED": "1", **dict(env)},
            start_new_session=True,
            text=True,
        )

    @property
    def out(self):
        return os.pread(self._out.fileno(), 2**24, 0).decode()

    @property
    def err(self):
        return os.pread(self._err.fileno(), 2**24, 0).decode()

    def says(self, text):
        eventually(lambda: text in self.out or self.popen.poll() is not None, f'the output "{text}"')
        assert text in self.out, self.err

    def tell(self, line="go"):
        self.popen.stdin.write(f"{line}\n")
        self.popen.stdin.flush()

    def wait(self):
        return self.popen.wait(60)

    def result(self):
        """The JSON on its last line of output, once it has ended well."""
        assert self.wait() == 0, self.err
        return json.loads(self.out.splitlines()[-1])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        # The group is this process's own. `a2ascope-run` gets to clean up after its command.
        for number, patience_s in ((signal.SIGTERM, 0.5), (signal.SIGKILL, None)):
            with suppress(ProcessLookupError):
                os.killpg(self.popen.pid, number)
            with suppress(subprocess.TimeoutExpired):
                self.popen.wait(patience_s)
        errors = self.err
        sys.stderr.write(errors)
        for stream in (self.popen.stdin, self._out, self._err):
            stream.close()
        assert self.expects_fault or "could not be recorded" not in errors


def code(source):
    return ["-c", textwrap.dedent(source)]


def run_command(endpoint, *command, flags=()):
    return [RUN, "--endpoint", endpoint, *flags, "--", *command]


class Agent(Process):
    """programs/agent.py, which does what a message's text lists."""

    def __init__(self, sink, name, line="1", *, command=("agent.py",), flags=(), env=(), preload=True):
        self.name, self.line, self.port = name, line, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        words = [python_of(line), *(word.format(port=self.port) for word in command)]
        env = {"AGENT_NAME": name, "AGENT_PORT": str(self.port), "A2ASCOPE_ENDPOINT": sink.url, **dict(env)}
        super().__init__(run_command(sink.url, *words, flags=flags) if preload else words, env)

    def ready(self):
        def is_listening():
            assert self.popen.poll() is None, self.err
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        eventually(is_listening, f"{self.name} to listen", 120)
        return self

    def request(self, trace, methods, params):
        """`methods` are the names in 0.3 and in 1.0."""
        is_old = self.line == "0.3"
        headers = {} if is_old else {"a2a-version": "1.0"}
        if trace:
            headers["traceparent"] = f"00-{trace}-{'1' * 16}-01"
        body = {"jsonrpc": "2.0", "id": 1, "method": methods[not is_old], "params": params}
        return HTTP.build_request("POST", self.url, json=body, headers=headers)

    def sending(self, trace, steps, *, stream=False, wait=True, task=None, push=None):
        text = json.dumps(steps)
        message = {"messageId": new_id(), **({"taskId": task["id"], "contextId": task["contextId"]} if task else {})}
        if self.line == "0.3":
            message |= {"role": "user", "parts": [{"kind": "text", "text": text}]}
            configuration = {"blocking": wait, "pushNotificationConfig": push}
        else:
            message |= {"role": "ROLE_USER", "parts": [{"text": text}]}
            configuration = {"returnImmediately": not wait, "taskPushNotificationConfig": push}
        methods = ("message/stream", "SendStreamingMessage") if stream else ("message/send", "SendMessage")
        return self.request(trace, methods, {"message": message, "configuration": configuration})

    def send(self, trace, steps, **options):
        """The task, or else the error."""
        reply = HTTP.send(self.sending(trace, steps, **options)).json()
        return reply.get("error") or reply["result"].get("task", reply["result"])

    def do(self, trace, *steps):
        """What each step came to."""
        task = self.send(trace, [["working"], *steps, ["complete"]])
        assert "status" in task, task
        return json.loads(task["status"]["message"]["parts"][0]["text"])[1:]

    def prompt(self, trace, *steps, path="/prompt"):
        headers = {"traceparent": f"00-{trace}-{'1' * 16}-01"}
        return HTTP.post(self.url + path, json=steps, headers=headers).json()

    def connection(self, request):
        """Sends a request, and reads nothing."""
        connection = HTTPConnection("127.0.0.1", self.port)
        connection.request(request.method, request.url.path, request.content, dict(request.headers))
        return closing(connection)
