"""Messages, tasks and stream events of every dialect, as sent or as recorded."""

from typing import NamedTuple

from .json import JsonObject, field, is_number, is_object, list_field, number_text, object_field, string_field, unwrap
from .model import (
    TASK_STATES,
    Artifact,
    ArtifactItem,
    Item,
    Message,
    MessageItem,
    StatusItem,
    TaskItem,
    TaskState,
    TaskStatus,
)
from .parts import DataForm, decode_parts

_STATES: dict[object, TaskState] = {
    spelling: state for number, state in enumerate(TASK_STATES) for spelling in (number, state)
}
_STATES["cancelled"] = "canceled"


class ItemDescription(NamedTuple):
    task_id: str | None
    context_id: str | None
    state: TaskState | None


def decode_state(value: object) -> TaskState:
    """Takes `input-required`, `TASK_STATE_INPUT_REQUIRED` or `6`."""
    if isinstance(value, str):
        return _STATES.get(value.lower().removeprefix("task_state_").replace("_", "-"), "unknown")
    return _STATES.get(value, "unknown") if is_number(value) else "unknown"


def proto_state_name(state: TaskState) -> str:
    """The `TASK_STATE_*` spelling of 1.0."""
    return "TASK_STATE_" + ("UNSPECIFIED" if state == "unknown" else state.upper().replace("-", "_"))


def decode_item(value: object) -> Item | None:
    """A result, a stream item or a push body, with or without its JSON-RPC envelope."""
    payload = unwrap(value, "result")
    if not is_object(payload):
        return None
    if item := _decode_bare(payload):
        return item
    inner = object_field(payload, "task", "statusUpdate", "artifactUpdate", "message", "msg")
    return None if inner is None else _decode_bare(inner)


def decode_request_message(body: object) -> Message | None:
    """The message in a send's body, with or without its JSON-RPC envelope."""
    params = unwrap(body, "params")
    # 0.3's proto calls the field `request`.
    message = _decode_message(field(params, "message", "request"))
    # 0.1 keeps both ids beside the message. Without an envelope or a session, `id` could be anything.
    session_id = string_field(params, "sessionId")
    if message and message.message_id is None and (params is not body or session_id):
        message.task_id = message.task_id or string_field(params, "id")
        message.context_id = message.context_id or session_id
    return message


def describe_item(item: Item) -> ItemDescription:
    """The task and context that an item belongs to, and the state that it shows."""
    if item.kind == "message":
        return ItemDescription(item.message.task_id, item.message.context_id, None)
    return ItemDescription(item.task_id, item.context_id, None if item.kind == "artifact" else item.status.state)


def _decode_bare(value: JsonObject) -> Item | None:
    """Goes by shape, since only one dialect has a `kind`."""
    task_id = string_field(value, "taskId", "id")
    context_id = string_field(value, "contextId", "sessionId")

    if task_id and is_object(value.get("artifact")):
        return ArtifactItem(
            task_id=task_id,
            context_id=context_id,
            artifact=_decode_artifact(value["artifact"], 0, "maybe-wrapped"),
            append=_artifact_flag(value, "append"),
            last_chunk=_artifact_flag(value, "lastChunk"),
        )
    if task_id and is_object(value.get("status")):
        status = _decode_status(value["status"])
        if value.get("kind") != "task" and (string_field(value, "id") is None or "final" in value):
            return StatusItem(task_id=task_id, context_id=context_id, status=status, final=value.get("final") is True)
        history = list_field(value, "history")
        has_plain_data = any(
            isinstance(field(sent, "parts"), list) for sent in [value["status"].get("message"), *history]
        )
        form: DataForm = "plain" if has_plain_data else "maybe-wrapped"
        artifacts = filter(is_object, list_field(value, "artifacts"))
        return TaskItem(
            task_id=string_field(value, "id") or task_id,
            context_id=context_id,
            status=status,
            artifacts=[_decode_artifact(artifact, index, form) for index, artifact in enumerate(artifacts)],
            history=[message for sent in history if (message := _decode_message(sent))],
        )
    message = _decode_message(value)
    return MessageItem(message=message) if message else None


def _artifact_flag(event: JsonObject, name: str) -> bool:
    flag = field(event, name)
    # 0.1 keeps the two flags inside the artifact.
    return (field(event["artifact"], name) if flag is None else flag) is True


def _decode_status(status: JsonObject) -> TaskStatus:
    return TaskStatus(
        state=decode_state(status.get("state")),
        # 0.3's proto calls the field `update`.
        message=_decode_message(field(status, "message", "update")),
        timestamp=string_field(status, "timestamp"),
    )


def _decode_artifact(artifact: JsonObject, position: int, form: DataForm) -> Artifact:
    # 0.1 numbers its artifacts.
    index = artifact.get("index")
    return Artifact(
        artifact_id=string_field(artifact, "artifactId") or number_text(index if is_number(index) else position),
        name=string_field(artifact, "name"),
        parts=decode_parts(list_field(artifact, "parts"), form),
    )


def _decode_message(value: object) -> Message | None:
    if not is_object(value):
        return None
    message_id = string_field(value, "messageId")
    has_parts = isinstance(value.get("parts"), list)
    # `role` with `content` alone is a chat model's message. Protobuf's JSON leaves out an empty list of parts.
    if has_parts:
        is_message = message_id is not None or "role" in value
    else:
        is_message = message_id is not None and ("role" in value or isinstance(value.get("content"), list))
    if not is_message:
        return None
    return Message(
        message_id=message_id,
        role="agent" if value.get("role") in ("agent", "ROLE_AGENT", 2) else "user",
        parts=decode_parts(value["parts"], "plain")
        if has_parts
        else decode_parts(list_field(value, "content"), "maybe-wrapped"),
        task_id=string_field(value, "taskId"),
        context_id=string_field(value, "contextId"),
        reference_task_ids=[task for task in list_field(value, "referenceTaskIds") if isinstance(task, str)],
    )
