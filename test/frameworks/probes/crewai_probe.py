"""CrewAI in the ways that its example leaves out. Each case is a hand-off, and so a conversation of its own."""

import os
import sys
from contextlib import suppress
from pathlib import Path

sys.path.append(str(Path(__file__).parents[3] / "examples"))

from runner.quiet import QUIET_ENVIRONMENT

os.environ.update(QUIET_ENVIRONMENT)

from crewai import LLM, Agent, Crew, Process, Task
from crewai.mcp import MCPServerStdio
from crewai.tools import tool
from runner.model import Refuse, Say, ScriptedModel, Use, relaying

from a2ascope import trace_call

model = ScriptedModel()


def llm(name, script, **options):
    return LLM(model="openai/gpt-4o-mini", base_url=model.url_for(name, script), api_key="scripted", **options)


def agent(role, script, **options):
    return Agent(role=role, goal="Help.", backstory="You help.", llm=llm(role, script), max_retry_limit=0, **options)


@tool("look_up")
def look_up(word: str) -> str:
    """Looks a word up."""
    raise LookupError(f"No entry for {word}")


agent("outsider", lambda _: Say("Nobody asked.")).kickoff("This belongs to no request.")

with trace_call("failing-tool"):
    agent("clerk", relaying(Use("look_up", {"word": "ebb"})), tools=[look_up]).kickoff("What is an ebb?")

with trace_call("mcp"):
    server = MCPServerStdio(command=sys.executable, args=[str(Path(__file__).with_name("clock.py"))])
    clerk = agent("clerk", relaying(Use("clock", {})))
    clerk.tools = clerk.get_mcp_tools([server])
    clerk.tools[0].name = "clock"
    clerk.kickoff("What time is it?")

with trace_call("manager"):
    handing_on = Use("delegate_work_to_coworker", {"task": "Count.", "context": "To three.", "coworker": "counter"})
    Crew(
        agents=[agent("counter", lambda _: Say("One, two, three."))],
        tasks=[Task(description="Have someone count.", expected_output="Numbers.")],
        manager_agent=agent("boss", relaying(handing_on), allow_delegation=True),
        process=Process.hierarchical,
    ).kickoff()

with trace_call("bare-model"):
    llm("streamed", lambda _: Say("It is high tide."), stream=True).call("What is the tide?")
    with suppress(Exception):
        llm("refused", lambda _: Refuse(400, "invalid_request", "No such parameter.")).call("And now?")

print("probed", flush=True)
sys.stdin.read()
