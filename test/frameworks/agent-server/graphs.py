"""Two assistants on one Agent Server. One asks the other over A2A."""

import os

from asking import ask
from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph_sdk import get_client
from runner.model import Say, ScriptedModel, Use, relaying

model = ScriptedModel()


def llm(name, script):
    return ChatOpenAI(model="gpt-4o-mini", base_url=model.url_for(name, script), api_key="scripted", stream_usage=True)


@tool
async def ask_warehouse(question: str) -> str:
    """Asks the warehouse about a parcel."""
    [assistant] = await get_client().assistants.search(graph_id="warehouse")
    return await ask(f"{os.environ['SERVER_URL']}/a2a/{assistant['assistant_id']}", question)


asking_script = relaying(Use("ask_warehouse", {"question": "Where is the parcel?"}))
orders = create_agent(llm("orders", asking_script), [ask_warehouse], name="orders")
warehouse = create_agent(llm("warehouse", lambda _: Say("It is on its way.")), name="warehouse")
