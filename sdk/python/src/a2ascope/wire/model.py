"""One model for what every A2A dialect says."""

from dataclasses import dataclass, field
from typing import Any, Literal, get_args

# In the order of the protocol's enum numbers.
TaskState = Literal[
    "unknown", "submitted", "working", "completed", "failed", "canceled", "input-required", "rejected", "auth-required"
]
TASK_STATES: tuple[TaskState, ...] = get_args(TaskState)

# The 1.0 operation names, plus the two exchanges that have none, plus `Unknown` for a method A2A does not define.
Method = Literal[
    "SendMessage",
    "SendStreamingMessage",
    "GetTask",
    "ListTasks",
    "CancelTask",
    "SubscribeToTask",
    "CreateTaskPushNotificationConfig",
    "GetTaskPushNotificationConfig",
    "ListTaskPushNotificationConfigs",
    "DeleteTaskPushNotificationConfig",
    "GetExtendedAgentCard",
    "GetAgentCard",
    "PushNotification",
    "Unknown",
]

# 0.2 shares the 0.3 dialect.
Dialect = Literal["0.1", "0.3", "1.0"]

# `CUSTOM` is a hand-off recorded with `trace_call`.
Binding = Literal["JSONRPC", "HTTP+JSON", "GRPC", "CUSTOM"]

# Why a part holds less than was sent: it was over the size limit, or content capture was off.
Omission = Literal["cut", "hidden"]

Layer = Literal["connection", "http", "rpc"]


def is_terminal(state: TaskState | None) -> bool:
    return state in ("completed", "canceled") or is_failure(state)


def is_failure(state: TaskState | None) -> bool:
    return state in ("failed", "rejected")


def is_interrupted(state: TaskState | None) -> bool:
    return state in ("input-required", "auth-required")


def is_settled(state: TaskState | None) -> bool:
    return is_terminal(state) or is_interrupted(state)


def is_send(method: str) -> bool:
    return method in ("SendMessage", "SendStreamingMessage")


def is_card_fetch(method: str) -> bool:
    return method in ("GetAgentCard", "GetExtendedAgentCard")


@dataclass(slots=True, kw_only=True)
class TextPart:
    kind: Literal["text"] = "text"
    text: str
    omitted: Omission | None = None


@dataclass(slots=True, kw_only=True)
class DataPart:
    kind: Literal["data"] = "data"
    data: Any
    omitted: Omission | None = None


@dataclass(slots=True, kw_only=True)
class FilePart:
    kind: Literal["file"] = "file"
    name: str | None = None
    media_type: str | None = None
    size_bytes: int | None = None
    url: str | None = None


Part = TextPart | DataPart | FilePart


@dataclass(slots=True, kw_only=True)
class Message:
    message_id: str | None = None
    role: Literal["user", "agent"]
    parts: list[Part]
    task_id: str | None = None
    context_id: str | None = None
    reference_task_ids: list[str] = field(default_factory=list)


@dataclass(slots=True, kw_only=True)
class Artifact:
    artifact_id: str
    name: str | None = None
    parts: list[Part]


@dataclass(slots=True, kw_only=True)
class TaskStatus:
    state: TaskState
    message: Message | None = None
    timestamp: str | None = None


@dataclass(slots=True, kw_only=True)
class MessageItem:
    kind: Literal["message"] = "message"
    message: Message


@dataclass(slots=True, kw_only=True)
class TaskItem:
    kind: Literal["task"] = "task"
    task_id: str
    context_id: str | None = None
    status: TaskStatus
    artifacts: list[Artifact]
    history: list[Message]


@dataclass(slots=True, kw_only=True)
class StatusItem:
    kind: Literal["status"] = "status"
    task_id: str
    context_id: str | None = None
    status: TaskStatus
    final: bool


@dataclass(slots=True, kw_only=True)
class ArtifactItem:
    kind: Literal["artifact"] = "artifact"
    task_id: str
    context_id: str | None = None
    artifact: Artifact
    append: bool
    last_chunk: bool


# A reply's result, one event of a stream, or the body of a push.
Item = MessageItem | TaskItem | StatusItem | ArtifactItem


@dataclass(slots=True)
class CallError:
    """A failure below the task."""

    layer: Layer
    type: str
    """The A2A reason; failing that the protocol code or HTTP status; failing that the exception's code or name."""
    message: str
    code: int | None = None
    """The JSON-RPC code, where there is one."""
