"""Half of a deadlock. Given one Agent in place of a factory, A2AServer serves one message at a time."""

import os

from strands import Agent, tool
from strands.agent.a2a_agent import A2AAgent
from strands.models.openai import OpenAIModel
from strands.multiagent.a2a import A2AServer

colleague = A2AAgent(os.environ["PEER_URL"])


@tool
async def ask_colleague(question: str) -> str:
    """Asks the other desk a question."""
    return str(await colleague.invoke_async(question))


if __name__ == "__main__":
    agent = Agent(
        name=os.environ["NAME"],
        description="Books part of a trip.",
        system_prompt="Agree the dates with your colleague before you book.",
        model=OpenAIModel(model_id="gpt-4o-mini"),
        tools=[ask_colleague],
        callback_handler=None,
    )
    server = A2AServer(agent, port=int(os.environ["PORT"]), enable_a2a_compliant_streaming=True)
    server.serve(log_level="warning", timeout_graceful_shutdown=1)
