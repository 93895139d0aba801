from typing import NamedTuple

from ...wire.json import attempt, list_field, parse_json, string_field
from .post import Line, Target

_TIMEOUT_S = 5


class Command(NamedTuple):
    """The collector's request to abort a wait."""

    id: str
    span_id: str
    message: str
    task_id: str | None


def fetch_commands(line: Line, target: Target, instance_id: str) -> list[Command]:
    """The commands that the collector lists for an instance: none, if it cannot be asked."""
    reply = attempt(lambda: line.ask(target, f"/api/v1/instances/{instance_id}/commands", None, _TIMEOUT_S))
    commands = []
    for item in list_field(parse_json(reply[1]), "items") if reply and reply[0].status == 200 else []:
        kind, name, span_id, message = (string_field(item, key) for key in ("kind", "id", "spanId", "message"))
        if kind == "abort" and name and span_id and message:
            commands.append(Command(name, span_id, message, string_field(item, "taskId")))
    return commands
