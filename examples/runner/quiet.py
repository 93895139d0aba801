"""What keeps the frameworks from contacting their makers, or a cloud's metadata service."""

QUIET_ENVIRONMENT = {
    # CrewAI: analytics, trace upload and the check for a newer version.
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    # LangChain: trace upload. Of its several switches, this is the one that it reads first.
    "LANGSMITH_TRACING_V2": "false",
    # Strands and Google ADK: the search for cloud credentials.
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_GCE_CHECK": "true",
    # OpenTelemetry: cloud resource detectors.
    "OTEL_EXPERIMENTAL_RESOURCE_DETECTORS": "otel",
}
