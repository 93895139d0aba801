"""A supervisor and its two sub-agents in one graph, served over A2A."""

import os
from typing import Literal

from asking import ask
from langchain.agents import create_agent
from langchain_core.messages import SystemMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt
from serving import GraphExecutor, serve

# A stream reports its tokens only when asked to.
model = ChatOpenAI(model="gpt-4o-mini", stream_usage=True)


@tool
async def ask_warehouse(question: str, config: RunnableConfig) -> str:
    """Asks the warehouse about a parcel."""
    return await ask(os.environ["WAREHOUSE_URL"], question, context_id=config["configurable"]["thread_id"])


@tool
def refund(order: str) -> str:
    """Refunds an order, once the customer has agreed."""
    answer: str = interrupt(f"Shall I refund order {order} to your card?")
    return f"Order {order} was refunded." if answer.lower().startswith("yes") else "Nothing was refunded."


async def supervisor(state: MessagesState) -> Command[Literal["orders", "refunds"]]:
    instructions = SystemMessage("You are a supervisor. Say only who should answer: orders or refunds.")
    choice = await model.ainvoke([instructions, state["messages"][-1]])
    return Command(goto="refunds" if "refund" in choice.text.lower() else "orders")


builder = StateGraph(MessagesState)
builder.add_node("supervisor", supervisor)
builder.add_node("orders", create_agent(model, [ask_warehouse], system_prompt="You track orders.", name="orders"))
builder.add_node("refunds", create_agent(model, [refund], system_prompt="You make refunds.", name="refunds"))
builder.add_edge(START, "supervisor")
graph = builder.compile(checkpointer=InMemorySaver())

if __name__ == "__main__":
    serve("helpdesk", "Tracks and refunds orders.", GraphExecutor(graph, {"orders", "refunds"}))
