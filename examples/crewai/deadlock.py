"""Half of a deadlock. It has a single Agent, and so serves one message at a time."""

import asyncio
import os

from a2a.server.agent_execution import RequestContext
from a2a.server.events import EventQueue
from crewai import Agent
from crewai.a2a import A2AClientConfig, A2AServerConfig
from serving import CrewExecutor, serve


class OneAtATime(CrewExecutor):
    lock = asyncio.Lock()

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        async with self.lock:
            await super().execute(context, event_queue)


if __name__ == "__main__":
    agent = Agent(
        role=os.environ["NAME"],
        goal="Book part of a trip.",
        backstory="You agree the dates with your colleague before you book.",
        llm="openai/gpt-4o-mini",
        a2a=[A2AServerConfig(), A2AClientConfig(endpoint=f"{os.environ['PEER_URL']}/.well-known/agent-card.json")],
    )
    serve(OneAtATime(lambda: agent))
