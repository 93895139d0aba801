"""Serves a CrewAI agent over A2A. CrewAI gives the card and the execution, and a2a-sdk the server."""

import os
import secrets
from collections.abc import Callable

import uvicorn
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.apps import A2AStarletteApplication
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import HTTPAuthSecurityScheme, SecurityScheme
from crewai import Agent
from crewai.a2a import A2AServerConfig
from crewai.a2a.utils import task
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

BEARER_TOKEN_REQUIRED = A2AServerConfig(
    security=[{"bearer": []}],
    security_schemes={"bearer": SecurityScheme(root=HTTPAuthSecurityScheme(scheme="bearer"))},
)


class CrewExecutor(AgentExecutor):
    """An Agent keeps the state of its run, so each message gets a new one."""

    def __init__(self, create_agent: Callable[[], Agent]) -> None:
        self.create_agent = create_agent

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        await task.execute(self.create_agent(), context, event_queue)

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await task.cancel(context, event_queue)


class RequireToken:
    """Leaves the card open to all."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app = app
        self.expected = f"Bearer {token}".encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["method"] != "GET":
            given = Request(scope).headers.get("authorization", "").encode()
            if not secrets.compare_digest(given, self.expected):
                refusal = JSONResponse({"error": "Invalid token"}, 401, {"www-authenticate": "Bearer"})
                return await refusal(scope, receive, send)
        await self.app(scope, receive, send)


def serve(executor: CrewExecutor) -> None:
    port = int(os.environ["PORT"])
    # CrewAI adds this method to each agent that has an A2AServerConfig.
    card = executor.create_agent().to_agent_card(f"http://127.0.0.1:{port}/")  # type: ignore[attr-defined]
    middleware = [Middleware(RequireToken, os.environ["AGENT_TOKEN"])] if card.security else []
    handler = DefaultRequestHandler(executor, InMemoryTaskStore())
    app = A2AStarletteApplication(card, handler).build(middleware=middleware)
    uvicorn.run(app, port=port, log_level="warning", timeout_graceful_shutdown=1)
