"""Adapters for frameworks that make no OpenTelemetry spans of their own. Each is loaded only with its framework."""

from ..imports import when_imported


def install() -> None:
    when_imported("crewai.events.event_bus", f"{__name__}.crewai:hook_events")
    when_imported("crewai.agent.core", f"{__name__}.crewai:hook_agents")
    when_imported("crewai.a2a.wrapper", f"{__name__}.crewai:hook_delegation")
    when_imported("langchain_core.tracers.context", f"{__name__}.langchain:hook")
