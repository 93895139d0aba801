"""Adapters for frameworks that make no OpenTelemetry spans, or lose their context. Each loads with its framework."""

from ..imports import when_imported


def install() -> None:
    when_imported("crewai.events.event_bus", f"{__name__}.crewai:hook_events")
    when_imported("crewai.agent.core", f"{__name__}.crewai:hook_agents")
    when_imported("crewai.a2a.wrapper", f"{__name__}.crewai:hook_delegation")
    when_imported("langchain_core.tracers.context", f"{__name__}.langchain:hook")
    when_imported("langgraph_api.asgi_transport", f"{__name__}.langgraph_server:hook_transport")
    when_imported("langgraph_api.models.run", f"{__name__}.langgraph_server:hook_runs")
    when_imported("langgraph_api.worker", f"{__name__}.langgraph_server:hook_worker")
