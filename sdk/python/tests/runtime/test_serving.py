"""Agents on both lines of a2a-sdk, with no change to their code."""

import json

import pytest

from .harness import HTTP, Agent, new_id
from .sink import eventually

DONE = [["working"], ["chunk", "one"], ["complete"]]


def states_of(chunks):
    items = [chunk.get("statusUpdate", chunk) for chunk in chunks]
    states = [item["status"]["state"] for item in items if "status" in item]
    return [state.removeprefix("TASK_STATE_").lower().replace("_", "-") for state in states]


def test_a_send_is_a_call_and_an_execution(agent, sink, trace):
    task = agent.send(trace, DONE)
    server, execution = sink.span(trace, "server"), sink.span(trace, "execution")
    assert server.parent == "1" * 16
    assert server.attributes.items() >= {
        ("a2a.method.name", "SendMessage"),
        ("a2a.protocol.version", "0.3" if agent.line == "0.3" else "1.0"),
        ("a2a.task.id", task["id"]),
        ("a2a.task.state", "TASK_STATE_COMPLETED"),
        ("a2ascope.agent.name", agent.name),
        ("a2ascope.agent.name_source", "card"),
        ("gen_ai.agent.version", "1.2.3"),
        ("gen_ai.conversation.id", task["contextId"]),
        ("http.response.status_code", 200),
        ("server.port", agent.port),
    }
    assert "chunk" in server["a2ascope.request.body"]
    assert task["id"] in server["a2ascope.response.body"]
    assert (execution.parent, execution["a2a.message.id"]) == (server.id, server["a2a.message.id"])
    assert states_of(sink.chunks(execution)) == ["submitted", "working", "completed"]
    assert len(sink.find(trace)) == 2


@pytest.mark.parametrize("binding", ["JSONRPC", "HTTP+JSON", "GRPC"])
def test_the_official_client_and_the_server_see_one_call(agent, sink, trace, binding):
    sends = [["send", agent.url, DONE, {"binding": binding, "stream": stream}] for stream in (False, True)]
    agent.do(trace, *sends)
    outer, *inner = sink.several(3, trace, "execution")
    clients = [span for span in sink.several(4, trace, "client") if span.name != "GetAgentCard"]
    servers = {span.parent: span for span in sink.several(5, trace, "server")}
    assert [client.name for client in clients] == ["SendMessage", "SendStreamingMessage"]
    for client, execution in zip(clients, inner, strict=True):
        server = servers[client.id]
        assert (client["a2ascope.execution.span_id"], execution.parent) == (outer.id, server.id)
        assert client["gen_ai.agent.name"] == server.agent == agent.name
        for side in (client, server):
            assert (side["a2ascope.binding"], side["a2ascope.task.state"]) == (binding, "completed")
            assert side["error.type"] is side["a2ascope.closed_by"] is None
    assert len(sink.chunks(clients[1])) == len(sink.chunks(servers[clients[1].id])) == 4
    assert sink.find(trace, "work") == []


def test_unfinished_work_is_reported_and_outlives_the_response(agent, sink, trace, gate):
    agent.send(trace, [["working"], ["wait", str(gate)], ["complete"]], wait=False)
    running = sink.open_span(trace, "execution")
    sink.span(trace, "server")
    sink.heartbeat(lambda beat: running.id in beat["a2ascope.open"])
    assert (running["a2ascope.sequence"], sink.find(trace, "execution")) == (0, [])
    gate.touch()
    assert states_of(sink.chunks(sink.span(trace, "execution"))) == ["submitted", "working", "completed"]


def test_an_executor_may_publish_after_it_has_returned(modern, sink, trace, gate):
    modern.send(trace, [["working"], ["later", ["wait", str(gate)], ["complete"]]], wait=False)
    sink.open_span(trace, "execution")
    gate.touch()
    assert sink.span(trace, "execution")["a2ascope.task.state"] == "completed"


def test_an_execution_ends_with_its_queue(fleet, sink, trace):
    fleet("0.3").send(trace, [["working"]], wait=False)
    assert sink.span(trace, "execution")["a2ascope.task.state"] == "working"


def test_the_original_exception_is_kept(agent, sink, trace):
    assert agent.send(trace, [["working"], ["fail", "no such city"]])["code"] == -32603
    (exception,) = sink.span(trace, "execution").events("exception")
    assert (exception["exception.type"], exception["exception.message"]) == ("KeyError", "'no such city'")
    assert "raise KeyError(text)" in exception["exception.stacktrace"]
    server = sink.span(trace, "server")
    assert (server["a2ascope.error.layer"], server["a2ascope.error.code"], server.raw["status"]["code"]) == (
        "rpc",
        -32603,
        2,
    )


def test_a_later_turn_has_its_own_trace(agent, sink, trace, service):
    task = agent.send(new_id(), [["working"], ["state", "input-required"]])
    agent.send(trace, [["fetch", "httpx", f"{service.url}/200/{trace}"], ["complete"]], task=task)
    execution = sink.span(trace, "execution")
    assert execution.parent == sink.span(trace, "server").id
    assert sink.span(trace, "work").parent == execution.id
    assert states_of(sink.chunks(execution)) == ["completed"]


def test_a_cancel_is_no_error(agent, sink, trace, gate):
    task = agent.send(trace, [["working"], ["wait", str(gate)]], wait=False)
    HTTP.send(agent.request(trace, ("tasks/cancel", "CancelTask"), {"id": task["id"]}))
    execution = sink.span(trace, "execution")
    assert (execution["a2ascope.task.state"], execution["error.type"]) == ("canceled", None)
    assert states_of(sink.chunks(execution)) == ["submitted", "working", "canceled"]


def test_a_push_belongs_to_its_task(agent, sink, trace, service):
    agent.send(trace, DONE, push={"url": f"{service.url}/200/{trace}", "token": "push-secret"})
    push = sink.span(trace, "client")
    assert (push.name, push.parent) == ("PushNotification", sink.span(trace, "execution").id)
    assert service.seen[trace][0][0]["x-a2a-notification-token"] == "push-secret"
    assert not any(b"push-secret" in body for body in sink.bodies)


@pytest.mark.parametrize("stream", [False, True])
def test_a_caller_that_leaves_is_seen_to(agent, sink, trace, gate, stream):
    request = agent.sending(trace, [["working"], ["wait", str(gate)], ["complete"]], stream=stream)
    with agent.connection(request):
        sink.open_span(trace, "execution")
    assert sink.span(trace, "server")["a2ascope.closed_by"] == "caller"


def test_a_stream_is_not_held_back(agent, sink, trace, gate):
    request = agent.sending(trace, [["chunk", "early"], ["wait", str(gate)], ["complete"]], stream=True)
    response = HTTP.send(request, stream=True)
    received = []
    for line in response.iter_lines():
        received += [json.loads(line[5:])] if line.startswith("data:") else []
        if "early" in line:
            gate.touch()
    assert sink.chunks(sink.span(trace, "server")) == received


def test_an_ordinary_request_is_a_root_only_if_it_makes_calls(agent, sink, trace):
    quiet, session = new_id(), new_id()
    agent.prompt(quiet, ["pid"])
    agent.prompt(trace, ["conversation", session, ["send", agent.url, DONE]])
    root = sink.span(trace, "root")
    assert (root.name, root.agent, root["session.id"]) == ("POST /prompt", agent.name, session)
    assert root["a2ascope.request.body"] is root["a2ascope.response.body"] is None
    assert {(span.parent, span["session.id"]) for span in sink.several(2, trace, "client")} == {(root.id, session)}
    assert sink.find(quiet) == []


def test_a_captured_route_has_its_bodies(modern, sink, trace):
    (pid,) = modern.prompt(trace, ["pid"], path="/captured/7")
    root = sink.span(trace, "root")
    assert (root["a2ascope.request.body"], root["a2ascope.response.body"]) == ('[["pid"]]', f"[{pid}]")


def test_an_agent_is_announced_and_counted(agent, sink, trace):
    sink.heartbeat(lambda beat: beat["a2ascope.hosted"] == [agent.name] and beat["a2ascope.served"] == [])
    agent.send(trace, DONE)
    ended = int(sink.span(trace, "server").raw["endTimeUnixNano"]) / 1e6
    beat = sink.heartbeat(
        lambda beat: beat["a2ascope.served"] == [agent.name] and beat["a2ascope.reported_until"] > ended
    )
    assert beat["a2ascope.abortable"] is True
    own = [body for body in sink.bodies if beat.resource["service.instance.id"].encode() in body]
    served = b'served","value":{"arrayValue":{"values":[{"stringValue":"'
    assert served in next(body for body in own if served in body or b"SendMessage" in body)
    # The first call may be open under the fallback name. Its real name is announced before it is used, too.
    named, used = served + f'{agent.name}"'.encode(), f'agent.name","value":{{"stringValue":"{agent.name}"'.encode()
    assert any(used in body for body in own)
    assert named in next(body for body in own if named in body or (used in body and b"SendMessage" in body))
    assert beat.resource["a2ascope.telemetry.version"] == 1
    eventually(lambda: any(metric.pid == beat.pid for metric in sink.metrics), "metrics")


def test_a_name_is_taken_back_once_the_call_reaches_its_agent(own_sink, cleanup, trace, gate):
    env = {"GATE": str(gate), "NO_GRPC": "1"}
    agent = cleanup(Agent(own_sink, "Patient", command=["held_up.py"], env=env)).ready()
    with agent.connection(agent.sending(trace, DONE)):
        beat = own_sink.heartbeat(lambda beat: beat["a2ascope.served"])
        assert beat["a2ascope.served"] == [beat.resource["service.name"]] != ["Patient"]
        gate.touch()
        assert own_sink.span(trace, "server").agent == "Patient"
    own_sink.heartbeat(lambda beat: beat["a2ascope.served"] == ["Patient"])
