"""a2a-sdk's executors, or anything with the same `execute(context, event_queue)`."""

from contextvars import ContextVar
from inspect import iscoroutinefunction
from typing import Any

from ..record.context import InScope, stored_scope
from ..record.execution import Execution
from ..record.guard import guard, guarded, warn_once
from ..record.recording import Recording
from ..record.reporter import is_recording
from .patch import Function, note, patch, patch_method

_NAME = "_a2ascope_name"
_EXECUTION = "_a2ascope_execution"
_LISTENERS = "_a2ascope_listeners"

# One queue may hand an event on to another.
_being_published: ContextVar[object] = ContextVar("a2ascope.event", default=None)
_running_by_task: dict[object, Execution] = {}


def hook_executor(executor: object, name: str | None = None) -> None:
    try:
        if not hasattr(executor, "execute"):
            raise TypeError(f"{type(executor).__name__} is not an executor")
        patch_method(executor, "execute", _wrap_execute)
        patch_method(executor, "cancel", _wrap_cancel)
        if name:
            note(executor, _NAME, name)
    except Exception as error:
        warn_once("wrap_executor", f"an executor is left as it was, and its runs are not recorded: {error}")


def _wrap_execute(original: Function) -> Function:
    async def execute(executor: object, *args: Any, **kwargs: Any) -> Any:
        begun = _begin(executor, *_context_and_queue(args, kwargs))
        if not begun:
            return await original(executor, *args, **kwargs)
        execution, is_new = begun
        try:
            with InScope(execution.scope if is_new or not _is_inside(execution.recording) else stored_scope.get()):
                result = await original(executor, *args, **kwargs)
        except BaseException as thrown:
            if is_new:
                guard(execution.raised, thrown)
            raise
        if is_new:
            guard(execution.returned)
        return result

    return execute


def _wrap_cancel(original: Function) -> Function:
    async def cancel(executor: object, *args: Any, **kwargs: Any) -> Any:
        context, queue = _context_and_queue(args, kwargs)
        # 0.3 gives it a queue of its own, on which it publishes the running execution's last state.
        if execution := guard(lambda: _running_by_task.get(context.task_id)):
            guard(_listen, queue, execution)
        return await original(executor, *args, **kwargs)

    return cancel


def _context_and_queue(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, Any]:
    context, queue, *_ = (*args, *(kwargs[name] for name in ("context", "event_queue") if name in kwargs), None, None)
    return context, queue


@guarded
def _begin(executor: object, context: Any, queue: Any) -> tuple[Execution, bool] | None:
    """Also says whether the execution is new: one executor may hand its request to another, even through a queue."""
    if not is_recording() or context is None:
        return None
    outer: Execution | None = getattr(context, "__dict__", {}).get(_EXECUTION)
    execution = outer if outer and not outer.recording.ended else _new_execution(context, queue)
    if name := getattr(executor, "__dict__", {}).get(_NAME):
        execution.scope.agent.name = name
    return execution, execution is not outer


def _new_execution(context: Any, queue: Any) -> Execution:
    task_id = getattr(context, "task_id", None)
    message_id = getattr(getattr(context, "message", None), "message_id", None)
    execution = Execution(message_id, task_id, getattr(context, "context_id", None), getattr(queue, "is_closed", bool))
    guard(note, context, _EXECUTION, execution)
    guard(_listen, queue, execution)
    _running_by_task[task_id] = execution

    def forget() -> None:
        if _running_by_task.get(task_id) is execution:
            _running_by_task.pop(task_id, None)

    execution.on_end = forget
    return execution


def _listen(queue: object, execution: Execution) -> None:
    others = [other for other in vars(queue).get(_LISTENERS, ()) if other is not execution]
    # The turns of a task share its queue in 1.x, so what comes now is no longer an earlier turn's.
    for other in others:
        if other.has_returned:
            other.end()
    note(queue, _LISTENERS, [*(other for other in others if not other.recording.ended), execution])
    if iscoroutinefunction(getattr(queue, "enqueue_event", None)):
        patch(type(queue), "enqueue_event", _wrap_enqueue)


def _wrap_enqueue(original: Function) -> Function:
    async def enqueue_event(queue: object, event: object, *args: Any, **kwargs: Any) -> Any:
        listeners = getattr(queue, "__dict__", {}).get(_LISTENERS)
        if not listeners or _being_published.get() is event:
            return await original(queue, event, *args, **kwargs)
        _publish(listeners, event)
        _being_published.set(event)
        try:
            return await original(queue, event, *args, **kwargs)
        finally:
            _being_published.set(None)

    return enqueue_event


@guarded
def _publish(listeners: list[Execution], event: object) -> None:
    own = next((execution for execution in listeners if _is_inside(execution.recording)), None)
    execution = own or listeners[-1]
    if execution.recording.ended or not _is_event(event):
        return
    # A worker that runs everybody's jobs gives a job away when it publishes `working`. From there on it is that job's.
    if execution.published(event) == "working" and not own:
        stored_scope.set(execution.scope)


def _is_inside(execution: Recording) -> bool:
    scope = stored_scope.get()
    span = scope.owner() if scope and scope.owner else None
    while span and span is not execution:
        span = span.around
    return span is not None


def _is_event(event: object) -> bool:
    """1.x also sends its own signals through the queue."""
    return hasattr(type(event), "DESCRIPTOR") or hasattr(type(event), "model_dump") or isinstance(event, dict)
