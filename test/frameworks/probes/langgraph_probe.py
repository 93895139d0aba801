"""LangChain in the ways that its example leaves out. Each case is a hand-off, and so a conversation of its own."""

import asyncio
import os
import sys
from contextlib import suppress
from pathlib import Path

sys.path.append(str(Path(__file__).parents[3] / "examples"))

from runner.quiet import QUIET_ENVIRONMENT

os.environ.update(QUIET_ENVIRONMENT)

from langchain.agents import create_agent
from langchain_core.caches import InMemoryCache
from langchain_core.messages import HumanMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt
from runner.model import Say, ScriptedModel, Use, relaying

from a2ascope import trace_call

model = ScriptedModel()


def llm(name, script=lambda _: Say("It is high tide."), **options):
    return ChatOpenAI(model="gpt-4o-mini", base_url=model.url_for(name, script), api_key="scripted", **options)


class Archive(BaseRetriever):
    def _get_relevant_documents(self, query):
        return []


@tool
def look_up(word: str) -> str:
    """Looks a word up."""
    raise LookupError(f"No entry for {word}")


@tool
def ask_expert(question: str) -> str:
    """Asks the expert."""
    return create_agent(llm("expert"), name="expert").invoke({"messages": [question]})["messages"][-1].text


llm("outsider").invoke("This belongs to no request.")

with trace_call("parallel-nodes"):
    builder = StateGraph(MessagesState)
    builder.add_node("left", lambda state: {"messages": [llm("left").invoke(state["messages"])]})
    builder.add_node("right", lambda _: {"messages": Archive().invoke("tides")})
    builder.add_node("asker", lambda _: interrupt("Go on?"))
    builder.add_edge(START, "left").add_edge(START, "right").add_edge(["left", "right"], "asker")
    builder.compile(InMemorySaver()).invoke({"messages": ["Go."]}, {"configurable": {"thread_id": "1"}})

with trace_call("agent-as-tool"):
    boss = create_agent(llm("boss", relaying(Use("ask_expert", {"question": "Tide?"}))), [ask_expert], name="boss")
    boss.invoke({"messages": ["Go."]})

with trace_call("failing-tool"), suppress(LookupError):
    create_agent(llm("clerk", relaying(Use("look_up", {"word": "ebb"}))), [look_up]).invoke({"messages": ["Go."]})

with trace_call("cache"):
    cached = llm("cached", cache=InMemoryCache())
    cached.invoke("What is the tide?")
    cached.invoke("What is the tide?")


async def give_up():
    with trace_call("cancel"), suppress(TimeoutError):
        slow = create_agent(llm("slow", lambda _: Say("Late.", seconds=60)), name="slow")
        await asyncio.wait_for(slow.ainvoke({"messages": ["Go."]}), 3)


async def ask_in_turn_and_at_once():
    with trace_call("bare-model"):
        chat = llm("bare")
        await chat.ainvoke("One.")
        await chat.ainvoke("Two.")
        await chat.agenerate([[HumanMessage("Three.")], [HumanMessage("Four.")]])


asyncio.run(ask_in_turn_and_at_once())
asyncio.run(give_up())

print("probed", flush=True)
sys.stdin.read()
