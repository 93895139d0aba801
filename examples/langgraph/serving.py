"""Serves a compiled graph over A2A, with streaming and push. A context is a thread, and an interrupt asks for input."""

import os
from collections.abc import Collection
from typing import Any
from uuid import uuid4

import httpx
import uvicorn
from a2a.helpers import new_task_from_user_message, new_text_part
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import (
    BasePushNotificationSender,
    InMemoryPushNotificationConfigStore,
    InMemoryTaskStore,
    TaskUpdater,
)
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill
from langchain_core.messages import AIMessageChunk, HumanMessage
from langchain_core.runnables import RunnableConfig
from langgraph.pregel import Pregel
from langgraph.types import Command
from starlette.applications import Starlette


class GraphExecutor(AgentExecutor):
    """`speakers` are the agents whose words make up the answer."""

    def __init__(self, graph: Pregel[Any, Any, Any, Any], speakers: Collection[str]) -> None:
        self.graph = graph
        self.speakers = speakers

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        if context.message and not context.current_task:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        await self.work(context, _updater(context, event_queue))

    async def work(self, context: RequestContext, updater: TaskUpdater) -> None:
        await updater.start_work()
        text = context.get_user_input()
        request: Any = Command(resume=text) if context.current_task else {"messages": [HumanMessage(text)]}
        config: RunnableConfig = {"configurable": {"thread_id": context.context_id}}
        artifact_id, has_begun = str(uuid4()), False
        async for part in self.graph.astream(request, config, stream_mode="messages", subgraphs=True, version="v2"):
            if part["type"] != "messages":
                continue
            chunk, metadata = part["data"]
            if isinstance(chunk, AIMessageChunk) and chunk.text and metadata.get("lc_agent_name") in self.speakers:
                await updater.add_artifact([new_text_part(chunk.text)], artifact_id, "answer", append=has_begun)
                has_begun = True
        if interrupts := (await self.graph.aget_state(config)).interrupts:
            await updater.requires_input(updater.new_agent_message([new_text_part(interrupts[0].value)]))
        else:
            await updater.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await _updater(context, event_queue).cancel()


def _updater(context: RequestContext, event_queue: EventQueue) -> TaskUpdater:
    return TaskUpdater(event_queue, str(context.task_id), str(context.context_id))


def serve(name: str, description: str, executor: AgentExecutor) -> None:
    port = int(os.environ["PORT"])
    interface = AgentInterface(url=f"http://127.0.0.1:{port}/", protocol_binding="JSONRPC", protocol_version="1.0")
    card = AgentCard(
        name=name,
        description=description,
        version="1.0.0",
        supported_interfaces=[interface],
        capabilities=AgentCapabilities(streaming=True, push_notifications=True),
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
        skills=[AgentSkill(id=name, name=name, description=description, tags=[name])],
    )
    webhooks = InMemoryPushNotificationConfigStore()
    sender = BasePushNotificationSender(httpx.AsyncClient(), webhooks)
    handler = DefaultRequestHandler(executor, InMemoryTaskStore(), card, push_config_store=webhooks, push_sender=sender)
    app = Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/")])
    uvicorn.run(app, port=port, log_level="warning", timeout_graceful_shutdown=1)
