"""Each HTTP library, from inside an agent."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from .harness import free_port
from .service import REPLY, rpc
from .sink import eventually

every_library = pytest.mark.parametrize("library", ["httpx", "httpx-sync", "httpx2", "aiohttp", "requests", "botocore"])
each_hook = pytest.mark.parametrize("library", ["httpx", "httpx-sync", "aiohttp", "requests"])


def a2a(method="message/send"):
    message = {"messageId": "m-1", "role": "user", "parts": [{"kind": "text", "text": "ping"}]}
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": {"message": message}}


@pytest.fixture
def in_background():
    pool = ThreadPoolExecutor()
    yield pool.submit
    pool.shutdown(wait=False)


@every_library
def test_an_ordinary_request_is_work_while_it_is_open(modern, sink, service, trace, library, in_background):
    url = f"{service.url}/stream/{trace}?key=query-secret"
    done = in_background(modern.do, trace, ["fetch", library, url, {"prompt": "private"}])
    running = sink.open_span(trace, "work")
    assert sink.find(trace, "work") == []
    service.gates[trace].set()
    assert "completed" in done.result()[0]
    work = sink.span(trace, "work")
    assert (work.id, work.name) == (running.id, f"POST 127.0.0.1:{service.port}")
    assert (work["http.response.status_code"], work["error.type"]) == (200, None)
    assert not any(word in json.dumps(work.raw) for word in ("private", "secret", "stream"))
    assert service.seen[trace][0][0]["traceparent"] == f"00-{trace}-{work.id}-01"
    assert len(sink.find(trace, "work")) == 1


@every_library
def test_a_call_is_recorded_and_only_gains_trace_headers(modern, sink, service, trace, library):
    assert modern.do(trace, ["fetch", library, f"{service.url}/gzip/{trace}", a2a()]) == [rpc(REPLY).decode()]
    call = sink.span(trace, "client")
    ((headers, body),) = service.seen[trace]
    assert body == json.dumps(a2a()).encode()
    assert (headers["traceparent"], headers["tracestate"]) == (f"00-{trace}-{call.id}-01", "a2ascope=d:2")
    assert headers["authorization"] == "Bearer header-secret"
    assert json.loads(call["a2ascope.request.headers"])["authorization"].startswith("Bearer [redacted]")
    assert json.loads(call["a2ascope.request.body"]) == a2a()
    assert json.loads(call["a2ascope.response.body"])["result"] == REPLY
    assert sink.find(trace, "work") == []


@each_hook
def test_a_chunk_reaches_the_caller_before_the_next_is_sent(modern, sink, service, trace, library, gate, in_background):
    step = ["fetch", library, f"{service.url}/stream/{trace}", a2a("message/stream"), {"touch": str(gate)}]
    done = in_background(modern.do, trace, step)
    eventually(gate.exists, "the first chunk")
    service.gates[trace].set()
    done.result()
    call = sink.span(trace, "client")
    assert [chunk["result"]["status"]["state"] for chunk in sink.chunks(call)] == ["working", "completed"]
    assert call["a2ascope.closed_by"] is None


@each_hook
def test_a_slow_reader_holds_up_the_sender(modern, sink, service, trace, library, gate, in_background):
    step = ["fetch", library, f"{service.url}/flood/{trace}", a2a("message/stream"), {"pause": str(gate), "stop": True}]
    done = in_background(modern.do, trace, step)
    assert eventually(lambda: service.outcomes.get(trace)) == "held up"
    gate.touch()
    done.result()
    assert sink.span(trace, "client")["a2ascope.closed_by"] == "caller"


@each_hook
def test_failures_reach_the_caller_and_are_named(modern, sink, service, trace, library):
    steps = [
        ["fetch", library, f"http://127.0.0.1:{free_port()}/", a2a()],
        ["fetch", library, f"{service.url}/hold/{trace}", a2a(), {"timeout": 0.1}],
        ["fetch", library, f"{service.url}/cut/{trace}", a2a("message/stream")],
        ["fetch", library, f"{service.url}/429/{trace}", a2a()],
    ]
    outcomes = modern.do(trace, *(["attempt", step] for step in steps))
    assert [isinstance(outcome, dict) for outcome in outcomes] == [True, True, True, False]
    refused, late, cut, limited = sink.several(4, trace, "client")
    assert (refused["error.type"], refused["a2ascope.closed_by"]) == ("ECONNREFUSED", None)
    assert ("Timeout" in late["error.type"], late["a2ascope.closed_by"]) == (True, "caller")
    assert (cut["a2ascope.error.layer"], cut["a2ascope.closed_by"], cut["a2ascope.chunk.count"]) == (
        "connection",
        "callee",
        1,
    )
    assert (limited["error.type"], limited["a2ascope.error.layer"]) == ("429", "http")


def test_listening_to_an_mcp_server_and_exporting_telemetry_are_not_work(modern, sink, service, trace):
    url = f"{service.url}/200/{trace}"
    steps = [
        ["get", url, {"mcp-session-id": "1"}],
        ["get", f"{url}/v1/traces", {}],
        ["get", url, {"traceparent": "mine"}],
    ]
    assert modern.do(trace, *steps) == [200] * 3
    sink.span(trace, "execution")
    assert len(sink.find(trace, "work")) == 1
    assert [headers["traceparent"] for headers, _ in service.seen[trace]] == [None, None, "mine"]


def test_a_redirect_is_one_call(modern, sink, service, trace):
    modern.do(trace, *(["fetch", library, f"{service.url}/moved/{trace}", a2a()] for library in ("httpx", "aiohttp")))
    sink.span(trace, "execution")
    assert [call["http.response.status_code"] for call in sink.find(trace, "client")] == [200, 200]
    assert not any(b"cookie-secret" in body for body in sink.bodies)


def test_a_blocked_reader_says_so(modern, sink, service, trace, gate, in_background):
    read = ["fetch", "httpx", f"{service.url}/stream/{trace}", a2a("message/stream")]
    blocked = gate.with_name("blocked")
    done = in_background(modern.do, trace, ["together", [read], [["wait", str(blocked)], ["block", str(gate)]]])
    running = sink.open_span(trace, "client")
    blocked.touch()

    def is_standing_still():
        beats = [beat["a2ascope.reported_until"] for beat in sink.heartbeats if beat.pid == running.pid]
        return len(beats) > 1 and beats[-1] == beats[-2]

    eventually(is_standing_still, "heartbeats from behind a blocked loop")
    gate.touch()
    service.gates[trace].set()
    done.result()
    assert sink.span(trace, "client")["a2ascope.blocked_ms"] >= 500
