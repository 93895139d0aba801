"""A writer, served over A2A to callers that have its token."""

from crewai import Agent
from serving import BEARER_TOKEN_REQUIRED, CrewExecutor, serve


def create_writer() -> Agent:
    return Agent(
        role="writer",
        goal="Turn notes into a short article.",
        backstory="You write plainly.",
        llm="openai/gpt-4o",
        max_retry_limit=0,
        a2a=BEARER_TOKEN_REQUIRED,
    )


if __name__ == "__main__":
    serve(CrewExecutor(create_writer))
