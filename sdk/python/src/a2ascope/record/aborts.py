"""Which wait each of the collector's commands is for."""

import time

from ..wire.telemetry import Attr
from .bounded_map import BoundedMap
from .delivery.commands import Command
from .recording import Recording
from .settings import settings

# How long after a poll the next one is still expected.
_POLLED_LATELY_S = 120
_REMEMBERED = 5000

_carried_out: BoundedMap[str, bool] = BoundedMap(_REMEMBERED)
# The task that each recent poll asked for, by span id.
_polls: BoundedMap[str, str | None] = BoundedMap(_REMEMBERED)
_polled_at = float("-inf")
# The commands for the next poll of a task. One lapses when the collector no longer lists it.
_for_next_poll: dict[str | None, Command] = {}


def note_poll(poll: Recording) -> None:
    global _polled_at
    _polls.set(poll.ids.span_id, poll.attributes.get(Attr.request_task_id))
    _polled_at = time.monotonic()


def take_command_for_poll(task_id: str | None) -> Command | None:
    command = _for_next_poll.get(task_id)
    if not command or _carried_out.get(command.id):
        return None
    _carried_out.set(command.id, True)
    return command


def expects_commands(open_spans: list[Recording]) -> bool:
    """Whether the collector could have a command for this instance."""
    is_waiting = time.monotonic() - _polled_at < _POLLED_LATELY_S or any(span.abort for span in open_spans)
    return is_waiting and settings().break_deadlocks


def carry_out(commands: list[Command], open_spans: list[Recording]) -> None:
    """`commands` are all that the collector now lists."""
    global _for_next_poll
    aborts = {span.ids.span_id: span.abort for span in open_spans} if commands else {}
    for_next_poll: dict[str | None, Command] = {}
    for command in commands:
        if _carried_out.get(command.id):
            continue
        if abort := aborts.get(command.span_id):
            _carried_out.set(command.id, True)
            abort(command.message)
        elif task_id := _polls.get(command.span_id) or command.task_id:
            for_next_poll[task_id] = command
    _for_next_poll = for_next_poll
