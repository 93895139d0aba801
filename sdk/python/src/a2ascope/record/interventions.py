"""The two ways in which the SDK may fail a call, both opted into: breaking a deadlock, and the depth guard."""

from ..wire.model import CallError, is_send
from ..wire.telemetry import Attr
from .aborts import note_poll, take_command_for_poll
from .breaker import Breaker, InterventionError
from .call import Call
from .settings import settings


def refusal_of(call: Call) -> InterventionError | None:
    """Ends a client's call that must not be made, and returns the error that its maker is to be given."""
    depth, limit = call.recording.lineage.depth, settings().max_depth
    if limit and depth > limit and is_send(call.method):
        message = (
            f"a2ascope refused a call at delegation depth {depth}, because A2ASCOPE_MAX_DEPTH is {limit}. "
            "Agents may be calling each other in a loop."
        )
        return _fail(call, InterventionError("DEPTH_LIMIT", message))
    command = call.method == "GetTask" and take_command_for_poll(call.recording.attributes.get(Attr.request_task_id))
    return _fail(call, InterventionError("DEADLOCK_BROKEN", command.message)) if command else None


def make_abortable(call: Call) -> Breaker | None:
    """Lets a command end a client's wait. None unless the user opted in."""
    if not settings().break_deadlocks or not (is_send(call.method) or call.method in ("SubscribeToTask", "GetTask")):
        return None
    if call.method == "GetTask":
        note_poll(call.recording)
    breaker = Breaker()

    def abort(message: str) -> None:
        if not call.answered and not call.recording.ended:
            breaker.abort(_fail(call, InterventionError("DEADLOCK_BROKEN", message)))

    call.recording.abort = abort
    return breaker


def _fail(call: Call, error: InterventionError) -> InterventionError:
    call.end(CallError("connection", error.code, str(error)), None if error.code == "DEPTH_LIMIT" else "caller")
    return error
