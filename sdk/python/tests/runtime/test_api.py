"""The explicit API."""

import json
import sys

from .harness import Agent, code, new_id, run_command
from .sink import eventually

DONE = [["complete"]]


def script(launch, sink, source, **env):
    """With no preload."""
    return launch([sys.executable, *code(source)], {"A2ASCOPE_ENDPOINT": sink.url, **env})


def parts(span, side):
    return json.loads(span[f"a2ascope.{side}.body"])["message"]["parts"]


def test_the_wrappers_record_once_with_the_preload_or_without(sink, cleanup):
    agents = [cleanup(Agent(sink, "card", env={"WRAP_AS": f"wrapped {on}"}, preload=on)) for on in (False, True)]
    for agent, name in zip(agents, ("wrapped False", "wrapped True"), strict=True):
        trace = new_id()
        wrap = {"name": "asker", "callee": "answerer"}
        agent.ready().do(trace, ["send", agent.url, DONE, {"wrap": wrap, "stream": True}])
        sink.several(2, trace, "execution")
        sink.several(3, trace, "server")
        sends = [(span.role, span.agent) for span in sink.find(trace) if span.name != "GetAgentCard"]
        assert sorted(sends) == [("client", "asker"), *[("execution", name)] * 2, *[("server", name)] * 2]
        assert sink.span(trace, "client", "asker")["gen_ai.agent.name"] == "answerer"
        sink.heartbeat(lambda beat, name=name: beat["a2ascope.hosted"] == [name])


def test_wrappers_record_where_there_is_no_http(launch, own_sink):
    program = script(
        launch,
        own_sink,
        """
        import asyncio, a2ascope, agent, kit
        from a2a import types
        from a2a.server.context import ServerCallContext

        class Direct:
            async def send_message(self, request):
                return await agent.handler.on_message_send(request, ServerCallContext())

        a2ascope.wrap_handler(agent.handler)
        client = a2ascope.wrap_client(Direct(), name="asker")
        message = types.Message(message_id="m", role="ROLE_USER", parts=[kit.part('[["complete"]]')])
        asyncio.run(client.send_message(types.SendMessageRequest(message=message)))
        """,
        AGENT_NAME="inside",
        AGENT_PORT="1",
    )
    assert program.wait() == 0
    client, server, execution = (own_sink.span(None, role) for role in ("client", "server", "execution"))
    assert (client.agent, server.agent, server.parent, execution.parent) == ("asker", "inside", client.id, server.id)
    assert [(span["a2ascope.binding"], span["a2ascope.task.state"]) for span in (client, server)] == [
        ("CUSTOM", "completed")
    ] * 2


def test_hand_offs_plans_and_conversations(launch, own_sink):
    program = script(
        launch,
        own_sink,
        """
        import asyncio, dataclasses, json
        from a2ascope import declare_plan, trace_call, with_conversation

        @dataclasses.dataclass
        class Draft:
            words: int

        async def write(plan):
            async with plan.step("write"), trace_call("writer", Draft(0), context_id="c-1") as call:
                with trace_call("editor") as inner:
                    inner.reply("fine")
                return call.reply(Draft(3))

        with with_conversation("chat-1"):
            plan = declare_plan([{"id": "find"}, {"id": "write", "depends_on": ["find", 7]}, {}], name="report")
        try:
            with plan.step("find"), trace_call("finder", "cats", caller="boss"):
                raise LookupError("no cats")
        except LookupError as error:
            print(json.dumps([str(error), asyncio.run(write(plan)).words]))
        """,
        OTEL_SERVICE_NAME="script",
    )
    assert program.result() == ["no cats", 3]
    plan = own_sink.span(None, "plan")
    find, write, edit = own_sink.several(3, plan.trace, "client")
    steps = [{"id": "find", "dependsOn": []}, {"id": "write", "dependsOn": ["find", "7"]}]
    assert (plan["a2ascope.plan.name"], json.loads(plan["a2ascope.plan.steps"])) == ("report", steps)
    assert [(s["a2ascope.plan.span_id"], s["a2ascope.plan.step"]) for s in (find, write)] == [
        (plan.id, "find"),
        (plan.id, "write"),
    ]
    assert [(s.agent, s["gen_ai.agent.name"], s["session.id"]) for s in (find, write, edit)] == [
        ("boss", "finder", "chat-1"),
        ("script", "writer", "chat-1"),
        ("writer", "editor", "chat-1"),
    ]
    assert (find["error.type"], find["a2ascope.error.message"], find["a2ascope.entry"]) == (
        "LookupError",
        "no cats",
        True,
    )
    assert (parts(write, "request"), parts(write, "response")) == ([{"data": {"words": 0}}], [{"data": {"words": 3}}])
    assert (write["gen_ai.conversation.id"], edit.parent, parts(edit, "response")) == (
        "c-1",
        write.id,
        [{"text": "fine"}],
    )

    metrics = {metric.name: metric.raw for metric in own_sink.metrics}
    assert sum(point["count"] for point in metrics["a2a.client.operation.duration"]["histogram"]["dataPoints"]) == 3
    totals = {name: sum(p["asInt"] for p in raw["sum"]["dataPoints"]) for name, raw in metrics.items() if "sum" in raw}
    assert totals == {
        "a2a.client.operation.active": 0,
        "a2ascope.errors": 1,
        "a2ascope.messages.sent": 3,
        "a2ascope.messages.received": 2,
    }


def test_start_applies_options_and_shutdown_ends_an_instance(launch, own_sink):
    program = script(
        launch,
        own_sink,
        """
        import a2ascope

        def call(text):
            with a2ascope.trace_call("peer", text):
                pass

        a2ascope.start(name="first", token="t0ken", redact="ACME-[0-9]+")
        call("order ACME-123")
        a2ascope.shutdown()
        call("unseen")
        a2ascope.start(name="second", content=False)
        call("private")
        """,
    )
    assert (program.wait(), program.err) == (0, "")
    first, second = own_sink.spans
    assert (first.agent, parts(first, "request")) == ("first", [{"text": "order [redacted]"}])
    assert (second.agent, b"private" in b"".join(own_sink.bodies)) == ("second", False)
    assert first.resource["service.instance.id"] != second.resource["service.instance.id"]
    assert [beat["a2ascope.exit.detail"] for beat in own_sink.heartbeats if beat["a2ascope.exit"]] == [
        "shutdown",
        "exit code 0",
    ]
    assert {headers["authorization"] for headers in own_sink.requests} == {"Bearer t0ken"}


def test_bad_input_is_warned_of_and_raises_nothing(launch, own_sink):
    program = script(
        launch,
        own_sink,
        """
        import a2ascope, json

        class Hostile:
            def __getattribute__(self, name):
                raise RuntimeError(name)

        loop = []
        loop.append(loop)
        same = [wrap(7) == 7 for wrap in (a2ascope.wrap_client, a2ascope.wrap_handler, a2ascope.wrap_executor)]
        with a2ascope.with_conversation(None), a2ascope.declare_plan(None).step(None):
            for message in (loop, Hostile(), float("nan"), "\\\\ud800", b"bytes", {1: 2**70}):
                with a2ascope.trace_call("peer", message) as call:
                    call.reply(message)
        print(json.dumps([same, a2ascope.__all__]))
        """,
    )
    same, public = program.result()
    assert (same, len(public), len(own_sink.find(role="client"))) == ([True] * 3, 8, 6)
    assert program.err.count("int is") == len(program.err.splitlines()) == 3


def test_register_hooks_what_was_imported_before_it(launch, own_sink, service, trace):
    program = script(
        launch,
        own_sink,
        f"""
        import asyncio, fastapi, httpx
        import a2ascope.register

        app = fastapi.FastAPI()

        @app.post("/ask")
        def ask():
            return httpx.get("{service.url}/200/{trace}/.well-known/agent-card.json").status_code

        client = httpx.AsyncClient(transport=httpx.ASGITransport(app))
        print(asyncio.run(client.post("http://app.example/ask")).text)
        """,
    )
    assert program.result() == 200
    root = own_sink.span(None, "root")
    assert (root.name, root["a2ascope.entry"], own_sink.span(None, "client").parent) == ("POST /ask", True, root.id)


def test_a_traced_script_opens_its_conversation(launch, own_sink, modern):
    source = f"""
        import asyncio, steps
        from opentelemetry import trace
        from opentelemetry.sdk.trace import TracerProvider

        trace.set_tracer_provider(TracerProvider())
        asyncio.run(steps.Steps().send("{modern.url}", {DONE}))
        """
    assert launch(run_command(own_sink.url, sys.executable, *code(source))).wait() == 0
    calls = eventually(lambda: own_sink.spans)
    assert [(span.name, span.parent, span["a2ascope.entry"]) for span in calls] == [
        ("GetAgentCard", None, True),
        ("SendMessage", None, True),
    ]
