"""A sequence of a parallel agent and a loop agent, whose members are remote A2A agents."""

import os
from collections.abc import AsyncGenerator

from google.adk.agents import BaseAgent, InvocationContext, LlmAgent, LoopAgent, ParallelAgent, SequentialAgent
from google.adk.events import Event, EventActions
from serving import MODEL, remote_agent, serve


class StopWhenApproved(BaseAgent):
    """A remote agent cannot end its caller's loop, so this reads its verdict."""

    async def _run_async_impl(self, ctx: InvocationContext) -> AsyncGenerator[Event, None]:
        verdict = next(event.content for event in reversed(ctx.session.events) if event.content)
        is_approved = any("APPROVED" in (part.text or "") for part in verdict.parts or [])
        yield Event(author=self.name, invocation_id=ctx.invocation_id, actions=EventActions(escalate=is_approved))


def desk(name: str) -> BaseAgent:
    return remote_agent(name, os.environ[f"{name.upper()}_URL"])


newsroom = SequentialAgent(
    name="newsroom",
    description="Turns a tip into a story.",
    sub_agents=[
        ParallelAgent(name="gather", sub_agents=[desk("facts"), desk("quotes")]),
        LoopAgent(
            name="revise",
            sub_agents=[desk("writer"), desk("critic"), StopWhenApproved(name="stop_when_approved")],
            max_iterations=4,
        ),
        LlmAgent(name="publisher", instruction="Put a headline above the approved story.", model=MODEL),
    ],
)

if __name__ == "__main__":
    serve(newsroom)
