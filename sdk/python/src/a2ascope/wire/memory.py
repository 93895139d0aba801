"""The objects that a2a-sdk and its hosts hold in memory, written as they would cross the wire."""

import base64
import dataclasses
from collections.abc import Mapping, Set
from datetime import date, time
from enum import Enum
from importlib import import_module
from typing import Any

from .json import attempt

# On the wire an event is told from a task by the key that it is wrapped in.
_EVENT_KEYS = {"TaskStatusUpdateEvent": "statusUpdate", "TaskArtifactUpdateEvent": "artifactUpdate"}
_MAX_DEPTH = 16


def to_wire_form(value: object) -> Any:
    """Takes a request, result, stream item, queue event or card: 1.x's protobuf messages or 0.3's pydantic models.

    The input is not changed. None when it cannot be read.
    """
    return attempt(lambda: _convert(value, 0))


def to_plain(value: object) -> Any:
    """One step from any object towards JSON. What it holds may need steps of its own."""
    if _is_protobuf(value):
        # Whoever made the message has imported protobuf already.
        return import_module("google.protobuf.json_format").MessageToDict(value)
    if callable(dump := getattr(type(value), "model_dump", None)):
        return dump(value, mode="json", by_alias=True, exclude_none=True)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, (date, time)):
        return value.isoformat()
    if isinstance(value, (bytes, bytearray, memoryview)):
        return base64.b64encode(value).decode()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (tuple, Set)):
        return list(value)
    if callable(value):
        return None
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    # An object's own idea of its text, as a UUID or a path has, says more than its attributes.
    if type(value).__str__ is object.__str__ and hasattr(value, "__dict__"):
        return {name: inner for name, inner in vars(value).items() if not name.startswith("_")}
    return str(value)


def _is_protobuf(value: object) -> bool:
    return hasattr(type(value), "DESCRIPTOR") and hasattr(type(value), "ListFields")


def _convert(value: object, depth: int) -> Any:
    if value is None or (isinstance(value, (str, int, float)) and not isinstance(value, Enum)):
        return value
    if depth >= _MAX_DEPTH:
        return None
    if isinstance(value, (list, tuple)):
        return [_convert(entry, depth + 1) for entry in value]
    # A mapping is in wire form already, but for any of the SDK's objects among its own values.
    if isinstance(value, Mapping):
        return {
            key: inner if isinstance(inner, (dict, list)) else _convert(inner, depth + 1)
            for key, inner in value.items()
        }
    key = _EVENT_KEYS.get(type(value).__name__) if _is_protobuf(value) else None
    return {key: to_plain(value)} if key else to_plain(value)
