import re

import pytest

from a2ascope.record import settings
from a2ascope.record.settings import StartOptions, read_settings


@pytest.fixture
def warnings(monkeypatch):
    given = []
    monkeypatch.setattr(settings, "warn_once", lambda _topic, message: given.append(message))
    return given


def test_options_override_the_environment_but_patterns_add_up():
    options = StartOptions(name="option", content=True, redact=re.compile("third", re.I))
    env = {"A2ASCOPE_NAME": "variable", "A2ASCOPE_CONTENT": "off", "A2ASCOPE_REDACT": "first\nsecond"}
    read = read_settings(options, env)
    assert read.name == "option"
    assert read.filter.plain("first second THIRD fourth") == "[redacted] [redacted] [redacted] fourth"


@pytest.mark.parametrize("env", [{"A2ASCOPE_CONTENT": "nope"}, {"A2ASCOPE_REDACT": "["}])
def test_a_bad_setting_turns_content_off_with_a_warning(env, warnings):
    assert "private" not in read_settings(StartOptions(), env).filter.plain("private")
    [warning] = warnings
    assert "Content is off" in warning


def test_the_interventions_are_off_unless_asked_for_with_a_good_value(warnings):
    def interventions(options, breaking, depth):
        read = read_settings(options, {"A2ASCOPE_BREAK_DEADLOCKS": breaking, "A2ASCOPE_MAX_DEPTH": depth})
        return read.break_deadlocks, read.max_depth

    assert interventions(StartOptions(), "", "") == (False, None)
    assert interventions(StartOptions(), "maybe", "0") == (False, None)
    assert len(warnings) == 2
    assert interventions(StartOptions(max_depth=2), "1", "4") == (True, 2)
    assert interventions(StartOptions(break_deadlocks=False), "1", "4") == (False, 4)


def test_a_route_may_be_written_as_in_starlette():
    read = read_settings(StartOptions(capture_route="/chats/{chat_id}"), {})
    assert [read.captures(path) for path in ("/chats/7", "/chats/7/a")] == [True, False]
