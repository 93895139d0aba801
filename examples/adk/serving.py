"""What the example's agents share."""

import os
from collections.abc import Callable

import uvicorn
from google.adk.a2a.executor.a2a_agent_executor import A2aAgentExecutor
from google.adk.a2a.utils.agent_to_a2a import to_a2a
from google.adk.agents import BaseAgent
from google.adk.agents.remote_a2a_agent import RemoteA2aAgent
from google.adk.runners import Runner

MODEL = "gpt-4o-mini"


def remote_agent(name: str, url: str) -> RemoteA2aAgent:
    return RemoteA2aAgent(name, f"{url}/.well-known/agent-card.json", description=f"Asks {name}.")


def serve(agent: BaseAgent, create_executor: Callable[[Runner], A2aAgentExecutor] | None = None) -> None:
    port = int(os.environ["PORT"])
    app = to_a2a(agent, host="127.0.0.1", port=port, agent_executor_factory=create_executor)
    uvicorn.run(app, port=port, log_level="warning", timeout_graceful_shutdown=1)
