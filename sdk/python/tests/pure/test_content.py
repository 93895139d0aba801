"""What the shared vectors cannot hold: Python's own objects, and bodies that are not trees."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from datetime import date
from enum import Enum
from pathlib import PurePosixPath

import pydantic
import pytest

from a2ascope.record.content import ContentFilter
from a2ascope.record.redact import Redactor


@dataclass
class Order:
    city: str
    api_key: str


class Login(pydantic.BaseModel):
    password: str


class Size(Enum):
    LARGE = "large"


class Session:
    def __init__(self):
        self.token = "abc"
        self._socket = "private"


class Hostile:
    def __str__(self):
        raise RuntimeError


@pytest.mark.parametrize(
    ("value", "recorded"),
    [
        (Order("Lyon", "abc"), {"city": "Lyon", "api_key": "[redacted]"}),
        (Login(password="abc"), {"password": "[redacted]"}),
        (Session(), {"token": "[redacted]"}),
        ({1: (Size.LARGE, date(2026, 1, 2), PurePosixPath("/a"), print)}, {"1": ["large", "2026-01-02", "/a", None]}),
        ([float("inf"), float("nan"), 0.5], [None, None, 0.5]),
        (Hostile(), {"a2ascope.omitted": "cut"}),
    ],
)
def test_any_object_is_recorded_as_json_without_its_secrets(value, recorded):
    assert json.loads(ContentFilter().plain(value)) == recorded


def test_half_a_character_can_still_be_sent():
    assert ContentFilter().plain({"half": "\ud83d"}).encode() == rb'{"half":"\ud83d"}'


def cyclic():
    body = {}
    body.update(task=body, status=body, result=body, message=body, metadata=body)
    return body


def deep():
    data = []
    for _ in range(50_000):
        data = [data]
    return {"message": {"parts": [{"data": data}]}}


@pytest.mark.parametrize("make", [cyclic, deep])
def test_a_body_without_end_is_bounded(make):
    recorded = ContentFilter(max_content_bytes=1000).payload(make())
    assert len(recorded) < 100_000
    assert "message" in json.loads(recorded) or "task" in json.loads(recorded)
    assert '"a2ascope.omitted":"cut"' in recorded


def test_a_long_error_is_redacted_and_cut():
    assert ContentFilter(content=False).error_text("password=abc " + "é" * 9000).startswith("password=[redacted] éé")
    assert ContentFilter().error_text("x" * 9000) == "x" * 4096 + "…"


def test_every_match_of_the_users_patterns_goes_but_not_an_empty_one():
    redactor = Redactor([re.compile(r"acct-\d+", re.I), re.compile("z*")])
    assert redactor.text("ACCT-1 and acct-22") == "[redacted] and [redacted]"


def test_a_fingerprint_tells_credentials_apart_and_means_nothing_in_another_process():
    def recorded(value):
        return Redactor().headers({"authorization": value})["authorization"]

    script = "from a2ascope.record.redact import Redactor; print(Redactor().headers({'authorization': 'Bearer one'}))"
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    elsewhere = subprocess.check_output([sys.executable, "-c", script], env=env, text=True)
    assert recorded("Bearer one") == recorded("Bearer one") != recorded("Bearer two")
    assert "fingerprint=" in elsewhere
    assert recorded("Bearer one") not in elsewhere
