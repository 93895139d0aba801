"""Whose work it is, across threads and queues."""

import pytest

from .harness import new_id


def fetch(service, name):
    return ["fetch", "httpx", f"{service.url}/200/{name}"]


def trace_seen(service, name):
    traceparent = service.seen[name][0][0]["traceparent"]
    return traceparent and traceparent.split("-")[1]


@pytest.mark.parametrize("where", ["thread", "submit", "run_in_executor"])
def test_a_thread_works_for_the_request_that_gave_it_the_job(modern, service, where):
    for trace in (new_id(), new_id()):
        modern.do(trace, ["elsewhere", where, fetch(service, trace)])
        assert trace_seen(service, trace) == trace


def test_a_pool_keeps_nothing_of_a_job(modern, service, trace):
    modern.do(trace, ["elsewhere", "submit", ["pid"]], ["outside", fetch(service, trace)])
    assert trace_seen(service, trace) is None


def test_requests_that_overlap_stay_apart(agent, sink, service, gate):
    traces = [new_id() for _ in range(8)]
    for trace in traces:
        agent.send(trace, [["working"], ["wait", str(gate)], fetch(service, trace), ["complete"]], wait=False)
    gate.touch()
    for trace in traces:
        assert sink.span(trace, "work").parent == sink.span(trace, "execution").id


def test_a_shared_worker_takes_up_the_job_that_it_says_is_working(modern, service):
    first, silent, announced = new_id(), new_id(), new_id()
    modern.do(first, ["queued", fetch(service, first)])
    modern.do(silent, ["queued", fetch(service, silent)])
    modern.do(announced, ["queued", ["working"], fetch(service, announced)])
    assert [trace_seen(service, name) for name in (first, silent, announced)] == [first, None, announced]


def test_a_span_that_is_left_from_elsewhere_does_not_prolong_a_hand_off(modern, sink, service, trace):
    modern.do(trace, ["hand_off", "writer", "draft", ["unleft_span", {}]], fetch(service, trace))
    work = sink.span(trace, "work")
    assert (work.agent, work.parent) == (modern.name, sink.span(trace, "execution").id)
