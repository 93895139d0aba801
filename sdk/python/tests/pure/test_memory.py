from a2a import types
from a2a.compat.v0_3 import types as old_types
from google.protobuf.json_format import ParseDict

from a2ascope.wire.memory import to_wire_form


def test_protobuf_messages_become_what_would_be_sent():
    own = {"state": 3, "empty": ""}
    task = {"id": "t", "status": {"state": "TASK_STATE_WORKING"}, "artifacts": [{"parts": [{"data": own}]}]}
    assert to_wire_form(ParseDict(task, types.Task())) == task
    assert to_wire_form({"task": ParseDict(task, types.Task())}) == {"task": task}


def test_an_event_is_wrapped_as_in_a_stream():
    event = {"taskId": "t", "artifact": {"artifactId": "a", "parts": [{"raw": "aGVsbG8="}]}, "append": True}
    assert to_wire_form(ParseDict(event, types.TaskArtifactUpdateEvent())) == {"artifactUpdate": event}


def test_pydantic_models_become_what_would_be_sent():
    event = {"kind": "status-update", "taskId": "t", "contextId": "c", "status": {"state": "working"}, "final": False}
    assert to_wire_form(old_types.TaskStatusUpdateEvent.model_validate(event)) == event
