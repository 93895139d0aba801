from collections.abc import Callable

from ..wire.memory import to_wire_form
from ..wire.model import TaskState, is_failure, is_settled
from ..wire.payload import decode_item, describe_item
from ..wire.telemetry import Attr
from .exception import describe_exception
from .recording import Recording, bounded_id, now
from .reporter import count_dropped, finish, track
from .scope import Scope, current_scope, note_arrival, place_child, scope_of, scopes_by_message, scopes_by_task

# How long an executor that has returned with its task unfinished may stay silent and still count as running.
_ABANDONED_AFTER_MS = 10 * 60_000


class Execution:
    """One run of an executor.

    It ends when the executor has returned and nothing more is to be published: 1.x lets an executor return at once,
    and publish from a task that it left behind.
    """

    answered = False
    """The task has settled, or a message has been the answer."""
    has_returned = False
    on_end: Callable[[], None] | None = None

    _state: TaskState | None = None

    def __init__(
        self, message_id: str | None, task_id: str | None, context_id: str | None, is_queue_closed: Callable[[], bool]
    ) -> None:
        outer = _scope_of_message(bounded_id(message_id))
        recording = self.recording = Recording("execution", "internal", "execute", place_child(outer))
        self.scope = scope_of(recording, note_arrival("execution"))
        self._is_queue_closed = is_queue_closed
        self._last_active_at = recording.start_time
        recording.set(
            {
                Attr.message_id: bounded_id(message_id),
                Attr.task_id: bounded_id(task_id),
                Attr.context_id: bounded_id(context_id),
            }
        )
        recording.on_beat = self._on_beat
        if recording.around:
            recording.around.executed = True
        if known_id := bounded_id(task_id):
            scopes_by_task.set(known_id, self.scope)
        track(recording)

    def published(self, event: object) -> TaskState | None:
        """Returns the state that the event shows."""
        body = to_wire_form(event)
        item = decode_item(body)
        if not item:
            return None
        if not self.recording.add_chunk(body, item.kind != "artifact"):
            count_dropped()
        self._last_active_at = now()
        if state := describe_item(item).state:
            self._state = self.recording.attributes[Attr.last_state] = state
            self.answered = is_settled(state)
        self.answered |= item.kind == "message"
        if self.has_returned and self.answered:
            self.end()
        return state

    def returned(self) -> None:
        self.has_returned = True
        self._last_active_at = now()
        if self.answered or self._state is None:
            self.end()

    def raised(self, thrown: BaseException) -> None:
        self._last_active_at = now()
        # A cancel is how the request handler stops an executor, and no fault of its own.
        if isinstance(thrown, Exception):
            exception = self.recording.exception = describe_exception(thrown)
            self.recording.attributes[Attr.error_type] = exception.attributes["exception.type"]
        self.end()

    def end(self) -> None:
        if self.recording.ended:
            return
        if is_failure(self._state):
            self.recording.attributes.setdefault(Attr.error_type, f"TASK_{self._state}".upper())
        finish(self.recording, self._last_active_at)
        if self.on_end:
            self.on_end()

    def _on_beat(self, _exiting: bool) -> None:
        if self.has_returned and (self._is_queue_closed() or now() - self._last_active_at > _ABANDONED_AFTER_MS):
            self.end()


def _scope_of_message(message_id: str | None) -> Scope:
    """The scope of the request that brought the message. Before 1.4, a task's later turns run in its first one's."""
    current = current_scope()
    owner = current.owner() if current.owner else None
    is_own = owner and not owner.executed and owner.attributes.get(Attr.message_id) == message_id
    return current if is_own or message_id is None else scopes_by_message.get(message_id) or current
