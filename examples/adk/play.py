"""Google ADK: sequential, parallel and loop agents over four remote A2A agents."""

from runner import user
from runner.model import Prompt, Reply, Say, Script, Use, relaying
from runner.ring import REQUEST, start_ring
from runner.stage import Stage

FAULTS = ["deadlock"]
OTEL_KINDS = ["plain"]

NO_WARNINGS = {
    "ADK_SUPPRESS_EXPERIMENTAL_FEATURE_WARNINGS": "true",
    "ADK_SUPPRESS_A2A_EXPERIMENTAL_FEATURE_WARNINGS": "true",
}
DRAFT = "The river is falling, and the council says that the bridge will soon be open."
STORY = "The river is at 4.2 m and falling, and the council says that the bridge will open on Friday."


def play(stage: Stage, fault: str | None) -> None:
    if fault == "deadlock":
        url = start_ring(stage, lambda question: relaying(Use("colleague", {"request": question})), NO_WARNINGS)
        return user.send_message(url, REQUEST)

    urls = {}
    for name, script in SCRIPTS.items():
        address = stage.address()
        urls[f"{name.upper()}_URL"] = address.url
        stage.agent(name, "desks.py", address, {**NO_WARNINGS, "NAME": name}, script=script)
    newsroom = stage.address()
    stage.agent("newsroom", "newsroom.py", newsroom, {**NO_WARNINGS, **urls}, script=publisher_script)
    stage.ready()
    user.send_message(newsroom.url, "The flood at Mill Bridge seems to be going down. Write it up.")


def facts_script(prompt: Prompt) -> Reply:
    if prompt.tool_result is None:
        return Use("read_gauge", {"place": "Mill Bridge"})
    return Say("The gauge at Mill Bridge reads 4.2 m, and is falling.")


def publisher_script(_: Prompt) -> Reply:
    return Say(f"Bridge to reopen as river falls. {STORY}")


SCRIPTS: dict[str, Script] = {
    "facts": facts_script,
    "quotes": lambda _: Say("The council says: “We expect to open the bridge on Friday.”", seconds=0.8),
    "writer": lambda prompt: Say(STORY if prompt.said_by("assistant") else DRAFT),
    "critic": lambda prompt: Say("APPROVED" if STORY in prompt.said_by("user") else "Give the level and the day."),
}
