"""The copy of an A2A payload that may leave the process."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from ..wire.json import JsonObject, is_object, snake_case
from ..wire.parts import base64_size
from ..wire.telemetry import Mark
from .copy import Allowance, DataRules, copy_data, copy_field, copy_text, plain_number, size_of
from .redact import Redactor

T = TypeVar("T")


def _keys(names: str) -> frozenset[str]:
    return frozenset(spelling for name in names.split() for spelling in (name, snake_case(name)))


# With content off only the keys in these three sets survive, so a field that we have never heard of cannot leak.
# Identifiers are copied as they are, since calls are joined by them.
_IDENTIFIERS = _keys("""id messageId taskId contextId sessionId artifactId referenceTaskIds pushNotificationConfigId
    jsonrpc method kind type role state status timestamp tenant pageToken nextPageToken""")
_SETTINGS = _keys("""final append lastChunk index blocking returnImmediately historyLength pageSize totalSize code
    includeArtifacts acceptedOutputModes extensions mediaType mimeType url scheme schemes reason domain @type""")
_CONTAINERS = _keys("""params result error details message msg request update task tasks status statusUpdate
    artifactUpdate artifact artifacts history configuration config configs pushNotification pushNotificationConfig
    taskPushNotificationConfig authentication""")

_FILE_BYTES = _keys("raw bytes fileWithBytes")
_FILE_LINKS = _keys("url uri fileWithUri")

MAX_DEPTH = 12
_MAX_IDENTIFIER_CHARS = 512
# Ids and states are still copied once content has used up the body's allowance, until this is gone too.
_RESERVE_BYTES = 16 * 1024
# What an object's punctuation and marks may take.
_OBJECT_BYTES = 48

_ID_KEY = re.compile(r"(^i|_i|I)ds?\Z")
_ONE_WORD = re.compile("[!-~]*")
_INLINE_FILE = re.compile("data:[^,]{0,256},", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class PayloadRules:
    content: bool
    max_part_bytes: int
    max_body_bytes: int
    redactor: Redactor


def is_file_key(key: str) -> bool:
    return key == "file" or key in _FILE_BYTES or key in _FILE_LINKS


def copy_payload(payload: JsonObject, rules: PayloadRules) -> JsonObject:
    return _PayloadCopy(rules).copy_object(payload, 0)


class _PayloadCopy:
    def __init__(self, rules: PayloadRules) -> None:
        self._rules = rules
        self._data_rules = DataRules(rules.redactor)
        self._bytes_left = rules.max_body_bytes

    def copy_object(self, source: JsonObject, depth: int) -> JsonObject:
        self._bytes_left -= _OBJECT_BYTES
        fields: JsonObject = {}
        later = []
        for key, value in source.items():
            if key == "history" or isinstance(value, list):
                later.append(key)
            # Most fields are ids and states, and every event of a stream has several.
            elif key in _IDENTIFIERS and self._bytes_left > 0 and depth <= MAX_DEPTH and _is_plain_word(value):
                fields[key] = value
                self._bytes_left -= len(key) + len(value)
            else:
                self._field(key, value, fields, depth)
        # When room runs out, what is lost should be the history, which earlier calls have shown, and never the state.
        for key in sorted(later, key="history".__eq__):
            self._field(key, source[key], fields, depth)
        return _in_order(source, fields) if later or Mark.omitted in fields else fields

    def _field(self, key: str, value: object, fields: JsonObject, depth: int) -> None:
        if self._bytes_left < -_RESERVE_BYTES or depth > MAX_DEPTH:
            fields[Mark.omitted] = "cut"
            return
        holds_parts = key in ("parts", "content")

        def copy_entry(entry: object) -> Any:
            if not is_object(entry):
                return self._content(entry, fields, None)
            return self._part(entry, fields) if holds_parts else self.copy_object(entry, depth + 1)

        # An error's `data` is a list in 1.0, and has the reason.
        if isinstance(value, list) and (holds_parts or key in _CONTAINERS or (key == "data" and "code" in fields)):
            fields[key] = self._list(value, fields, copy_entry)
        elif key in _CONTAINERS and is_object(value):
            fields[key] = self.copy_object(value, depth + 1)
        else:
            self._leaf(key, value, fields)

    def _leaf(self, key: str, value: object, fields: JsonObject) -> None:
        def copy_structural(entry: object) -> object:
            if isinstance(entry, float):
                entry = plain_number(entry)
            elif isinstance(entry, str) and key in _SETTINGS:
                entry = self._rules.redactor.text(entry)
            self._bytes_left -= len(key) + (size_of(entry) or 0)
            return entry

        entries = value if isinstance(value, list) else [value]
        if (key in _IDENTIFIERS or key in _SETTINGS) and all(_is_structural(key, entry) for entry in entries):
            fields[key] = self._list(entries, fields, copy_structural) if entries is value else copy_structural(value)
        elif value is None and key in _CONTAINERS:
            fields[key] = None
        elif not self._rules.content or self._bytes_left <= 0:
            fields[Mark.omitted] = "cut" if self._rules.content else "hidden"
        else:
            name, copy = self._spend(fields, lambda allowance: copy_field(key, value, allowance, self._data_rules))
            fields[name] = copy

    def _list(self, entries: list[object], holder: JsonObject, copy: Callable[[object], object]) -> list[object]:
        copies: list[object] = []
        for entry in entries:
            # The first entry is always kept, so that a message with parts still shows that it had some.
            if self._bytes_left <= 0 and copies:
                holder[Mark.omitted] = "cut"
                break
            self._bytes_left -= len("null,")
            copies.append(copy(entry))
        return copies

    def _part(self, part: JsonObject, holder: JsonObject) -> JsonObject:
        self._bytes_left -= _OBJECT_BYTES
        fields: JsonObject = {}
        # The part's mark speaks of its text or data, so a cut in its metadata is marked on its holder.
        rest: JsonObject = {}
        for key, value in part.items():
            if value is None:
                if key == "data":
                    fields[key] = None
            elif key in ("text", "data"):
                fields[key] = self._content(value, fields, "" if key == "text" else {})
                if Mark.omitted in fields and (size := size_of(value)) is not None:
                    fields[Mark.size] = size
            elif key == "file" and is_object(value):
                file: JsonObject = {}
                for name, inner in value.items():
                    self._file_field(name, inner, file, fields)
                fields[key] = file
            else:
                self._file_field(key, value, rest, fields)
        if self._rules.content and Mark.omitted in rest:
            del rest[Mark.omitted]
            holder[Mark.omitted] = "cut"
        return _in_order(part, rest | fields)

    def _file_field(self, key: str, value: object, file: JsonObject, part: JsonObject) -> None:
        """1.0 has a file's fields on the part itself; 0.3 has them under `file`."""
        if value is None or self._bytes_left < -_RESERVE_BYTES:
            return
        if key in _FILE_BYTES:
            file[key] = ""
            if isinstance(value, (str, bytes, bytearray)):
                part[Mark.size] = base64_size(value) if isinstance(value, str) else len(value)
            else:
                part.pop(Mark.size, None)
        elif key in _FILE_LINKS and isinstance(value, str):
            if inline := _INLINE_FILE.match(value):
                value, content = inline[0], value[inline.end() :]
                part[Mark.size] = base64_size(content) if value.endswith(";base64,") else len(content)
            file[key] = self._content(value, part, "")
        else:
            self._leaf(key, value, file)

    def _content(self, value: object, holder: JsonObject, when_hidden: object) -> Any:
        if not self._rules.content:
            holder[Mark.omitted] = "hidden"
            return when_hidden
        if isinstance(value, str):
            return self._spend(holder, lambda allowance: copy_text(value, allowance, self._rules.redactor))
        return self._spend(holder, lambda allowance: copy_data(value, allowance, self._data_rules))

    def _spend(self, holder: JsonObject, copy: Callable[[Allowance], T]) -> T:
        allowance = Allowance(min(self._rules.max_part_bytes, self._bytes_left))
        result = copy(allowance)
        self._bytes_left -= size_of([result]) or 0
        if allowance.cut:
            holder[Mark.omitted] = "cut"
        return result


def _is_structural(key: str, value: object) -> bool:
    """An id may be any short text. A `status` or `reason` that reads as prose is content, whatever its key."""
    if isinstance(value, str):
        return _is_plain_word(value) or (len(value) <= _MAX_IDENTIFIER_CHARS and bool(_ID_KEY.search(key)))
    return value is None or isinstance(value, (int, float))


def _is_plain_word(value: object) -> bool:
    return isinstance(value, str) and len(value) <= _MAX_IDENTIFIER_CHARS and _ONE_WORD.fullmatch(value) is not None


def _in_order(names: Iterable[str], fields: JsonObject) -> JsonObject:
    """The fields in the order in which they were sent, then the marks."""
    return {name: fields[name] for name in names if name in fields} | fields
