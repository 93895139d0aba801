"""Half of a deadlock. It works on one task at a time, and leaves the others `submitted`."""

import asyncio
import os

from a2a.server.agent_execution import RequestContext
from a2a.server.tasks import TaskUpdater
from asking import ask
from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from serving import GraphExecutor, serve


class OneAtATime(GraphExecutor):
    lock = asyncio.Lock()

    async def work(self, context: RequestContext, updater: TaskUpdater) -> None:
        async with self.lock:
            await super().work(context, updater)


@tool
async def ask_colleague(question: str) -> str:
    """Asks the other desk a question."""
    return await ask(os.environ["PEER_URL"], question)


if __name__ == "__main__":
    name = os.environ["NAME"]
    graph = create_agent(
        ChatOpenAI(model="gpt-4o-mini", stream_usage=True),
        [ask_colleague],
        system_prompt="Agree the dates with your colleague before you book.",
        name=name,
        checkpointer=InMemorySaver(),
    )
    serve(name, "Books part of a trip.", OneAtATime(graph, {name}))
