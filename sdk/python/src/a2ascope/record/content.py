"""Turns bodies into the strings to record, as "Bodies" in docs/telemetry.md describes. Nothing here raises."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..wire.card import decode_card
from ..wire.gen_ai import may_hold_content
from ..wire.json import JsonObject, attempt, is_object, to_json
from ..wire.model import Omission
from ..wire.telemetry import Mark
from .as_sent import AsSentTest
from .copy import Allowance, DataRules, copy_data, copy_field, copy_text, size_of
from .payload_copy import PayloadRules, copy_payload
from .redact import Redactor

DEFAULT_MAX_CONTENT_BYTES = 32 * 1024
# A whole body may hold this many parts of the greatest size, and is never held to less than `_MIN_BODY_BYTES`.
_PARTS_PER_BODY = 8
_MIN_BODY_BYTES = 64 * 1024
_MAX_ERROR_BYTES = 4096
_MAX_ATTRIBUTES = 256
_MAX_LABEL_BYTES = 256


class ContentFilter:
    """Each method takes parsed JSON, or the text of a body that is not JSON, and leaves it unchanged.

    `content` is False to record nothing that a person or a model wrote. `max_content_bytes` is the limit for each text
    or data part, and for a body that is not A2A. `patterns` are the user's own, for secrets.
    """

    def __init__(
        self, *, content: bool = True, max_content_bytes: int | None = None, patterns: Sequence[re.Pattern[str]] = ()
    ) -> None:
        if max_content_bytes is None or max_content_bytes < 0:
            max_content_bytes = DEFAULT_MAX_CONTENT_BYTES
        self.redactor = Redactor(patterns)
        max_body_bytes = max(_MIN_BODY_BYTES, max_content_bytes * _PARTS_PER_BODY)
        self._rules = PayloadRules(content, max_content_bytes, max_body_bytes, self.redactor)
        self._as_sent = AsSentTest(self._rules)
        self._omission: Omission = "cut" if content else "hidden"

    def payload(self, body: object) -> str:
        """An A2A request, reply, stream item or push body."""
        if not is_object(body):
            return self.plain(body)
        return self._guarded(lambda: to_json(body if self._as_sent.passes(body) else copy_payload(body, self._rules)))

    def card(self, body: object) -> str:
        """The reply to a card fetch. A card is kept even with content off."""
        if not attempt(lambda: decode_card(body)):
            return self.payload(body)
        return self._guarded(lambda: self._copy_whole(body, self._rules.max_body_bytes, keep_secret_names=True))

    def plain(self, body: object) -> str:
        """A body of any other shape, such as a captured route's."""
        if body is None or (isinstance(body, str) and not body):
            return ""
        if not self._rules.content:
            return _marked({}, "hidden", body)
        return self._guarded(lambda: self._copy_whole(body, self._rules.max_part_bytes, keep_secret_names=False))

    def attributes(self, given: Mapping[str, object]) -> dict[str, Any]:
        """The attributes of a host's span, marked if any were cut or hidden."""
        return attempt(lambda: self._copy_attributes(given)) or {}

    def error_text(self, text: str) -> str:
        """An error's message or traceback: redacted and bounded, and kept even with content off."""
        allowance = Allowance(_MAX_ERROR_BYTES)
        kept = attempt(lambda: copy_text(text, allowance, self.redactor)) or ""
        return f"{kept}…" if allowance.cut else kept

    def _guarded(self, record: Callable[[], str]) -> str:
        recorded = attempt(record)
        return to_json({Mark.omitted: self._omission}) if recorded is None else recorded

    def _copy_whole(self, body: object, max_bytes: int, *, keep_secret_names: bool) -> str:
        allowance = Allowance(max_bytes)
        if isinstance(body, str):
            text = copy_text(body, allowance, self.redactor)
            return _marked({"text": text}, "cut", body) if allowance.cut else text
        copy = copy_data(body, allowance, DataRules(self.redactor, keep_secret_names))
        return _marked(copy if is_object(copy) else {"data": copy}, "cut", body) if allowance.cut else to_json(copy)

    def _copy_attributes(self, given: Mapping[str, object]) -> dict[str, Any]:
        kept: dict[str, Any] = {}
        room = self._rules.max_body_bytes
        omitted: Omission | None = None
        for key, value in given.items():
            is_content = may_hold_content(key, value)
            # Token counts come last, so content must not crowd them out.
            takes_content = self._rules.content and room > 0 and len(kept) < _MAX_ATTRIBUTES
            if (is_content and not takes_content) or len(kept) >= 2 * _MAX_ATTRIBUTES:
                omitted = self._omission
                continue
            allowed = min(self._rules.max_part_bytes, room) if is_content else _MAX_LABEL_BYTES
            allowance = Allowance(allowed)
            name, copy = copy_field(key, value, allowance, DataRules(self.redactor))
            kept[name] = copy
            room -= allowed - allowance.bytes
            if allowance.cut:
                omitted = omitted or "cut"
        kept.pop(Mark.omitted, None)
        return kept | {Mark.omitted: omitted} if omitted else kept


def _marked(kept: JsonObject, omitted: Omission, sent: object) -> str:
    size = size_of(sent)
    return to_json(kept | {Mark.omitted: omitted} | ({} if size is None else {Mark.size: size}))
