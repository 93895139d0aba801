"""Holds the decoders to the same recordings and expected results as the Node SDK's."""

import json

import pytest

from a2ascope.wire.http import RequestHead
from a2ascope.wire.json import parse_json
from a2ascope.wire.reply import decode_reply, decode_stream_event
from a2ascope.wire.request import recognize_request
from a2ascope.wire.sse import SseParser

from .subjects import FIXTURES, as_json

NAMES = sorted(file.name for file in (FIXTURES / "wire").iterdir())


def body_text(body):
    return body if isinstance(body, str) else "" if body is None else json.dumps(body)


def decode_exchange(exchange):
    request, response = exchange["request"], exchange.get("response")
    head = RequestHead(request["method"], request["url"], request["headers"])
    recognition = recognize_request(head, parse_json(body_text(request.get("body"))))
    if response is None:
        replies = []
    elif "sse" in response:
        replies = [decode_stream_event(event) for event in SseParser().push(response["sse"])]
    else:
        replies = [decode_reply(recognition.request.method, response["status"], body_text(response.get("body")))]
    return as_json(recognition) | {"replies": as_json(replies)}


@pytest.mark.parametrize("name", NAMES)
def test_decodes_as_stored(name):
    recording, expected = (json.loads((FIXTURES / folder / name).read_bytes()) for folder in ("wire", "wire-expected"))
    assert [decode_exchange(exchange) for exchange in recording["exchanges"]] == expected
