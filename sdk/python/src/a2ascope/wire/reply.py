"""What a callee answered: a whole body, or one event of a stream."""

import re
from dataclasses import dataclass
from typing import Any

from .card import Card, decode_card
from .errors import decode_error_body, find_error_info_reason, is_a2a_reason
from .http import HeaderMap, has_a2a_header
from .json import field, is_number, is_object, list_field, number_text, parse_json, string_field, unwrap
from .model import CallError, Item, Method, is_card_fetch
from .payload import decode_item
from .sse import SseEvent

_RETURNS_ITEM = ("SendMessage", "SendStreamingMessage", "GetTask", "CancelTask", "SubscribeToTask")

_HEADLINE_START = re.compile(r"<(pre|h1)\b", re.IGNORECASE)
_HEADLINE_END = re.compile("<br|</pre|</h1", re.IGNORECASE)
_TAG = re.compile("<[^<>]*>")


@dataclass(slots=True)
class Reply:
    body: Any
    """The parsed JSON; the text itself when it is not JSON; None when it is empty."""
    item: Item | None = None
    card: Card | None = None
    error: CallError | None = None
    """Messages are as the callee wrote them: redact and bound them before recording."""
    undecodable: bool = False
    """Success was claimed, but the body is not what the operation returns."""


def decode_reply(method: Method, status: int, text: str) -> Reply:
    """A reply that is not an event stream. Streaming methods get these too, when they fail early."""
    body = _read_body(text)
    # A webhook's reply is not A2A, so only its status counts.
    if method != "PushNotification" and (error := decode_error_body(body)):
        return Reply(body, error=error)
    if status >= 400:
        return Reply(body, error=CallError("http", str(status), _describe_failure(body) or f"HTTP {status}"))
    # A redirect, or a card that has not changed.
    if status >= 300:
        return Reply(body)
    if is_card_fetch(method):
        card = decode_card(body)
        return Reply(body, card=card, undecodable=card is None)
    return _read_item(body, is_error_event=False) if method in _RETURNS_ITEM else Reply(body)


def decode_stream_event(event: SseEvent) -> Reply:
    body = _read_body(event.data)
    error = decode_error_body(body)
    return Reply(body, error=error) if error else _read_item(body, is_error_event=event.type == "error")


def reply_confirms_a2a(method: Method, headers: HeaderMap, body: object) -> bool:
    """Settles an `ambiguous` request, given the reply's headers and its parsed body or first event."""
    if has_a2a_header(headers) or find_error_info_reason(field(body, "error")):
        return True
    # Other protocols use A2A's error codes for their own ends.
    if method == "Unknown":
        return False
    if error := decode_error_body(body):
        return method != "ListTasks" and is_a2a_reason(error.type)
    if is_card_fetch(method):
        return decode_card(body) is not None
    result = field(body, "result")
    result = body if result is None else result
    if method != "ListTasks":
        return is_unmistakable_item(result)
    listed = result if isinstance(result, list) else list_field(result, "tasks")
    return bool(listed) and is_unmistakable_item(listed[0])


def is_unmistakable_item(value: object) -> bool:
    """`decode_item` is lenient: to it, any object with an `id` and a `status` object is a task. This asks for more."""
    item = decode_item(value)
    if item is None:
        return False
    if item.kind == "message":
        return bool(item.message.message_id and item.message.parts)
    if item.kind == "artifact":
        return bool(item.context_id and item.artifact.parts)
    task = unwrap(value, "task", "statusUpdate")
    has_proto_state = (string_field(field(task, "status"), "state") or "").startswith("TASK_STATE_")
    has_kind = field(task, "kind") in ("task", "status-update")
    return item.status.state != "unknown" and (has_proto_state or has_kind or bool(string_field(task, "contextId")))


def _read_body(text: str) -> Any:
    parsed = parse_json(text)
    return text if parsed is None and text not in ("", "null") else parsed


def _read_item(body: object, *, is_error_event: bool) -> Reply:
    if not is_error_event and (item := decode_item(body)):
        return Reply(body, item=item)
    error = field(body, "error")
    if not is_error_event and error in (None, False, ""):
        return Reply(body, undecodable=True)
    code = field(error, "code")
    error_type = number_text(code)[:64] if is_number(code) else "Error"
    return Reply(body, error=CallError("rpc", error_type, _describe_failure(body) or ""))


def _describe_failure(body: object) -> str | None:
    """The words in an error body of no known form: a framework's JSON, or its HTML page."""
    if is_object(body):
        return string_field(body.get("error"), "message") or string_field(body, "message", "error", "detail", "title")
    if not isinstance(body, str):
        return None
    shown = body[:4096]
    if headline := _HEADLINE_START.search(shown):
        shown = _HEADLINE_END.split(shown[headline.start() :], maxsplit=1)[0]
    return " ".join(_TAG.sub(" ", shown).split()) or None
