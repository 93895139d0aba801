"""Which of a host's spans are model or tool calls, by the GenAI conventions, OpenInference or OpenLLMetry."""

import re
from collections.abc import Callable

from .json import parse_json, string_field

# The first of these attributes that a span has decides. Other values are agents, chains and workflows.
_WORK_VALUES = {
    "gen_ai.operation.name": re.compile("chat|text_completion|generate_content|embeddings|retrieval|execute_tool"),
    "openinference.span.kind": re.compile("LLM|EMBEDDING|RERANKER|RETRIEVER|TOOL", re.IGNORECASE),
    "traceloop.span.kind": re.compile("tool"),
    "llm.request.type": re.compile(".+", re.DOTALL),
    "mcp.method.name": re.compile(".+", re.DOTALL),
}

# What LangGraph calls the steps within any one agent.
_GRAPH_STEP = re.compile(r"(agent|model|tools)\Z|__")

_GEN_AI_LABELS = """system provider.name conversation.id agent.id agent.name output.type request.model response.model
    response.id response.finish_reasons tool.name tool.type tool.call.id"""
_LABELS = {
    *_WORK_VALUES,
    *("error.type", "server.address", "tool.name", "traceloop.entity.name", "embedding.model_name"),
    *("llm.model_name", "llm.provider", "llm.system", "reranker.model_name"),
    *(f"gen_ai.{name}" for name in _GEN_AI_LABELS.split()),
}
_FIGURES = re.compile(
    r"(gen_ai\.(usage|request)|llm\.(token_count|usage|cost))\.|(server\.port|http\.response\.status_code)\Z"
)


def is_model_or_tool(attribute: Callable[[str], object]) -> bool:
    for key, pattern in _WORK_VALUES.items():
        if (value := attribute(key)) is not None:
            return pattern.fullmatch(str(value)) is not None
    return False


def inner_agent_name(span_name: str, attribute: Callable[[str], object]) -> str | None:
    """The agent that a span stands for: a crew's member or a graph's node. None for any other span."""

    def first(*keys: str) -> str | None:
        return next((value for value in map(attribute, keys) if isinstance(value, str) and value.strip()), None)

    inferred = (first("openinference.span.kind") or "").upper()
    own_name = None if _GRAPH_STEP.match(span_name) else span_name or None
    if is_model_or_tool(attribute):
        return None
    if attribute("gen_ai.operation.name") == "invoke_agent":
        return first("gen_ai.agent.name")
    if inferred == "AGENT":
        return first("gen_ai.agent.name", "agent.name", "graph.node.name", "graph.node.id") or own_name
    if attribute("traceloop.span.kind") == "agent":
        return first("gen_ai.agent.name", "traceloop.entity.name")
    node = inferred == "CHAIN" and string_field(parse_json(first("metadata") or ""), "langgraph_node")
    return own_name if node == span_name else None


def may_hold_content(key: str, value: object) -> bool:
    """Any attribute that is not known to be a name, an id or a figure may hold what a person or a model wrote."""
    return key not in _LABELS and not (isinstance(value, (int, float)) and _FIGURES.match(key))
