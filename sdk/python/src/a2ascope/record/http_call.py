"""What both sides of HTTP share: from a request's head and body to a call, if it is one."""

import re
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from ..wire.http import RequestHead
from ..wire.model import is_card_fetch
from ..wire.request import recognize_request
from .agents import Address, known_paths, learn_mount
from .body import RequestBody
from .call import Call, CallRequest
from .reply_reader import ReplyReader
from .reporter import count_undecoded

_RPC_METHOD = re.compile(r'"method"\s*:\s*"([\w/]{1,64})"')


class Found(NamedTuple):
    request: CallRequest
    mount: Address
    certain: bool
    """False when only the reply can tell."""
    undecodable: bool


def read_headers(pairs: Iterable[tuple[str | bytes, str | bytes]]) -> dict[str, str]:
    headers: dict[str, str] = {}
    for raw_name, raw_value in pairs:
        name = (raw_name.decode("latin-1") if isinstance(raw_name, bytes) else raw_name).lower()
        value = raw_value.decode("latin-1") if isinstance(raw_value, bytes) else str(raw_value)
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return headers


def recognize(head: RequestHead, body: RequestBody, origin: str) -> Found | None:
    # A body that is too large, or was refused before it had all arrived, still begins with its method.
    start = _RPC_METHOD.search((body.text or "")[:512]) if body.partial else None
    json = {"jsonrpc": "2.0", "method": start[1]} if start else body.json
    found = recognize_request(head, json, known_paths(origin))
    if found.verdict == "other":
        return None
    seen = found.request
    recorded = None if body.partial else body.text if body.json is None else body.json
    return Found(
        CallRequest(seen.method, seen.binding, seen.dialect, seen, recorded, body.size, seen.wire_method),
        Address(origin, seen.mount_path),
        certain=found.verdict != "ambiguous",
        undecodable=found.verdict == "undecodable",
    )


def start_reading(call: Call, found: Found) -> ReplyReader:
    """Opens the call if it is surely one, and else leaves that to its reply."""
    reader = ReplyReader(call)
    if not (is_card_fetch(call.method) or call.method == "PushNotification" or found.undecodable):
        reader.on_confirmed = partial(learn_mount, found.mount)
    if found.certain:
        call.open()
        if reader.on_confirmed:
            reader.on_confirmed()
    if found.undecodable:
        count_undecoded(call.recording.side)
    return reader
