"""The SDK as a guest: exits, signals, forks, and a collector in trouble. Nothing here uses `a2ascope-run`."""

import re
import signal
import sys
import textwrap

import pytest

from .harness import free_port
from .sink import Sink, eventually

PRELUDE = """
import a2ascope, os, signal, sys

def call(text="hello"):
    with a2ascope.trace_call("peer", text):
        pass
"""


@pytest.fixture
def script(launch, own_sink):
    def start(source, endpoint=own_sink.url, **env):
        return launch([sys.executable, "-c", PRELUDE + textwrap.dedent(source)], {"A2ASCOPE_ENDPOINT": endpoint, **env})

    return start


def ends(sink):
    return [(beat["a2ascope.exit"], beat["a2ascope.exit.detail"]) for beat in sink.heartbeats if beat["a2ascope.exit"]]


@pytest.mark.parametrize(
    ("last_words", "code", "ending"),
    [
        ("pass", 0, ("goodbye", "exit code 0")),
        ("sys.exit(3)", 3, ("crash", "exit code 3")),
        ("try: sys.exit(3)\nfinally: print()", 3, ("crash", "exit code 3")),
        ("try: sys.exit(3)\nexcept SystemExit: pass", 0, ("goodbye", "exit code 0")),
        ("import threading; threading.Thread(target=sys.exit, args=[3]).start()", 0, ("goodbye", "exit code 0")),
        ("raise ValueError", 1, ("crash", "exit code 1")),
        ("os._exit(4)", 4, ("crash", "exit code 4")),
        ("signal.raise_signal(signal.SIGTERM)", -signal.SIGTERM, ("goodbye", "SIGTERM")),
        ("raise KeyboardInterrupt", -signal.SIGINT, ("goodbye", "SIGINT")),
    ],
)
def test_a_script_that_ends_at_once_is_heard_and_ends_as_it_would(script, own_sink, last_words, code, ending):
    assert script(f"call()\n{last_words}").wait() == code
    assert (len(own_sink.spans), ends(own_sink)) == (1, [ending])


def test_the_agent_keeps_its_signals(script, own_sink):
    program = script("""
        call()
        print(signal.getsignal(signal.SIGTERM) is signal.SIG_DFL)
        before = signal.signal(signal.SIGTERM, lambda *_: print("handled"))
        signal.raise_signal(signal.SIGTERM)
        call()
        signal.signal(signal.SIGTERM, before)
        print(before is signal.SIG_DFL)
        input()
    """)
    program.says("True\nhandled\nTrue\n")
    program.popen.terminate()
    assert (program.wait(), len(own_sink.spans), ends(own_sink)) == (-signal.SIGTERM, 2, [("goodbye", "SIGTERM")])


def test_what_it_wraps_can_still_be_sent_to_another_process(script):
    program = script("""
        import pickle
        call()
        wrapped = [sys.exit, os._exit, signal.signal, signal.getsignal]
        print(int(pickle.loads(pickle.dumps(wrapped)) == wrapped))
    """)
    assert program.result() == 1


def test_a_forked_child_is_an_instance_of_its_own(script, own_sink):
    program = script("""
        import multiprocessing, random
        random.seed(1)
        call()
        fork = multiprocessing.get_context("fork")
        children = [fork.Process(target=job) for job in (call, call, int)]
        for child in children:
            child.start()
        for child in children:
            child.join()
    """)
    assert program.wait() == 0
    spans = own_sink.spans
    assert (
        len(spans) == len({span.id for span in spans}) == len({s.resource["service.instance.id"] for s in spans}) == 3
    )
    assert ends(own_sink) == [("goodbye", "exit code 0")] * 3


def test_its_threads_import_nothing_that_a_fork_could_leave_half_loaded(script):
    program = script("""
        import json, threading
        imported = []
        def on_event(event, details):
            if event == "import" and threading.current_thread() is not threading.main_thread():
                imported.append(details[0])
        sys.addaudithook(on_event)
        call()
        a2ascope.shutdown()
        print(json.dumps(imported))
    """)
    assert (program.result(), program.err) == ([], "")


def test_many_threads_lose_nothing(script, own_sink):
    program = script("""
        from concurrent.futures import ThreadPoolExecutor
        sys.setswitchinterval(1e-5)
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(call, range(2000)))
        input()
    """)
    eventually(lambda: len(own_sink.spans) >= 2000)
    program.tell()
    assert (program.wait(), program.err) == (0, "")
    assert len(own_sink.spans) == len({span.id for span in own_sink.spans}) == 2000
    assert (own_sink.heartbeats[-1]["a2ascope.open"], own_sink.heartbeats[-1]["a2ascope.dropped"]) == ([], 0)


def test_records_wait_for_a_collector_that_is_down(script):
    port = free_port()
    program = script("call(); input()", f"http://127.0.0.1:{port}")
    eventually(lambda: program.err, "a warning")
    with Sink(port) as sink:
        sink.span(None, "client")
        program.tell()
        assert program.wait() == 0
    (warning,) = program.err.splitlines()
    assert f"the collector at http://127.0.0.1:{port} is not taking telemetry (Connection refused)" in warning


def test_what_is_refused_is_dropped_and_counted(script, own_sink):
    own_sink.status = 401
    program = script("call(); input(); call(); input()")
    eventually(lambda: [body for body in own_sink.refused if b"resourceSpans" in body])
    own_sink.status = 200
    program.tell()
    own_sink.span(None, "client")
    program.tell()
    assert (program.wait(), len(own_sink.spans), own_sink.heartbeats[-1]["a2ascope.dropped"]) == (0, 1, 1)
    assert program.err.count("refused telemetry (HTTP 401)") == 1


def test_the_backlog_is_bounded_and_keeps_the_newest(script, own_sink):
    own_sink.status = 503
    program = script(
        """
        for number in range(36):
            call(f"{number} " + "x" * 2**20)
        print("made")
        input()
        """,
        A2ASCOPE_MAX_CONTENT_BYTES="2000000",
    )
    program.says("made")
    eventually(lambda: re.search(rb"dropped\D+[4-9]", b"".join(own_sink.refused)), "a loss")
    own_sink.status = 200
    eventually(lambda: [span for span in own_sink.spans if '"35 x' in span["a2ascope.request.body"]], "the newest")
    program.tell()
    assert program.wait() == 0
    assert len(own_sink.spans) <= 32
    assert len(own_sink.spans) + own_sink.heartbeats[-1]["a2ascope.dropped"] >= 36


def test_a_collector_that_never_answers_holds_up_neither_calls_nor_the_exit(script, own_sink):
    own_sink.status = None
    program = script("call(); input(); call(); print('called')")
    eventually(lambda: own_sink.requests)
    program.tell()
    assert (program.wait(), program.out) == (0, "called\n")
    assert "stopped recording before the collector had taken all of its telemetry" in program.err


def test_the_hosts_settings_neither_redirect_nor_thin_it(script, own_sink):
    with Sink() as vendor:
        env = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": vendor.url,
            "OTEL_EXPORTER_OTLP_HEADERS": "authorization=vendor",
            "OTEL_SDK_DISABLED": "true",
            "OTEL_RESOURCE_ATTRIBUTES": "service.name=named,team=a%20b",
            "HTTP_PROXY": vendor.url,
        }
        assert script("call()", **env).wait() == 0
    (span,) = own_sink.spans
    assert (span.agent, span.resource["team"], vendor.requests) == ("named", "a b", [])
    assert not any("authorization" in headers for headers in own_sink.requests)


def test_a_fault_in_the_sdk_costs_a_record_and_no_request(script, service, trace):
    program = script(f"""
        import httpx, a2ascope.register
        from a2ascope.record.recording import Recording
        Recording.set = None
        call()
        print(httpx.get("{service.url}/200/{trace}/.well-known/agent-card.json").status_code)
    """)
    assert program.result() == 200
    assert program.err.count("a2ascope: something could not be recorded") == 1
    program.expects_fault = True
