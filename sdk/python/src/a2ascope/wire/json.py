"""Reading JSON that may have any shape. `None` stands for both null and absent."""

import json
import re
from collections.abc import Callable
from functools import cache
from typing import Any, NoReturn, TypeGuard, TypeVar

JsonObject = dict[str, Any]

T = TypeVar("T")


def is_object(value: object) -> TypeGuard[JsonObject]:
    return isinstance(value, dict)


def is_number(value: object) -> TypeGuard[float]:
    """To Python a flag is a number too. To JSON it is not."""
    return isinstance(value, (int, float)) and not isinstance(value, bool)


def number_text(number: float) -> str:
    """Protobuf holds every number as a float, and `1.0` has to read as `1`."""
    return str(number).removesuffix(".0")


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)


def parse_json(text: str) -> Any:
    """None when the text is not JSON."""
    try:
        return _DECODER.decode(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None


@cache
def _encoder(default: Callable[[object], object] | None) -> json.JSONEncoder:
    return json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=default)


def to_json(value: object, default: Callable[[object], object] | None = None) -> str:
    """Compact JSON that can always be encoded as UTF-8."""
    text = _encoder(default).encode(value)
    # Only a lone surrogate cannot be encoded, and this writes it as JSON would.
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


@cache
def snake_case(name: str) -> str:
    """`name` comes from our own code, never from a payload, which keeps the cache small."""
    return re.sub("[A-Z]", lambda letter: f"_{letter[0].lower()}", name)


def field(holder: object, *names: str) -> Any:
    """The first of the fields that is set. Protobuf's JSON allows each under its camelCase or its snake_case name."""
    if isinstance(holder, dict):
        for name in names:
            if (value := holder.get(name)) is not None or (value := holder.get(snake_case(name))) is not None:
                return value
    return None


def string_field(holder: object, *names: str) -> str | None:
    """The first of the fields that holds text. An empty string is protobuf's way to leave a field unset."""
    if isinstance(holder, dict):
        for name in names:
            if (value := holder.get(name)) is None:
                value = holder.get(snake_case(name))
            if value and isinstance(value, str):
                return value
    return None


def object_field(holder: object, *names: str) -> JsonObject | None:
    """The first of the fields that holds an object."""
    if isinstance(holder, dict):
        for name in names:
            if (value := holder.get(name)) is None:
                value = holder.get(snake_case(name))
            if isinstance(value, dict):
                return value
    return None


def list_field(holder: object, name: str) -> list[Any]:
    value = field(holder, name)
    return value if isinstance(value, list) else []


def unwrap(holder: object, *names: str) -> Any:
    """The object in the first of the fields that holds one, or else the holder itself."""
    inner = object_field(holder, *names)
    return holder if inner is None else inner


def attempt(read: Callable[[], T]) -> T | None:
    """For entry points that are handed the host's own objects, whose properties may raise."""
    try:
        return read()
    except Exception:
        return None
