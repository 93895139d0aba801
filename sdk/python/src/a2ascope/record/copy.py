"""Bounded, redacted copies of text and of JSON that has no known shape."""

import math
from dataclasses import dataclass
from enum import Enum
from itertools import takewhile
from typing import Any

from ..wire.json import attempt, to_json
from ..wire.memory import to_plain
from .redact import REDACTED, Redactor, is_secret_field

_MAX_DEPTH = 32
_MAX_KEY_BYTES = 256
# How far past a cut the text is searched, so that a secret that straddles the cut is still seen whole.
_LOOKAHEAD_CHARS = 4096


@dataclass(slots=True)
class Allowance:
    """What may still be copied, and whether anything had to be left out."""

    bytes: int
    cut: bool = False


@dataclass(frozen=True, slots=True)
class DataRules:
    redactor: Redactor
    keep_secret_names: bool = False
    """A card's `securitySchemes` has keys such as `apiKey` that describe a secret without holding one."""


def _byte_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="surrogatepass"))


def size_of(value: object) -> int | None:
    """The bytes of a text, or of any other value as JSON."""
    return attempt(lambda: _byte_length(value if isinstance(value, str) else to_json(value, to_plain)))


def copy_text(text: str, allowance: Allowance, redactor: Redactor) -> str:
    """Redacts, then cuts. The cost depends on the allowance, not on the length of the text."""
    max_bytes = max(0, allowance.bytes)
    if len(text) > max_bytes + _LOOKAHEAD_CHARS:
        allowance.cut = True
        # The end of the searched stretch may hold half a secret, which redaction may have pulled forward.
        kept = redactor.text(text[: max_bytes + _LOOKAHEAD_CHARS])[:-_LOOKAHEAD_CHARS]
    else:
        kept = redactor.text(text)
    if _byte_length(kept) > max_bytes:
        allowance.cut = True
        kept = _start_of(kept, max_bytes)
    allowance.bytes -= _byte_length(kept)
    return kept


def _start_of(text: str, max_bytes: int) -> str:
    """The longest start of a text that does not fit, in whole characters."""
    encoded = text.encode(errors="surrogatepass")
    while encoded[max_bytes] & 0xC0 == 0x80:
        max_bytes -= 1
    return encoded[:max_bytes].decode(errors="surrogatepass")


def copy_data(value: object, allowance: Allowance, rules: DataRules, depth: int = 0) -> Any:
    """Keeps the value's shape, and as many of its first entries as the allowance pays for."""
    while isinstance(value, Enum) or not (value is None or isinstance(value, (str, int, float, list, dict))):
        value = to_plain(value)
    allowance.bytes -= 1
    if isinstance(value, str):
        return copy_text(value, allowance, rules.redactor)
    if not isinstance(value, (list, dict)):
        value = plain_number(value) if isinstance(value, float) else value
        allowance.bytes -= len(str(value))
        return value

    def has_room() -> bool:
        is_full = allowance.bytes <= 0 or depth >= _MAX_DEPTH
        allowance.cut |= is_full
        return not is_full

    if isinstance(value, list):
        entries = takewhile(lambda _: has_room(), value)
        return [copy_data(entry, allowance, rules, depth + 1) for entry in entries]
    fields = takewhile(lambda _: has_room(), value.items())
    return dict(copy_field(str(key), inner, allowance, rules, depth + 1) for key, inner in fields)


def plain_number(number: float) -> float | None:
    """JSON has no infinity, and protobuf holds even whole numbers as floats."""
    if not math.isfinite(number):
        return None
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def copy_field(key: str, value: object, allowance: Allowance, rules: DataRules, depth: int = 0) -> tuple[str, Any]:
    for_key = Allowance(_MAX_KEY_BYTES)
    name = copy_text(key, for_key, rules.redactor)
    allowance.bytes -= _MAX_KEY_BYTES - for_key.bytes + len('"":')
    allowance.cut |= for_key.cut
    if rules.keep_secret_names or not is_secret_field(key, value):
        return name, copy_data(value, allowance, rules, depth)
    allowance.bytes -= len(REDACTED)
    return name, REDACTED
