"""The steps that an orchestrator says it will take. They are recorded, and nothing is scheduled."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..wire.json import attempt, to_json
from ..wire.telemetry import Attr
from .agents import MAX_NAME_CHARS
from .copy import Allowance, copy_text
from .guard import guarded
from .recording import Recording, StepRef
from .reporter import count_dropped, finish, is_recording, track
from .scope import Scope, current_scope, place_child
from .settings import settings

_MAX_STEPS = 1000
_MAX_DEPENDENCIES = 5000


@guarded
def record_plan(steps: Iterable[object], name: object) -> Recording | None:
    if not is_recording():
        return None
    plan = Recording("plan", "internal", "plan", place_child(current_scope()))
    plan.set({Attr.plan_name: _read_id(name), Attr.plan_steps: to_json(attempt(lambda: _read_steps(steps)) or [])})
    finish(plan, plan.start_time)
    track(plan)
    return plan


def scope_of_step(plan: Recording, step_id: object) -> Scope:
    scope = current_scope()
    session = scope.session or plan.attributes.get(Attr.session_id)
    return scope.but(session=session, step=StepRef(plan.ids, _read_id(step_id)))


def _read_steps(given: Iterable[object]) -> list[dict[str, object]]:
    every = list(given)
    # A dependency on a step that was left out here would look like one on a step that does not exist.
    left_out = {_read_id(_field(step, "id")) for step in every[_MAX_STEPS:]}
    room = _MAX_DEPENDENCIES
    steps: list[dict[str, object]] = []
    for step in every[:_MAX_STEPS]:
        named = _field(step, "depends_on") or _field(step, "dependsOn") or []
        listed = named if isinstance(named, (list, tuple, set, frozenset)) else [named]
        wanted = [other for other in map(_read_id, listed) if other and other not in left_out]
        if step_id := _read_id(_field(step, "id")):
            steps.append({"id": step_id, "dependsOn": wanted[: max(0, room)]})
            room -= len(wanted)
    if left_out or room < 0:
        count_dropped()
    return steps


def _field(step: object, name: str) -> Any:
    return step.get(name) if isinstance(step, Mapping) else getattr(step, name, None)


def _read_id(given: object) -> str | None:
    """A plan that a model wrote often numbers its steps."""
    if not isinstance(given, (str, int)) or isinstance(given, bool):
        return None
    return copy_text(str(given), Allowance(MAX_NAME_CHARS), settings().filter.redactor) or None
