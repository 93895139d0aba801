"""Half of a deadlock. It serves one message at a time."""

import asyncio
import os

from a2a.server.agent_execution import RequestContext
from a2a.server.events import EventQueue
from google.adk.a2a.executor.a2a_agent_executor import A2aAgentExecutor
from google.adk.agents import LlmAgent
from google.adk.tools.agent_tool import AgentTool
from serving import MODEL, remote_agent, serve


class OneAtATime(A2aAgentExecutor):
    lock = asyncio.Lock()

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        async with self.lock:
            await super().execute(context, event_queue)


if __name__ == "__main__":
    agent = LlmAgent(
        name=os.environ["NAME"],
        description="Books part of a trip.",
        instruction="Agree the dates with your colleague before you book.",
        model=MODEL,
        tools=[AgentTool(remote_agent("colleague", os.environ["PEER_URL"]))],
    )
    serve(agent, lambda runner: OneAtATime(runner=runner))
