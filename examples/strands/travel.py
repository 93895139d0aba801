"""A travel agent behind `POST /prompt`. It asks other agents over A2A."""

import os
from functools import lru_cache

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel
from strands import Agent, tool
from strands.agent.a2a_agent import A2AAgent
from strands.models.openai import OpenAIModel

WEATHER_URL = os.environ["WEATHER_URL"]

app = FastAPI()


class Prompt(BaseModel):
    prompt: str


@lru_cache
def remote_agent(url: str) -> A2AAgent:
    """An A2AAgent fetches its card once, and keeps it for good. That is how an address goes stale."""
    return A2AAgent(url)


# The model writes the address here, so it can make one up. In production, give it names to choose from, or use
# strands.vended_tools.make_a2a_client, which takes a list of allowed addresses.
@tool
async def ask_agent(url: str, question: str) -> str:
    """Asks another agent a question.

    Args:
        url: The agent's address.
        question: What to ask it.
    """
    reply = await remote_agent(url).invoke_async(question)
    return "".join(block.get("text", "") for block in reply.message["content"])


@app.post("/prompt")
async def answer(request: Prompt) -> dict[str, str]:
    agent = Agent(
        name="travel",
        system_prompt=f"You help people pack for a trip. Ask the agent at {WEATHER_URL} about the weather.",
        model=OpenAIModel(model_id="gpt-4o-mini"),
        tools=[ask_agent],
        callback_handler=None,
    )
    return {"answer": str(await agent.invoke_async(request.prompt)).strip()}


if __name__ == "__main__":
    uvicorn.run(app, port=int(os.environ["PORT"]), log_level="warning", timeout_graceful_shutdown=1)
