"""`a2ascope-run`."""

import os
import signal
import sys
import venv

import pytest

from .harness import RUN, Agent, code, run_command
from .sink import eventually
from .test_lifetime import PRELUDE, ends


@pytest.fixture
def run(launch, own_sink):
    def start(source, *flags, python=sys.executable, **env):
        return launch(run_command(own_sink.url, python, "-c", PRELUDE + code(source)[1], flags=flags), env)

    return start


def test_stdio_arguments_and_the_exit_code_pass_through(launch, own_sink):
    source = "import sys; print(input(), sys.argv[1:]); print('oops', file=sys.stderr); sys.exit(7)"
    program = launch([RUN, "--endpoint", own_sink.url, sys.executable, "-c", source, "--name", "--", "a b"])
    program.tell("hello")
    assert (program.wait(), program.out, program.err) == (7, "hello ['--name', '--', 'a b']\n", "oops\n")
    assert own_sink.requests == []


def test_the_preload_imports_no_library_and_starts_no_thread(launch, own_sink):
    source = """
        import json, os, sys, threading
        print(json.dumps([list(sys.modules), threading.active_count(), sys.path]))
    """
    plain, preloaded = (
        launch([sys.executable, *code(source)]),
        launch(run_command(own_sink.url, sys.executable, *code(source))),
    )
    (before, _, path_before), (after, threads, path_after) = plain.result(), preloaded.result()
    added = {name.partition(".")[0] for name in after if name not in before} - sys.stdlib_module_names
    assert (added - {"sitecustomize"}, threads, path_after) == ({"a2ascope"}, 1, path_before)
    assert not {"a2ascope.record.recording", "asyncio", "ssl"} & set(after)


def test_another_environment_and_its_sitecustomize_work(run, own_sink, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    (tmp_path / "sitecustomize.py").write_text("MINE = 5")
    source = """
        import importlib.util, json, sitecustomize
        call()
        print(json.dumps([sitecustomize.MINE, importlib.util.find_spec("pytest") is None]))
    """
    program = run(source, "--name", "elsewhere", python=str(tmp_path / "env/bin/python"), PYTHONPATH=str(tmp_path))
    assert (program.result(), own_sink.spans[0].agent, program.err) == ([5, True], "elsewhere", "")


@pytest.mark.parametrize(
    ("last_words", "code", "ending"),
    [
        ("pass", 0, ("goodbye", "exit code 0")),
        ("raise SystemExit(3)", 3, ("crash", "exit code 3")),
        ("input(); signal.raise_signal(signal.SIGKILL)", -signal.SIGKILL, ("crash", "SIGKILL")),
    ],
)
def test_the_end_is_reported_before_it_returns(run, own_sink, last_words, code, ending):
    program = run(f"call()\n{last_words}", A2ASCOPE_TOKEN="t0ken")
    if "input" in last_words:
        own_sink.heartbeat(bool)
        program.tell()
    assert (program.wait(), ends(own_sink)) == (code, [ending])
    assert own_sink.requests[-1]["authorization"] == "Bearer t0ken"


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_arrives_once(run, send):
    program = run("""
        signal.signal(signal.SIGINT, lambda *_: os.write(1, b"interrupted\\n"))
        signal.signal(signal.SIGHUP, lambda *_: sys.exit(5))
        print("ready")
        input()
    """)
    program.says("ready")
    send(program.popen.pid, signal.SIGINT)
    program.says("interrupted")
    program.popen.send_signal(signal.SIGHUP)
    assert (program.wait(), program.out) == (5, "ready\ninterrupted\n")


def test_an_agent_stuck_in_native_code_still_dies_of_sigterm(run, own_sink):
    program = run("call(); input(); print('stuck'); sum(range(10**13))")
    own_sink.span(None, "client")
    program.tell()
    program.says("stuck")
    program.popen.terminate()
    assert (program.wait(), ends(own_sink)) == (-signal.SIGTERM, [("goodbye", "SIGTERM")])


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ([], 2, "a command is needed"),
        (["--max-depth", "0", "true"], 2, '--max-depth should be a whole number from 1, not "0"'),
        (["--endpoint", "nowhere", "true"], 2, "--endpoint should be a URL"),
        (["--capture-route", "prompt", "true"], 2, "--capture-route should be a path"),
        (["--", "agent.py"], 127, "a2ascope-run -- python agent.py"),
    ],
)
def test_mistakes_are_explained(launch, arguments, code, words):
    program = launch([RUN, *arguments])
    assert program.wait() == code
    assert words in program.err


@pytest.mark.parametrize(
    "command",
    [
        "-m uvicorn agent:app --port {port} --workers 2 --timeout-worker-healthcheck 60",
        "-m gunicorn agent:app --bind 127.0.0.1:{port} --workers 2 --preload -k uvicorn.workers.UvicornWorker",
    ],
    ids=["uvicorn", "gunicorn"],
)
def test_each_worker_is_an_instance(own_sink, cleanup, trace, command, tmp_path):
    env = {"NO_GRPC": "1", "HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
    agent = cleanup(Agent(own_sink, "farm", command=command.split(), env=env))

    def workers():
        return {beat.pid for beat in own_sink.heartbeats if beat["a2ascope.hosted"] == ["farm"]}

    eventually(lambda: len(workers()) == 2, "two workers", 120)
    (pid,) = agent.do(trace, ["pid"])
    assert own_sink.span(trace, "execution").pid == pid
    (survivor,) = workers() - {pid}
    os.kill(pid, signal.SIGKILL)
    assert own_sink.heartbeat(lambda beat: beat["a2ascope.exit"] == "crash").pid == pid
    agent.popen.terminate()
    own_sink.heartbeat(lambda beat: beat.pid == survivor and beat["a2ascope.exit"] == "goodbye")
    assert {beat.pid for beat in own_sink.heartbeats} == workers()
