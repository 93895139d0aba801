"""The Python agent, on the official SDK. It asks the Node agent, and streams the answer in pieces."""

import os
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

PORT = int(os.environ["BACK_PORT"])
KEPT_TASKS = 100
PIECES = 3

tasks = InMemoryTaskStore()


class Back(AgentExecutor):
    def __init__(self):
        self.front = None
        self.recent = deque()

    async def ask_front(self, text):
        if not self.front:
            http = httpx.AsyncClient(timeout=60)
            card = await A2ACardResolver(http, os.environ["FRONT_URL"]).get_agent_card()
            self.front = ClientFactory(ClientConfig(httpx_client=http, streaming=False)).create(card)
        message = types.Message(message_id=str(uuid4()), role=types.Role.ROLE_USER, parts=[types.Part(text=text)])
        events = [event async for event in self.front.send_message(types.SendMessageRequest(message=message))]
        return events[-1].task.artifacts[0].parts[0].text

    async def execute(self, context, event_queue):
        # The official store keeps every task, which would pass for a leak.
        self.recent.append(context.task_id)
        if len(self.recent) > KEPT_TASKS:
            await tasks.delete(self.recent.popleft(), context.call_context)
        status = types.TaskStatus(state=types.TaskState.TASK_STATE_SUBMITTED)
        await event_queue.enqueue_event(types.Task(id=context.task_id, context_id=context.context_id, status=status))
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        await updater.start_work()
        answer = await self.ask_front(f"leaf {context.get_user_input()}")
        for index in range(PIECES):
            piece = answer[len(answer) * index // PIECES : len(answer) * (index + 1) // PIECES]
            is_last = index == PIECES - 1
            await updater.add_artifact([types.Part(text=piece)], "answer", append=index > 0, last_chunk=is_last)
        await updater.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


endpoint = types.AgentInterface(url=f"http://127.0.0.1:{PORT}", protocol_binding="JSONRPC", protocol_version="1.0")
card = types.AgentCard(
    name="back",
    description="Streams what another agent tells it",
    version="1.0.0",
    capabilities=types.AgentCapabilities(streaming=True),
    default_input_modes=["text/plain"],
    default_output_modes=["text/plain"],
    supported_interfaces=[endpoint],
)
handler = DefaultRequestHandler(Back(), tasks, card)
app = Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/")])
uvicorn.run(app, port=PORT, access_log=False, timeout_keep_alive=60)
