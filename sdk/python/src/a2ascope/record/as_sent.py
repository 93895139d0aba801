"""Most payloads have nothing to cut, hide or drop. Seeing that takes a fraction of what a copy does."""

from functools import lru_cache
from typing import Any

from ..wire.json import JsonObject
from ..wire.telemetry import Mark
from .payload_copy import MAX_DEPTH, PayloadRules, is_file_key
from .redact import is_secret_name

_MAX_KEY_CHARS = 64
# More than a number, or the punctuation around a value, takes from a part's allowance.
_VALUE_BYTES = 32
# Such a number is written in fewer characters than that.
_MAX_NUMBER = 2**64


class AsSentTest:
    """It passes only a payload that `copy_payload` would copy unchanged, though not every such one."""

    def __init__(self, rules: PayloadRules) -> None:
        self._rules = rules
        self._redact = rules.redactor.text
        self._is_harmless_key = lru_cache(1024)(self._judge_key)

    def passes(self, payload: JsonObject) -> bool:
        # A whole payload that fits the allowance of one part is cut nowhere.
        return self._rules.content and self._room_after(payload, self._rules.max_part_bytes, 0) >= 0

    def _judge_key(self, key: str) -> bool:
        is_special = is_file_key(key) or key in (Mark.omitted, Mark.size) or is_secret_name(key)
        return not is_special and key.isascii() and self._redact(key) == key

    def _room_after(self, holder: Any, room: int, depth: int) -> int:
        """What is left of `room` after a harmless dict or list, and else a negative number."""
        if depth > MAX_DEPTH or len(holder) * _VALUE_BYTES > room:
            return -1
        room -= (len(holder) + 1) * _VALUE_BYTES
        if type(holder) is dict:
            for key in holder:
                if type(key) is not str or len(key) > _MAX_KEY_CHARS or not self._is_harmless_key(key):
                    return -1
                room -= len(key)
            holder = holder.values()
        elif type(holder) is not list:
            return -1
        for value in holder:
            kind = type(value)
            if kind is str:
                if len(value) > room or self._redact(value) != value:
                    return -1
                room -= len(value) if value.isascii() else len(value.encode(errors="surrogatepass"))
            elif kind is dict or kind is list:
                room = self._room_after(value, room, depth + 1)
            elif kind is not bool and (kind is not int or abs(value) > _MAX_NUMBER):
                return -1
        return room
