"""An agent on a2a-sdk 0.3 or 1.x with nothing of a2ascope in it. Run it under opentelemetry-instrument.

Its message is "chunks N", "throw", "send URL TEXT", "stream URL TEXT" or anything else.
POST /prompt does the same with its body.
"""

import os
import socket
import uuid
from importlib.metadata import version

import httpx
import uvicorn
from a2a import types
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route

IS_OLD = version("a2a-sdk").startswith("0")
cards = {}


def part(text):
    return types.Part(root=types.TextPart(text=text)) if IS_OLD else types.Part(text=text)


async def delegate(text):
    verb, url, rest = text.split(" ", 2)
    async with httpx.AsyncClient() as http:
        if url not in cards:
            cards[url] = await A2ACardResolver(http, url).get_agent_card()
        client = ClientFactory(ClientConfig(httpx_client=http, streaming=verb == "stream")).create(cards[url])
        role = types.Role.user if IS_OLD else types.Role.ROLE_USER
        message = types.Message(message_id=str(uuid.uuid4()), role=role, parts=[part(rest)])
        async for _ in client.send_message(message if IS_OLD else types.SendMessageRequest(message=message)):
            pass


class Executor(AgentExecutor):
    async def execute(self, context, event_queue):
        text = context.get_user_input()
        state = types.TaskState.submitted if IS_OLD else types.TaskState.TASK_STATE_SUBMITTED
        task = types.Task(id=context.task_id, context_id=context.context_id, status=types.TaskStatus(state=state))
        await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        await updater.start_work()
        if text == "throw":
            raise ValueError("no cheese left")
        if text.startswith(("send ", "stream ")):
            await delegate(text)
        for index in range(int(text.split()[1]) if text.startswith("chunks ") else 1):
            await updater.add_artifact([part(f"piece {index}")], artifact_id="answer", append=index > 0)
        await updater.complete()

    async def cancel(self, context, event_queue):
        raise NotImplementedError


async def prompt(request):
    try:
        await delegate((await request.body()).decode())
    except Exception as error:
        return PlainTextResponse(str(error), 502)
    return PlainTextResponse("done")


def a2a_routes(url):
    fields = {
        "name": "Stock",
        "description": "Does as it is told",
        "version": "1",
        "capabilities": types.AgentCapabilities(streaming=True),
        "default_input_modes": ["text/plain"],
        "default_output_modes": ["text/plain"],
        "skills": [types.AgentSkill(id="obey", name="Obey", description="Obeys", tags=["test"])],
    }
    if IS_OLD:
        from a2a.server.apps import A2AStarletteApplication

        handler = DefaultRequestHandler(Executor(), InMemoryTaskStore())
        return A2AStarletteApplication(types.AgentCard(url=url, **fields), handler).routes(rpc_url="/rpc")

    from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes

    interface = types.AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version="1.0")
    card = types.AgentCard(supported_interfaces=[interface], **fields)
    handler = DefaultRequestHandler(Executor(), InMemoryTaskStore(), card)
    return [*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/rpc")]


listener = socket.create_server(("127.0.0.1", 0))
origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
app = Starlette(routes=[*a2a_routes(f"{origin}/rpc"), Route("/prompt", prompt, methods=["POST"])])
print(f"listening at {origin} as process {os.getpid()}", flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="critical")).run(sockets=[listener])
