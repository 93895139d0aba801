"""Breaking deadlocks, and the depth guard. The shared agents have opted into both, but for the traced one."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from .sink import eventually
from .test_clients import a2a

BROKEN = {"type": "InterventionError", "code": "DEADLOCK_BROKEN", "message": "a and b wait for each other"}


def test_a_command_ends_every_kind_of_wait(modern, sink, service, trace, gate):
    libraries = ["httpx", "httpx-sync", "aiohttp", "requests"]
    stuck = [["working"], ["wait", str(gate)], ["complete"]]
    waits = [
        *(["fetch", library, f"{service.url}/hold/{trace}", a2a()] for library in libraries),
        *(["fetch", library, f"{service.url}/stream/{trace}", a2a("message/stream")] for library in libraries),
        ["send", modern.url, stuck],
        ["send", modern.url, stuck, {"binding": "GRPC", "stream": True}],
        ["hand_off", "writer", "draft", ["wait", str(gate)]],
    ]

    def open_sends():
        found = {r.id: r for r in sink.find(trace, "client", among=sink.progress) if "Send" in r["a2ascope.span.name"]}
        return list(found.values()) if len(found) == len(waits) and len(service.seen[trace]) == 8 else None

    lists = [[["attempt", wait]] for wait in waits]
    with ThreadPoolExecutor() as pool:
        done = pool.submit(modern.do, trace, ["together", *lists])
        try:
            for send in eventually(open_sends, "all the waits"):
                sink.abort(send)
            assert done.result(40) == [[[BROKEN]] * len(waits)]
        finally:
            gate.touch()
            service.gates[trace].set()
    # Beside the waits, the official client fetched a card twice.
    ended = [span for span in sink.several(len(waits) + 2, trace, "client") if "Send" in span.name]
    assert len(ended) == len(waits)
    assert {(span["error.type"], span["a2ascope.closed_by"]) for span in ended} == {("DEADLOCK_BROKEN", "caller")}


def test_a_command_ends_a_wait_that_blocks_the_event_loop(fleet, sink, service, trace):
    wait = ["fetch", "httpx-sync", f"{service.url}/hold/{trace}", a2a(), {"blocking": True}]
    with ThreadPoolExecutor() as pool:
        done = pool.submit(fleet("0.3").do, trace, ["attempt", wait])
        sink.abort(sink.open_span(trace, "client"))
        assert done.result() == [BROKEN]


def test_a_command_ends_polling(fleet, sink, trace, gate):
    agent = fleet("0.3")
    poll = ["send", agent.url, [["working"], ["wait", str(gate)], ["complete"]], {"polling": True}]
    with ThreadPoolExecutor() as pool:
        done = pool.submit(agent.do, trace, ["attempt", poll])
        sink.abort(eventually(lambda: [span for span in sink.find(trace, "client") if span.name == "GetTask"])[0])
        assert done.result() == [BROKEN]


@pytest.mark.parametrize("binding", ["JSONRPC", "GRPC"])
def test_the_depth_guard_refuses_in_the_caller(agent, sink, trace, binding):
    steps = [["working"], ["complete"]]
    for _ in range(3):
        steps = [["working"], ["attempt", ["send", agent.url, steps, {"binding": binding}]], ["complete"]]
    agent.send(trace, steps)
    executions = sink.several(3, trace, "execution")
    (refused,) = [span for span in sink.find(trace, "client") if span["error.type"]]
    assert (len(executions), refused.parent, refused["error.type"]) == (3, executions[2].id, "DEPTH_LIMIT")
    assert "at delegation depth 4" in str(sink.chunks(executions[2])[-1])


def test_neither_is_on_by_default(fleet, sink, service, trace):
    agent, steps = fleet("traced"), ["fetch", "httpx", f"{service.url}/200/{trace}", a2a()]
    for _ in range(20):
        steps = ["hand_off", "deeper", "go", steps]
    agent.do(trace, steps)
    assert service.seen[trace][0][0]["tracestate"] == "a2ascope=d:22"
    pid = sink.span(trace, "execution").pid
    assert {beat["a2ascope.abortable"] for beat in sink.heartbeats if beat.pid == pid} == {None}
