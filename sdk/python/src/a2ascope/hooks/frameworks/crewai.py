"""CrewAI's agents, and the model, tool and MCP calls that it announces on its event bus."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from functools import wraps
from inspect import iscoroutinefunction
from types import MethodType, ModuleType, TracebackType
from typing import Any, NamedTuple

from ...record.guard import guard
from ..patch import patch
from ..tracer import Span, ignore_scopes
from . import gen_ai

_RUN_METHODS = ("execute_task", "aexecute_task", "kickoff", "kickoff_async")


class _Step(NamedTuple):
    """A model, tool or MCP call that has begun."""

    key: tuple[str, str]
    span: Span


_steps: ContextVar[tuple[_Step, ...]] = ContextVar("a2ascope_crewai_steps", default=())
_run: ContextVar["_Run | None"] = ContextVar("a2ascope_crewai_run", default=None)


def hook_agents(module: ModuleType) -> None:
    ignore_scopes("openinference.instrumentation.crewai", "opentelemetry.instrumentation.crewai")
    for name in _RUN_METHODS:
        patch(module.Agent, name, _as_run)


def hook_delegation(module: ModuleType) -> None:
    """An agent with remote agents gets methods of its own, which delegate after the class's have returned."""

    def wrap_again(agent: Any) -> None:
        for name in _RUN_METHODS:
            if isinstance(method := vars(agent).get(name), MethodType):
                object.__setattr__(agent, name, MethodType(wraps(method.__func__)(_as_run(method.__func__)), agent))

    def around(original: Callable[..., Any]) -> Callable[..., Any]:
        def wrap_agent(agent: Any, *args: Any, **kwargs: Any) -> Any:
            result = original(agent, *args, **kwargs)
            guard(wrap_again, agent)
            return result

        return wrap_agent

    patch(module, "wrap_agent_with_a2a_instance", around)


def hook_events(module: ModuleType) -> None:
    """The bus runs its listeners later, on other threads, where a span could not be made current for the work."""

    def around(original: Callable[..., Any]) -> Callable[..., Any]:
        def emit(bus: Any, source: Any, event: Any, *args: Any, **kwargs: Any) -> Any:
            guard(_observe, source, event)
            return original(bus, source, event, *args, **kwargs)

        return emit

    patch(module.CrewAIEventsBus, "emit", around)


class _Run:
    def __init__(self, agent: Any) -> None:
        self.agent = agent
        self.open_steps: set[Span] = set()
        self._span = gen_ai.start_agent(str(agent.role).strip())

    def __enter__(self) -> None:
        self._outer = _run.get(), _steps.get()
        _run.set(self)
        self._span.__enter__()

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, at: TracebackType | None) -> None:
        # A call that is cancelled announces no end.
        for span in self.open_steps.copy():
            span.end()
        _run.set(self._outer[0])
        _steps.set(self._outer[1])
        self._span.__exit__(kind, error, at)


def _running(agent: Any) -> AbstractContextManager[None]:
    """An agent's methods call each other, to retry and to delegate. The outermost is the run."""
    outer = _run.get()
    return (None if outer and outer.agent is agent else guard(_Run, agent)) or nullcontext()


def _as_run(original: Callable[..., Any]) -> Callable[..., Any]:
    def run(agent: Any, *args: Any, **kwargs: Any) -> Any:
        with _running(agent):
            return original(agent, *args, **kwargs)

    async def run_async(agent: Any, *args: Any, **kwargs: Any) -> Any:
        with _running(agent):
            return await original(agent, *args, **kwargs)

    return run_async if iscoroutinefunction(original) else run


def _observe(source: Any, event: Any) -> None:
    family, _, moment = str(event.type).rpartition("_")
    if family not in ("llm_call", "tool_usage", "mcp_tool_execution"):
        return
    key = (family, event.call_id if family == "llm_call" else event.tool_name)
    if moment == "started":
        _begin(_Step(key, _start(family, source, event)))
    elif step := next((step for step in reversed(_steps.get()) if step.key == key), None):
        guard(_describe_end, step.span, event)
        _end(step)


def _start(family: str, source: Any, event: Any) -> Span:
    if family == "llm_call":
        return gen_ai.start_model(event.model, getattr(source, "provider", None))
    span = gen_ai.start_tool(event.tool_name, event.tool_args)
    if family == "mcp_tool_execution":
        span.set_attributes({"mcp.method.name": "tools/call"})
    return span


def _begin(step: _Step) -> None:
    _steps.set((*_steps.get(), step))
    if run := _run.get():
        run.open_steps.add(step.span)
    step.span.enter()


def _end(step: _Step) -> None:
    _steps.set(tuple(other for other in _steps.get() if other is not step))
    if run := _run.get():
        run.open_steps.discard(step.span)
    step.span.leave()
    step.span.end()


def _describe_end(span: Span, event: Any) -> None:
    if error := getattr(event, "error", None):
        span.fail(error if isinstance(error, BaseException) else Exception(str(error)))
    elif event.type == "llm_call_completed":
        gen_ai.note_reply(span, model=None, finish_reason=getattr(event, "finish_reason", None))
        # Each provider has its own names for the counts, and CrewAI knows them all.
        if usage := sys.modules["crewai.types.usage_metrics"].UsageMetrics.from_provider_dict(event.usage):
            gen_ai.note_usage(
                span,
                input=usage.prompt_tokens,
                output=usage.completion_tokens,
                cache_read=usage.cached_prompt_tokens,
                cache_write=usage.cache_creation_tokens,
            )
    else:
        gen_ai.note_result(span, getattr(event, "output", None) or getattr(event, "result", None))
