from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from ..wire.card import Card
from ..wire.http import HeaderMap, RequestHead
from ..wire.json import to_json
from ..wire.model import (
    Binding,
    CallError,
    Dialect,
    Item,
    Method,
    TaskState,
    is_card_fetch,
    is_failure,
    is_interrupted,
    is_send,
    is_settled,
)
from ..wire.payload import decode_item, describe_item, proto_state_name
from ..wire.reply import Reply
from ..wire.request import RequestParams
from ..wire.telemetry import Attr
from .agents import host_of
from .recording import Placement, Recording, bounded_id
from .reporter import count_dropped, count_undecoded, finish, track
from .settings import settings

Closer = Literal["caller", "callee"]

_MAX_REFERENCES = 64
_MAX_HEADER_CHARS = 2048


class CallRequest(NamedTuple):
    method: Method
    binding: Binding
    dialect: Dialect | None
    params: RequestParams
    body: Any = None
    """Parsed JSON, or the text of a body that is not JSON."""
    size_bytes: int | None = None
    wire_method: str | None = None


class Call:
    """One side of one A2A operation, whatever carried it. Nothing is reported until `open`."""

    answered = False
    """The callee has said its last word, so whoever hangs up now cuts nothing short."""
    on_task: Callable[[str], None] | None = None
    """Told the task's id when a reply first shows it."""
    on_card: Callable[[Card], None] | None = None

    _last_state: TaskState | None = None
    _has_several_states = False
    _last_artifact_id: str | None = None
    _error: CallError | None = None

    def __init__(
        self,
        side: Literal["client", "server"],
        request: CallRequest,
        placement: Placement,
        start_time: float | None = None,
    ) -> None:
        method, params, body = request.method, request.params, request.body
        message = params.message
        references = message.reference_task_ids[:_MAX_REFERENCES] if message else ()
        task_id = bounded_id(params.task_id)
        self.method: Method = method
        self.recording = Recording("call", side, method, placement, start_time)
        self.recording.set(
            {
                Attr.method: method,
                Attr.wire_method: request.wire_method,
                Attr.protocol_version: request.dialect,
                Attr.binding: request.binding,
                Attr.tenant: bounded_id(params.tenant),
                Attr.message_id: bounded_id(message.message_id) if message else None,
                Attr.reference_task_ids: [bounded_id(each) for each in references if each] or None,
                Attr.return_immediately: params.return_immediately,
                Attr.request_task_id: task_id,
                Attr.task_id: task_id,
                Attr.context_id: bounded_id(params.context_id),
                Attr.request_body: None if body is None else settings().filter.payload(body),
                Attr.request_bytes: request.size_bytes,
            }
        )
        if method == "PushNotification" and (pushed := decode_item(body)):
            self._note_item(pushed)
        if message:
            self._count_messages(1, is_reply=False)

    def open(self) -> None:
        track(self.recording)

    def describe_http(self, head: RequestHead) -> None:
        self.recording.describe_target(host_of(head.url))
        self.recording.set({Attr.http_method: head.method, Attr.url: settings().filter.redactor.url(head.url)})
        self.describe_headers(head.headers)

    def describe_headers(self, headers: HeaderMap) -> None:
        self.recording.attributes[Attr.request_headers] = _render_headers(headers)

    def responded(self, status: int, headers: HeaderMap) -> None:
        self.recording.set({Attr.http_status: status, Attr.response_headers: _render_headers(headers)})

    def reply(self, reply: Reply) -> None:
        """The whole reply of a call that is not a stream."""
        content = settings().filter
        # What a webhook answers is not A2A, and other bodies are never captured.
        if reply.body is not None and self.method != "PushNotification":
            render = content.card if is_card_fetch(self.method) else content.payload
            self.recording.attributes[Attr.response_body] = render(reply.body)
        if reply.card:
            self.recording.describe_callee(reply.card)
            if self.on_card:
                self.on_card(reply.card)
        self._note(reply)
        self.answered = True

    def chunk(self, reply: Reply) -> None:
        is_news = reply.error is not None or (reply.item is not None and reply.item.kind != "artifact")
        if not self.recording.add_chunk(reply.body, is_news):
            count_dropped()
        self._note(reply)

    def end(self, error: CallError | None = None, closed_by: Closer | None = None, time: float | None = None) -> None:
        recording, state = self.recording, self._last_state
        if recording.ended:
            return
        recording.outlived = is_send(self.method) and state is not None and not is_settled(state)
        if state and not self._has_several_states:
            recording.attributes[Attr.task_state] = proto_state_name(state)
        if closed_by and not self.answered:
            recording.attributes[Attr.closed_by] = closed_by
        if failure := self._error or (None if self.answered else error):
            recording.set(
                {
                    Attr.error_type: failure.type,
                    Attr.error_layer: failure.layer,
                    Attr.error_message: settings().filter.error_text(failure.message),
                    Attr.error_code: failure.code,
                }
            )
        elif is_failure(state) and self.method != "PushNotification":
            recording.attributes[Attr.error_type] = f"TASK_{state}".upper()
        finish(recording, time)

    def _note(self, reply: Reply) -> None:
        item = reply.item
        if reply.undecodable:
            count_undecoded(self.recording.side)
        self._error = self._error or reply.error
        if item:
            self._note_item(item)
        if reply.error or (item and (item.kind == "message" or (item.kind == "status" and item.final))):
            self.answered = True
        elif item and item.kind != "artifact":
            # The first snapshot of a continued task may still show the state that the last turn left.
            is_snapshot_of_pause = item.kind == "task" and is_interrupted(self._last_state)
            self.answered = is_settled(self._last_state) and not is_snapshot_of_pause

    def _note_item(self, item: Item) -> None:
        about = describe_item(item)
        if about.task_id and self.on_task and about.task_id != self.recording.attributes.get(Attr.task_id):
            self.on_task(about.task_id)
        if about.state:
            self._has_several_states |= self._last_state not in (None, about.state)
            self._last_state = about.state
        self.recording.set(
            {
                Attr.task_id: bounded_id(about.task_id),
                Attr.context_id: bounded_id(about.context_id),
                Attr.last_state: about.state,
            }
        )
        # Polls and pushes repeat what has been counted, or will be.
        if is_send(self.method):
            self._count_messages(self._messages_in(item), is_reply=True)

    def _count_messages(self, count: int, *, is_reply: bool) -> None:
        if is_reply == (self.recording.side == "client"):
            self.recording.messages_received += count
        else:
            self.recording.messages_sent += count

    def _messages_in(self, item: Item) -> int:
        if item.kind == "message":
            return 1
        if item.kind != "artifact":
            return (item.status.message is not None) + (len(item.artifacts) if item.kind == "task" else 0)
        is_new = item.artifact.artifact_id != self._last_artifact_id
        self._last_artifact_id = item.artifact.artifact_id
        return int(is_new)


def _render_headers(headers: HeaderMap) -> str:
    redacted = settings().filter.redactor.headers(headers)
    return to_json({name: value[:_MAX_HEADER_CHARS] for name, value in redacted.items()})
