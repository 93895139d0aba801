"""A few fixed examples of each property or, under `npm run fuzz`, as many new ones as there is time for."""

import copy
import json
import os
import time

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from a2ascope.wire.sse import SseParser

from .subjects import FIXTURES, redactor, run_subject

SECONDS = float(os.environ.get("FUZZ_SECONDS", "0"))
ROUND = settings(
    max_examples=100, derandomize=not SECONDS, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)


def fuzz(*strategies):
    def make_test(check):
        def test():
            runs, until = [], time.monotonic() + SECONDS

            @ROUND
            @given(st.tuples(*strategies))
            def one_round(values):
                runs.append(None)
                check(*values)

            one_round()
            while time.monotonic() < until:
                one_round()
            print(f"\n{len(runs)} runs: {check.__name__}")

        return test

    return make_test


def recorded_bodies():
    for file in sorted((FIXTURES / "wire").glob("*.json")):
        for exchange in json.loads(file.read_bytes())["exchanges"]:
            for side in (exchange["request"], exchange.get("response") or {}):
                if isinstance(side.get("body"), dict):
                    yield side["body"]


def text_of(*pieces):
    return st.lists(st.sampled_from(pieces) | st.characters(), max_size=20).map("".join)


def places(value):
    """Every holder and key at which there is a value."""
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


BODIES = list(recorded_bodies())
KEYS = st.sampled_from(sorted({key for body in BODIES for _, key in places(body) if isinstance(key, str)}))
SCALARS = st.sampled_from([None, True, "", "\0", "\ud83d", "task", 10**400]) | st.integers() | st.floats() | st.text()
STRAY = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=4)


@st.composite
def damaged(draw):
    body = copy.deepcopy(BODIES[draw(st.integers(0, len(BODIES) - 1))])
    for _ in range(draw(st.integers(1, 3))):
        found = list(places(body)) or [(body, "id")]
        holder, key = found[draw(st.integers(0, len(found) - 1))]
        holder[draw(KEYS) if isinstance(holder, dict) and draw(st.booleans()) else key] = draw(STRAY)
    return body


@fuzz(
    damaged(),
    st.sampled_from(["POST /", "POST /v1/message:send", "GET /tasks/%ff?historyLength=x", "POST /tasks/t:cancel"]),
    st.sampled_from(["SendMessage", "GetTask", "ListTasks", "GetAgentCard", "PushNotification"]),
    st.fixed_dictionaries({"content": st.booleans(), "maxContentBytes": st.integers(0, 60)}),
)
def test_the_dialects_take_any_body_and_leave_it_unchanged(body, line, method, options):
    text = json.dumps(body)
    run_subject("request", [line, body, {}, ["/"]])
    run_subject("reply", [method, 200, text])
    run_subject("stream-event", ["message", text])
    run_subject("card", [body])
    run_subject("item", [body])
    assert isinstance(run_subject("content-payload", [body, options]), dict)
    assert json.dumps(body) == text


@fuzz(
    st.lists(
        st.sampled_from([b"data:", b"event: ", b"\n", b"\n\n", b"\r", b"\xef\xbb\xbf", "京".encode()]) | st.binary()
    ),
    st.integers(1, 9),
    st.integers(1, 40),
)
def test_sse_does_not_depend_on_where_the_bytes_are_split(pieces, size, limit):
    stream = b"".join(pieces)
    whole, split = SseParser(limit), SseParser(limit)
    events = [event for at in range(0, len(stream), size) for event in split.push(stream[at : at + size])]
    assert events + split.end() == whole.push(stream) + whole.end()
    assert all(len(event.data) <= limit for event in events)


PROSE = text_of("token", "password", "Bearer ", "cookie:", "https://", "eyJ", "sk-", *"=:\"'\\?&@/ \n")


@fuzz(PROSE, st.sampled_from(["sk-", "ghp_", "AIza", "xoxb-"]), PROSE)
def test_redaction_removes_a_key_from_any_text_around_it(before, prefix, after):
    secret = "Zq7" * 12
    assert secret not in redactor.text(f"{before} {prefix}{secret} {after}")
