"""LangChain's model, tool and retriever runs, and LangGraph's nodes, through a callback handler that is always on."""

from collections.abc import Mapping
from contextvars import ContextVar
from types import ModuleType
from typing import Any, NamedTuple
from uuid import UUID

from langchain_core.callbacks.base import BaseCallbackHandler  # type: ignore[import-not-found]

from ...record.guard import guard, guarded
from ..tracer import Span, ignore_scopes
from . import gen_ai

# A stream that is dropped half read reports no end.
_MAX_OPEN_RUNS = 10_000
# The steps of a prebuilt agent's own loop.
_PLUMBING = ("agent", "model", "tools")
_PROVIDERS = {"amazon_bedrock": "aws.bedrock", "google_genai": "gcp.gemini", "google_vertexai": "gcp.vertex_ai"}

Metadata = Mapping[str, Any] | None


class _Run(NamedTuple):
    span: Span | None
    """Its own span, or else the nearest around it."""
    is_own: bool
    agent: str | None


_OUTSIDE = _Run(None, False, None)
# Not on the handler, which the host may copy or pickle along with its configuration.
_runs: dict[UUID | None, _Run] = {}
_latest_model: ContextVar[Span | None] = ContextVar("a2ascope_langchain_model", default=None)


def hook(module: ModuleType) -> None:
    ignore_scopes("openinference.instrumentation.langchain", "opentelemetry.instrumentation.langchain")
    # Every callback manager takes the variable's value, and so its default.
    handler = Handler()
    module.register_configure_hook(ContextVar("a2ascope_langchain", default=handler), True, Handler)


class Handler(BaseCallbackHandler):  # type: ignore[misc]
    # In the run's own context, so that its span is current for the work.
    run_inline = True

    @guarded
    def on_chain_start(self, *_: Any, run_id: UUID, parent_run_id: UUID | None = None, **details: Any) -> None:
        outer = _runs.get(parent_run_id, _OUTSIDE)
        name = details.get("name")
        if name and name != outer.agent and _is_agent(name, details.get("metadata") or {}):
            _begin(run_id, _Run(gen_ai.start_agent(name, outer.span), True, name))
        else:
            _begin(run_id, outer._replace(is_own=False))

    @guarded
    def on_llm_start(self, *_: Any, run_id: UUID, parent_run_id: UUID | None = None, **details: Any) -> None:
        outer = _runs.get(parent_run_id, _OUTSIDE)
        # A batch or an unfinished stream leaves its span current. Nested model spans would count as one call.
        if previous := _latest_model.get():
            previous.leave()
        metadata = details.get("metadata") or {}
        provider = metadata.get("ls_provider")
        span = gen_ai.start_model(metadata.get("ls_model_name"), _PROVIDERS.get(provider or "", provider), outer.span)
        _latest_model.set(span)
        _begin(run_id, _Run(span, True, outer.agent))

    on_chat_model_start = on_llm_start

    @guarded
    def on_tool_start(
        self, tool: Metadata, text: str, *, run_id: UUID, parent_run_id: UUID | None = None, **details: Any
    ) -> None:
        outer = _runs.get(parent_run_id, _OUTSIDE)
        span = gen_ai.start_tool((tool or {}).get("name") or "tool", details.get("inputs") or text, outer.span)
        _begin(run_id, _Run(span, True, outer.agent))

    @guarded
    def on_retriever_start(self, *_: Any, run_id: UUID, parent_run_id: UUID | None = None, **details: Any) -> None:
        outer = _runs.get(parent_run_id, _OUTSIDE)
        _begin(run_id, _Run(gen_ai.start_retrieval(details.get("name"), outer.span), True, outer.agent))

    @guarded
    def on_llm_end(self, result: Any, *, run_id: UUID, **_: Any) -> None:
        if span := _take(run_id):
            guard(_describe_reply, span, result)
            span.end()

    @guarded
    def on_tool_end(self, output: Any, *, run_id: UUID, **_: Any) -> None:
        if span := _take(run_id):
            content = getattr(output, "content", output)
            if getattr(output, "status", None) == "error":
                span.fail(Exception(content))
            else:
                gen_ai.note_result(span, content)
            span.end()

    @guarded
    def on_chain_end(self, *_: Any, run_id: UUID, **__: Any) -> None:
        if span := _take(run_id):
            span.end()

    on_retriever_end = on_chain_end

    @guarded
    def on_chain_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        if span := _take(run_id):
            if _is_failure(error):
                span.fail(error)
            span.end()

    on_llm_error = on_tool_error = on_retriever_error = on_chain_error


def _is_agent(name: str, metadata: Mapping[str, Any]) -> bool:
    """Whether the run is a named agent or a node. What runs inside either has the same metadata, and another name."""
    if name == metadata.get("lc_agent_name"):
        return True
    # Middleware makes nodes such as `Summarizer.before_model`.
    return name == metadata.get("langgraph_node") and not (name in _PLUMBING or name.startswith("__") or "." in name)


def _is_failure(error: BaseException) -> bool:
    """LangGraph also raises to ask for input and to hand over to another node."""
    return isinstance(error, Exception) and all(kind.__name__ != "GraphBubbleUp" for kind in type(error).__mro__)


def _begin(run_id: UUID, run: _Run) -> None:
    if not run.span:
        return
    if len(_runs) >= _MAX_OPEN_RUNS:
        _runs.pop(next(iter(_runs)), None)
    _runs[run_id] = run
    if run.is_own:
        run.span.enter()


def _take(run_id: UUID) -> Span | None:
    """The run's own span, which is no longer current."""
    run = _runs.pop(run_id, _OUTSIDE)
    if not (run.span and run.is_own):
        return None
    run.span.leave()
    return run.span


def _describe_reply(span: Span, result: Any) -> None:
    generation = result.generations[0][0]
    message = getattr(generation, "message", None)
    reply = {**(generation.generation_info or {}), **getattr(message, "response_metadata", {})}
    finish_reason = reply.get("finish_reason") or reply.get("stop_reason") or reply.get("stopReason")
    gen_ai.note_reply(span, model=reply.get("model_name"), finish_reason=finish_reason)
    usage = getattr(message, "usage_metadata", None)
    # LangChain marks a reply from its own cache, which no model was paid for, with a cost of nothing.
    if usage and usage.get("total_cost") != 0:
        cached = usage.get("input_token_details") or {}
        gen_ai.note_usage(
            span,
            input=usage["input_tokens"],
            output=usage["output_tokens"],
            cache_read=cached.get("cache_read") or 0,
            cache_write=cached.get("cache_creation") or 0,
        )
