"""Hand-written agents on each server."""

import json
import socket
from contextlib import ExitStack

import pytest

from .harness import HTTP, Agent, new_id
from .test_clients import a2a

SERVERS = ["aiohttp", "uvicorn", "hypercorn"]


@pytest.fixture(scope="module")
def servers(sink):
    with ExitStack() as stack:
        started = {
            kind: stack.enter_context(
                Agent(sink, kind, command=["envelopes.py", kind, "{port}"], flags=["--name", kind])
            )
            for kind in SERVERS
        }
        yield {kind: server.ready() for kind, server in started.items()}


def traced(trace):
    return {"traceparent": f"00-{trace}-{'1' * 16}-01"}


@pytest.mark.parametrize("kind", SERVERS)
def test_calls_are_recorded(servers, sink, trace, kind):
    url = servers[kind].url
    sink.heartbeat(lambda beat: beat["a2ascope.hosted"] == [kind])
    assert HTTP.get(f"{url}/.well-known/agent-card.json", headers=traced(trace)).json()["name"] == "Bare"
    assert HTTP.post(f"{url}/a2a", json=a2a("message/stream"), headers=traced(trace)).text.count("data:") == 2
    assert HTTP.post(f"{url}/a2a", json=a2a(), headers=traced(trace)).status_code == 500
    card, stream, failed = sink.several(3, trace, "server")
    assert (card.name, json.loads(card["a2ascope.response.body"])["name"]) == ("GetAgentCard", "Bare")
    assert (stream.agent, stream["a2a.message.id"], stream["a2ascope.closed_by"]) == (kind, "m-1", None)
    assert [chunk["result"]["status"]["state"] for chunk in sink.chunks(stream)] == ["working", "completed"]
    assert (failed["error.type"], failed["client.address"]) == ("500", "127.0.0.1")


def test_a_call_that_is_refused_unread_is_still_known(servers, sink, trace):
    body, parent = json.dumps(a2a()), traced(trace)["traceparent"]
    head = f"POST /locked HTTP/1.1\r\nhost: x\r\ncontent-length: {len(body)}\r\ntraceparent: {parent}"
    with socket.create_connection(("127.0.0.1", servers["uvicorn"].port)) as connection:
        connection.sendall(f"{head}\r\n\r\n{body}".encode())
        refused = sink.span(trace, "server")
    assert (refused.name, refused["a2a.message.id"], refused["error.type"]) == ("SendMessage", "m-1", "401")


def test_a_hand_off_has_a_server_side_in_the_agent_that_it_names(servers, sink, trace):
    route = [[kind.title(), f"{servers[kind].url}/inbox"] for kind in ("uvicorn", "hypercorn", "aiohttp")]
    assert HTTP.post(f"{servers['aiohttp'].url}/inbox", json={"route": route}, headers=traced(trace)).json()["done"]
    root = sink.span(trace, "root")
    clients, served = sink.several(3, trace, "client"), sink.several(3, trace, "server")
    assert [span.agent for span in clients] == SERVERS
    assert [span.agent for span in served] == ["uvicorn", "hypercorn", "aiohttp"]
    assert [span.parent for span in served] == [span.id for span in clients]
    assert [span.parent for span in clients] == [root.id, served[0].id, served[1].id]
    assert {(span.name, span["a2ascope.binding"]) for span in served} == {("SendMessage", "CUSTOM")}
    assert json.loads(clients[0]["a2ascope.response.body"])["message"]["parts"] == [{"data": {"done": True}}]


def test_a_service_that_a_hand_off_merely_uses_is_a_root(servers, sink, service):
    trace, route = new_id(), [["writer", f"{servers['uvicorn'].url}/inbox"], ["editor", f"{service.url}/200/x"]]
    HTTP.post(f"{servers['aiohttp'].url}/inbox", json={"route": route}, headers=traced(trace))
    assert sink.span(trace, "root", "uvicorn").parent == sink.span(trace, "work", "writer").id
    assert sink.find(trace, "server") == []
    assert "editor" not in service.seen["x"][0][0]["tracestate"]
