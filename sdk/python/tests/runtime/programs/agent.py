"""An agent on either line of a2a-sdk. A message's text, or the body of a POST to /prompt, lists the steps to take."""

import json
import os
import socket
from contextlib import asynccontextmanager

import kit
from a2a import types
from a2a.server.agent_execution import AgentExecutor
from a2a.server.tasks import TaskUpdater
from opentelemetry import trace
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route
from steps import Steps

PORT = int(os.environ["AGENT_PORT"])


class Obedient(AgentExecutor):
    async def execute(self, context, event_queue):
        if not context.current_task:
            status = types.TaskStatus(state=kit.state("submitted"))
            await event_queue.enqueue_event(
                types.Task(id=context.task_id, context_id=context.context_id, status=status)
            )
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        await Steps(updater).take(json.loads(context.get_user_input()))

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


def set_up_tracing(sampler):
    from opentelemetry.instrumentation.httpx import HTTPXClientInstrumentor
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    os.environ["OTEL_TRACES_SAMPLER"] = sampler
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    trace.set_tracer_provider(provider)
    HTTPXClientInstrumentor().instrument()
    return exporter


async def prompt(request):
    return JSONResponse(await Steps().take(await request.json()))


async def exported(_request):
    return JSONResponse([json.loads(span.to_json()) for span in exporter.get_finished_spans()])


@asynccontextmanager
async def lifespan(_app):
    server = await kit.serve_grpc(handler, card, grpc_address)
    yield
    await server.stop(0)


with socket.create_server(("127.0.0.1", 0)) as probe:
    grpc_address = f"127.0.0.1:{probe.getsockname()[1]}"
exporter = os.environ.get("HOST_TRACING") and set_up_tracing(os.environ["HOST_TRACING"])
card = kit.make_card(os.environ["AGENT_NAME"], f"http://127.0.0.1:{PORT}", grpc_address)
handler = kit.make_handler(Obedient(), card)
if os.environ.get("WRAP_AS"):
    import a2ascope

    a2ascope.start()
    a2ascope.wrap_executor(handler.agent_executor)
    handler = a2ascope.wrap_handler(handler, name=os.environ["WRAP_AS"])
own_routes = [
    Route("/prompt", prompt, methods=["POST"]),
    Route("/captured/{id}", prompt, methods=["POST"]),
    Route("/exported", exported),
]
app = Starlette(
    routes=[*own_routes, *kit.make_routes(handler, card)], lifespan=None if os.environ.get("NO_GRPC") else lifespan
)

if __name__ == "__main__":
    import uvicorn

    uvicorn.run(app, port=PORT, log_level="warning")
