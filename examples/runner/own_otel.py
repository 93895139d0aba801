"""Runs a script with OpenTelemetry of its own, which exports to the collector: `own_otel.py KIND SCRIPT`."""

import os
import runpy
import sys
from importlib.metadata import entry_points
from pathlib import Path

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

# With a span for each incoming request, the host's spans share a trace with a2ascope's.
SERVER = "opentelemetry.instrumentation.starlette"
INSTRUMENTOR_MODULES = {
    "plain": (),
    "openinference": (SERVER, "openinference.instrumentation."),
    "openllmetry": (SERVER, "opentelemetry.instrumentation.crewai", "opentelemetry.instrumentation.langchain"),
}

_, kind, script = sys.argv
sys.argv = [script]
sys.path[0] = str(Path(script).resolve().parent)

token = os.environ.get("A2ASCOPE_TOKEN")
exporter = OTLPSpanExporter(
    f"{os.environ['A2ASCOPE_ENDPOINT']}/v1/traces", headers={"authorization": f"Bearer {token}"} if token else None
)
provider = TracerProvider(resource=Resource({"service.name": os.environ["A2ASCOPE_NAME"]}))
provider.add_span_processor(BatchSpanProcessor(exporter, schedule_delay_millis=500))
trace.set_tracer_provider(provider)

for entry in entry_points(group="opentelemetry_instrumentor"):
    if entry.module.startswith(INSTRUMENTOR_MODULES[kind]):
        entry.load()().instrument()

runpy.run_path(script, run_name="__main__")
