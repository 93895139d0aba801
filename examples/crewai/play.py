"""CrewAI: a coordinator with a declared plan delegates to a researcher and a writer."""

import json
import secrets

from runner import user
from runner.model import Prompt, Refuse, Reply, Say, Script, Use
from runner.ring import REQUEST, start_ring
from runner.stage import Stage

FAULTS = ["timeout", "401", "429", "context-overflow", "deadlock"]
OTEL_KINDS = ["plain", "openinference", "openllmetry"]

NOTES = "The tide mill ran from 1790 to 1957, and ground flour twice a day."
ARTICLE = "For 167 years the moon set the miller's hours: twice a day the ebb turned his wheel, until 1957."
RATE_LIMIT = Refuse(429, "rate_limit_exceeded", "Rate limit reached for gpt-4o-mini on tokens per min (TPM).")
OVERFLOW = Refuse(400, "context_length_exceeded", "This model's maximum context length is 128000 tokens.")


def play(stage: Stage, fault: str | None) -> None:
    storage = {"CREWAI_STORAGE_DIR": stage.scratch}
    if fault == "deadlock":
        return user.send_message(start_ring(stage, delegating, storage), REQUEST, version="0.3")

    researcher, writer, coordinator = (stage.address() for _ in range(3))
    token = secrets.token_urlsafe()

    def researcher_script(prompt: Prompt) -> Reply:
        if fault == "429":
            return RATE_LIMIT
        if prompt.tool_result is None:
            return Use("search_archive", {"subject": "tide mills"})
        return Say(NOTES, seconds=16) if fault == "timeout" else Say(NOTES)

    def writer_script(_: Prompt) -> Reply:
        return OVERFLOW if fault == "context-overflow" else Say(ARTICLE)

    env = {
        **storage,
        "RESEARCHER_URL": researcher.url,
        "RESEARCHER_TIMEOUT": "10" if fault == "timeout" else "120",
        "WRITER_URL": writer.url,
        "WRITER_TOKEN": "last-year's-token" if fault == "401" else token,
    }
    stage.agent("researcher", "researcher.py", researcher, storage, script=researcher_script)
    stage.agent("writer", "writer.py", writer, {**storage, "AGENT_TOKEN": token}, script=writer_script)
    stage.agent("coordinator", "coordinator.py", coordinator, env, script=coordinator_script, capture_route="/report")
    stage.ready()
    user.post(f"{coordinator.url}/report", {"prompt": "The tide mills of the harbour"})


def coordinator_script(prompt: Prompt) -> Reply:
    is_editor = "You are editor" in prompt.said_by("system")
    if "<CONVERSATION_PROGRESS>" not in prompt.question:
        request = f"Write a short article from these notes: {NOTES}" if is_editor else "Find the facts on tide mills."
        return delegating(request)(prompt)
    result = ARTICLE if is_editor else NOTES
    message = result if "RESPONSE_RECEIVED" in prompt.question else "FAILED: the remote agent gave no result."
    return Say(json.dumps({"a2a_ids": [], "message": message, "is_a2a": False}))


def delegating(message: str) -> Script:
    """Answers in the form that CrewAI asks of a model which has remote agents. With no id, it takes the first."""
    return lambda _: Say(json.dumps({"a2a_ids": [], "message": message, "is_a2a": True}))
