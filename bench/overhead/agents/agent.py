"""An agent on the official SDK. With BACK_URL it passes on the answer of the agent there, and else it makes one."""

import asyncio
import os
import time
from collections import deque
from uuid import uuid4

import httpx
import uvicorn
from a2a import types
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from starlette.applications import Starlette

BACK_URL = os.environ.get("BACK_URL")
PORT, CHUNKS, PACE_MS = (int(os.environ[name]) for name in ("PORT", "CHUNKS", "PACE_MS"))
KEPT_TASKS = 100

tasks = InMemoryTaskStore()
recent = deque()
clients = {}


async def ask(kind, text):
    if kind not in clients:
        http = httpx.AsyncClient(timeout=60)
        back = await A2ACardResolver(http, BACK_URL).get_agent_card()
        clients[kind] = ClientFactory(ClientConfig(httpx_client=http, streaming=kind != "send")).create(back)
    message = types.Message(message_id=str(uuid4()), role=types.Role.ROLE_USER, parts=[types.Part(text=text)])
    async for event in clients[kind].send_message(types.SendMessageRequest(message=message)):
        if kind == "send":
            yield event.task.artifacts[0].parts[0].text
        elif event.HasField("artifact_update"):
            yield event.artifact_update.artifact.parts[0].text


async def answer(kind, text):
    whole = " ".join(reversed(text.split(" ")))
    count = 1 if kind == "send" else CHUNKS
    for index in range(count):
        piece = whole[len(whole) * index // count : len(whole) * (index + 1) // count]
        if kind == "paced":
            await asyncio.sleep(PACE_MS / 1000)
        yield f"<<{time.monotonic_ns()}>>{piece}" if kind == "paced" else piece


class Executor(AgentExecutor):
    async def execute(self, context, event_queue):
        # The official store keeps every task, which would drown the figures for memory.
        recent.append(context.task_id)
        if len(recent) > KEPT_TASKS:
            await tasks.delete(recent.popleft(), context.call_context)
        status = types.TaskStatus(state=types.TaskState.TASK_STATE_SUBMITTED)
        await event_queue.enqueue_event(types.Task(id=context.task_id, context_id=context.context_id, status=status))
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        await updater.start_work()
        text = context.get_user_input()
        append = False
        async for piece in (ask if BACK_URL else answer)(text.partition(" ")[0], text):
            await updater.add_artifact([types.Part(text=piece)], "answer", append=append)
            append = True
        await updater.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


endpoint = types.AgentInterface(url=f"http://127.0.0.1:{PORT}/rpc", protocol_binding="JSONRPC", protocol_version="1.0")
card = types.AgentCard(
    name="front" if BACK_URL else "back",
    description="Says what it is told, backwards",
    version="1.0.0",
    capabilities=types.AgentCapabilities(streaming=True),
    default_input_modes=["text/plain"],
    default_output_modes=["text/plain"],
    supported_interfaces=[endpoint],
)
handler = DefaultRequestHandler(Executor(), tasks, card)
app = Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/rpc")])
uvicorn.run(app, host="127.0.0.1", port=PORT, access_log=False, timeout_keep_alive=600)
