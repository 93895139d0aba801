"""The Python SDK's side of test/fixtures/vectors. test/support/vector-subjects.ts is its twin.

As a script, it reads `[subject, given]` pairs as JSON and prints their results.
"""

import dataclasses
import json
import re
import sys
from pathlib import Path

from a2ascope.record.content import ContentFilter
from a2ascope.record.lineage import format_tracestate
from a2ascope.record.redact import Redactor, is_secret_field
from a2ascope.record.settings import StartOptions, read_settings
from a2ascope.record.trace_context import parse_traceparent, read_trace_headers
from a2ascope.wire.card import decode_card
from a2ascope.wire.gen_ai import inner_agent_name, is_model_or_tool
from a2ascope.wire.http import RequestHead
from a2ascope.wire.model import DataPart
from a2ascope.wire.payload import decode_item, decode_state
from a2ascope.wire.reply import Reply, decode_reply, decode_stream_event, reply_confirms_a2a
from a2ascope.wire.request import decode_params, might_be_a2a, recognize_request
from a2ascope.wire.sse import SseEvent, SseParser

FIXTURES = Path(__file__).parents[4] / "test/fixtures"
TRACEPARENT = f"00-{'1' * 32}-{'1' * 16}-01"

redactor = Redactor()


def as_json(value):
    """A result as the Node SDK's would be written: camelCase names, and no fields that are not set."""
    if isinstance(value, (list, tuple)):
        return [as_json(entry) for entry in value]
    if not dataclasses.is_dataclass(value):
        return value
    fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Reply):
        fields |= {"body": None, "undecodable": value.undecodable or None}
    return {
        re.sub("_(.)", lambda match: match[1].upper(), name): as_json(inner)
        for name, inner in fields.items()
        if inner is not None or (isinstance(value, DataPart) and name == "data")
    }


def content_filter(options=None):
    options = options or {}
    return ContentFilter(
        content=options.get("content", True),
        max_content_bytes=options.get("maxContentBytes"),
        patterns=[re.compile(pattern) for pattern in options.get("patterns", [])],
    )


def redact_key(key):
    return [redactor.text(text) for text in (f"Use {key}, then {key}", f"鍵は{key}です", f'{{"log":"line\\n{key}"}}')]


def redact_headers(headers):
    return json.loads(re.sub("(?<=fingerprint=)[0-9a-f]{8}", "#", json.dumps(redactor.headers(headers))))


def tracestate(state):
    return format_tracestate(read_trace_headers({"traceparent": TRACEPARENT, "tracestate": state}).lineage)


def capture_route(routes, paths):
    return list(filter(read_settings(StartOptions(), {"A2ASCOPE_CAPTURE_ROUTE": routes}).captures, paths))


def request(line, body=None, headers=None, known_paths=()):
    method, url = line.split(" ")
    head = RequestHead(method, url, {"content-type": "application/json", **(headers or {})})
    return recognize_request(head, body, known_paths)


def sse(chunks, *limit):
    parser = SseParser(*limit)
    return [
        *(parser.push(chunk.encode() if isinstance(chunk, str) else bytes(chunk)) for chunk in chunks),
        parser.end(),
    ]


SUBJECTS = {
    "redact-text": redactor.text,
    "redact-key": redact_key,
    "redact-megabyte": lambda piece: redactor.text(piece * (2**20 // len(piece))) != "",
    "redact-headers": redact_headers,
    "secret-field": is_secret_field,
    "content-payload": lambda body, *options: json.loads(content_filter(*options).payload(body)),
    "content-card": lambda body, *options: json.loads(content_filter(*options).card(body)),
    "content-plain": lambda body, *options: content_filter(*options).plain(body),
    "content-attributes": lambda attributes, *options: content_filter(*options).attributes(attributes),
    "traceparent": parse_traceparent,
    "tracestate": tracestate,
    "endpoint": lambda value: read_settings(StartOptions(), {"A2ASCOPE_ENDPOINT": value}).endpoint,
    "capture-route": capture_route,
    "model-or-tool": lambda attributes: is_model_or_tool(attributes.get),
    "inner-agent": lambda name, attributes: inner_agent_name(name, attributes.get),
    "request": request,
    "request-head": lambda *head: might_be_a2a(RequestHead(*head)),
    "request-params": decode_params,
    "reply-confirms": lambda method, body: reply_confirms_a2a(method, {}, body),
    "reply": decode_reply,
    "stream-event": lambda *event: decode_stream_event(SseEvent(*event)),
    "card": decode_card,
    "state": lambda *spellings: list(dict.fromkeys(map(decode_state, spellings))),
    "item": decode_item,
    "sse": sse,
}


def run_subject(subject, given):
    return as_json(SUBJECTS[subject](*given))


if __name__ == "__main__":
    json.dump([run_subject(*pair) for pair in json.load(sys.stdin.buffer)], sys.stdout)
