"""A framework's spans, with no provider, with one, and with one that samples nothing."""

import pytest

from .harness import HTTP, new_id

AGENT = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "Planner"}
CHAT = {"gen_ai.operation.name": "chat", "gen_ai.input.messages": "my key is sk-" + "a1" * 20}
TOOL = {"openinference.span.kind": "TOOL", "session.id": "the host's"}
TOKENS = {"gen_ai.usage.input_tokens": 12, "gen_ai.usage.output_tokens": 3}
DONE = [["complete"]]


@pytest.fixture(params=["0.3", "1", "traced", "unsampled"])
def host(request, fleet):
    return fleet(request.param)


def test_model_tool_and_agent_spans_are_copied(host, sink, trace):
    tool = ["span", "ask", TOOL, {}, ["elsewhere", "thread", ["send", host.url, DONE]]]
    host.do(trace, ["span", "plan", AGENT, {}, ["span", "cycle", {}, {}, ["span", "chat", CHAT, TOKENS], tool]])
    execution = sink.several(2, trace, "execution")[0]
    agent = sink.span(trace, "agent")
    chat, tool = sink.several(2, trace, "work")
    send = sink.several(2, trace, "client")[1]
    assert (agent.parent, agent["a2ascope.inner_agent.name"], agent.agent) == (execution.id, "Planner", host.name)
    assert [(span.name, span.parent) for span in (chat, tool)] == [("chat", agent.id), ("ask", agent.id)]
    assert chat.attributes.items() >= TOKENS.items()
    assert (chat["gen_ai.input.messages"], tool["session.id"]) == ("my key is [redacted]", None)
    assert (send["a2ascope.within"], send["a2ascope.execution.span_id"]) == ([tool.id, agent.id], execution.id)
    assert send.id in [server.parent for server in sink.several(3, trace, "server")]
    assert len(sink.find(trace)) == 10
    assert not any(span.name.startswith("a2a.") for span in sink.spans)


def test_a_span_may_prove_late_to_be_a_model_call_and_may_fail(host, sink, trace):
    host.do(trace, ["span", "late", {}, CHAT], ["attempt", ["span", "broken", TOOL, {}, ["fail", "no tool"]]])
    late, broken = sink.several(2, trace, "work")
    assert (late.name, late["error.type"]) == ("late", None)
    assert (broken["error.type"], broken.events("exception")[0]["exception.message"]) == ("KeyError", "'no tool'")


def test_a_root_gets_the_spans_that_ended_before_its_first_call(modern, sink, trace):
    quiet = new_id()
    modern.prompt(quiet, ["span", "chat", CHAT, TOKENS])
    modern.prompt(trace, *[["span", "chat", CHAT, TOKENS]] * 300, ["send", modern.url, DONE])
    root = sink.span(trace, "root")
    assert [span.parent for span in sink.find(trace, "work")] == [root.id] * 256
    assert sink.find(quiet) == []


def test_a_host_with_no_provider_is_given_none(modern, trace):
    assert modern.do(trace, ["span", "chat", CHAT, {}, ["host_view"]]) == [
        [{"provider": "ProxyTracerProvider", "carrier": {}}]
    ]


@pytest.mark.parametrize(("kind", "expected"), [("traced", 1), ("unsampled", 0)])
def test_the_host_exports_what_it_would_have(fleet, sink, trace, kind, expected):
    host, private = fleet(kind), new_id()
    host.do(trace, ["private_span", private, AGENT, ["span", trace, CHAT, TOKENS]])
    copy = sink.span(trace, "work")
    assert copy.parent == sink.span(trace, "agent").id
    exported = [span for span in HTTP.get(f"{host.url}/exported").json() if span["name"] in (trace, private)]
    own = [(span["context"]["span_id"], span["attributes"]) for span in exported]
    assert own == [(f"0x{copy.id}", CHAT | TOKENS)] * expected
