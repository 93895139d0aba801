"""A researcher with one tool, served over A2A."""

from crewai import Agent
from crewai.a2a import A2AServerConfig
from crewai.tools import tool
from serving import CrewExecutor, serve


@tool("search_archive")
def search_archive(subject: str) -> str:
    """Finds notes on a subject."""
    return f"On {subject}: the harbour's tide mill ran from 1790 to 1957, and ground flour twice a day."


def create_researcher() -> Agent:
    return Agent(
        role="researcher",
        goal="Find the facts on a subject.",
        backstory="You trust only the archive.",
        llm="openai/gpt-4o-mini",
        tools=[search_archive],
        max_retry_limit=0,
        a2a=A2AServerConfig(),
    )


if __name__ == "__main__":
    serve(CrewExecutor(create_researcher))
