"""The newsroom's remote agents. NAME says which one this process serves."""

import os

from google.adk.agents import LlmAgent
from serving import MODEL, serve


def read_gauge(place: str) -> dict[str, str]:
    """Reads the river's level at a place."""
    return {"place": place, "level": "4.2 m", "trend": "falling"}


DESKS = [
    LlmAgent(
        name="facts", description="Finds figures.", instruction="Give the figures.", model=MODEL, tools=[read_gauge]
    ),
    LlmAgent(name="quotes", description="Finds statements.", instruction="Give one official statement.", model=MODEL),
    LlmAgent(name="writer", description="Writes a story.", instruction="Write or revise the story.", model=MODEL),
    LlmAgent(name="critic", description="Reviews a story.", instruction="Name one flaw, or say APPROVED.", model=MODEL),
]

if __name__ == "__main__":
    serve(next(desk for desk in DESKS if desk.name == os.environ["NAME"]))
