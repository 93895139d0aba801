"""A coordinator behind `POST /report`. Each of its two members delegates to a remote agent over A2A."""

import os

import uvicorn
from crewai import Agent, Crew, Task
from crewai.a2a import A2AClientConfig
from crewai.a2a.auth import BearerTokenAuth
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from a2ascope import declare_plan

RESEARCHER = A2AClientConfig(
    endpoint=f"{os.environ['RESEARCHER_URL']}/.well-known/agent-card.json",
    timeout=int(os.environ.get("RESEARCHER_TIMEOUT", "120")),
)
WRITER = A2AClientConfig(
    endpoint=f"{os.environ['WRITER_URL']}/.well-known/agent-card.json",
    auth=BearerTokenAuth(token=os.environ["WRITER_TOKEN"]),
)

FAILED = "FAILED:"


class StepFailed(Exception):
    pass


def delegate(role: str, remote: A2AClientConfig, description: str) -> str:
    member = Agent(
        role=role,
        goal="Have the remote agent do the work.",
        # CrewAI hands a remote agent's error to the model, and raises nothing.
        backstory=f"You never do it yourself. If the remote agent fails, answer {FAILED} and the reason.",
        llm="openai/gpt-4o-mini",
        a2a=remote,
    )
    task = Task(description=description, expected_output="The remote agent's result.", agent=member)
    result = str(Crew(agents=[member], tasks=[task]).kickoff())
    if result.startswith(FAILED):
        raise StepFailed(result)
    return result


def write_report(subject: str) -> str:
    plan = declare_plan([{"id": "research"}, {"id": "write", "depends_on": ["research"]}], name="report")
    with plan.step("research"):
        notes = delegate("research lead", RESEARCHER, f"Collect facts on this subject: {subject}")
    with plan.step("write"):
        return delegate("editor", WRITER, f"Get an article written from these notes: {notes}")


async def report(request: Request) -> JSONResponse:
    try:
        return JSONResponse({"report": await run_in_threadpool(write_report, (await request.json())["prompt"])})
    except StepFailed as error:
        return JSONResponse({"error": str(error)}, 502)


if __name__ == "__main__":
    app = Starlette(routes=[Route("/report", report, methods=["POST"])])
    uvicorn.run(app, port=int(os.environ["PORT"]), log_level="warning", timeout_graceful_shutdown=1)
