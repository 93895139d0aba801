"""The spans that adapters make, by OpenTelemetry's GenAI conventions."""

import json
from typing import Any

from ..tracer import Span, start_span


def start_agent(name: str, parent: Span | None = None) -> Span:
    return _start("invoke_agent", name, {"gen_ai.agent.name": name}, parent)


def start_model(model: str | None, provider: str | None, parent: Span | None = None) -> Span:
    return _start("chat", model, {"gen_ai.request.model": model, "gen_ai.provider.name": provider}, parent)


def start_tool(name: str, arguments: object, parent: Span | None = None) -> Span:
    attributes = {"gen_ai.tool.name": name, "gen_ai.tool.call.arguments": _as_text(arguments)}
    return _start("execute_tool", name, attributes, parent)


def start_retrieval(name: str | None, parent: Span | None = None) -> Span:
    return _start("retrieval", name, {}, parent)


def note_usage(span: Span, *, input: int, output: int, cache_read: int, cache_write: int) -> None:
    """`input` includes the cached tokens."""
    span.set_attributes(
        {
            "gen_ai.usage.input_tokens": input,
            "gen_ai.usage.output_tokens": output,
            "gen_ai.usage.cache_read.input_tokens": cache_read,
            "gen_ai.usage.cache_creation.input_tokens": cache_write,
        }
    )


def note_reply(span: Span, *, model: str | None, finish_reason: str | None) -> None:
    reasons = [finish_reason] if finish_reason else None
    span.set_attributes(_known({"gen_ai.response.model": model, "gen_ai.response.finish_reasons": reasons}))


def note_result(span: Span, result: object) -> None:
    span.set_attributes(_known({"gen_ai.tool.call.result": _as_text(result)}))


def _start(operation: str, subject: str | None, attributes: dict[str, Any], parent: Span | None) -> Span:
    name = f"{operation} {subject}" if subject else operation
    return start_span(name, {"gen_ai.operation.name": operation, **_known(attributes)}, parent=parent)


def _known(attributes: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in attributes.items() if value is not None}


def _as_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    try:
        # An object's own repr is the host's code, and may hold its secrets.
        return json.dumps(value, ensure_ascii=False, default=lambda other: f"<{type(other).__name__}>")
    except (TypeError, ValueError, RecursionError):
        return None
