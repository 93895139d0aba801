import os
import re
import socket
import sys
from pathlib import PurePath
from urllib.parse import unquote

from ..wire.telemetry import TELEMETRY_VERSION, Attr

SDK_VERSION = "0.1.0"

Resource = dict[str, str | int]

_SERVERS = ("uvicorn", "gunicorn", "hypercorn", "granian", "daphne")
_APP = re.compile(r"([A-Za-z_][\w.]*):[A-Za-z_][\w.]*(\(.*\))?")


def describe_process(instance_id: str) -> Resource:
    """`service.name` is the name for want of a better one: `--name` replaces it."""
    return {
        "host.name": socket.gethostname(),
        **_declared(),
        Attr.service_name: fallback_name(),
        Attr.instance_id: instance_id,
        Attr.telemetry_version: TELEMETRY_VERSION,
        Attr.sdk_version: SDK_VERSION,
        "process.pid": os.getpid(),
    }


def fallback_name() -> str:
    return os.environ.get("OTEL_SERVICE_NAME", "").strip() or _declared().get(Attr.service_name) or _program_name()


def _declared() -> dict[str, str]:
    pairs = (pair.partition("=") for pair in os.environ.get("OTEL_RESOURCE_ATTRIBUTES", "").split(","))
    return {key.strip(): unquote(value.strip()) for key, equals, value in pairs if equals and key.strip()}


def _program_name() -> str:
    """The script's name, the package's that was run with -m, or that of the module that a server was told to load."""
    script, *arguments = getattr(sys, "argv", None) or [""]
    path = PurePath(script)
    name = path.parent.name if path.stem == "__main__" else path.stem
    if name in _SERVERS:
        return next((app[1] for app in map(_APP.fullmatch, arguments) if app), name)
    return name if name and not name.startswith("-") else "python"
