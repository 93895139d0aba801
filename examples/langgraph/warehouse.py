"""A graph with one tool, served over A2A."""

from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from serving import GraphExecutor, serve


@tool
def track_parcel(order: str) -> str:
    """Finds an order's parcel."""
    return f"Order {order} left the depot this morning, and arrives tomorrow."


if __name__ == "__main__":
    model = ChatOpenAI(model="gpt-4o-mini", stream_usage=True)
    graph = create_agent(model, [track_parcel], name="warehouse", checkpointer=InMemorySaver())
    serve("warehouse", "Knows where each parcel is.", GraphExecutor(graph, {"warehouse"}))
