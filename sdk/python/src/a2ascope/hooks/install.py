"""Which module of the SDK hooks which library. Neither is loaded until the agent imports the library."""

from ..record.exit_code import watch_sys_exit
from . import frameworks
from .imports import when_imported

_HOOKS = {
    "threads:hook_threading": ["threading"],
    "threads:hook_pool": ["concurrent.futures.thread"],
    "httpx_client:hook": ["httpx", "httpx2", "httpxyz"],
    "urllib3_client:hook": ["urllib3"],
    "aiohttp_client:hook": ["aiohttp.client"],
    "aiohttp_server:hook": ["aiohttp.web"],
    "asgi:hook_uvicorn": ["uvicorn.server"],
    "asgi:hook_uvicorn_protocol": [
        f"uvicorn.protocols.http.{name}_impl" for name in ("h11", "httptools", "zttp", "zttp_h2")
    ],
    "asgi:hook_hypercorn": ["hypercorn.app_wrappers"],
    "asgi:hook_starlette": ["starlette.applications"],
    "handler:hook_handlers": [
        f"a2a.server.request_handlers.default_request_handler{version}" for version in ("", "_v2")
    ],
    "handler:hook_transports": [
        *(f"a2a.server.request_handlers.{name}_handler" for name in ("jsonrpc", "rest", "grpc")),
        *(f"a2a.server.routes.{name}_dispatcher" for name in ("jsonrpc", "rest")),
    ],
    "listening:hook_grpc": ["grpc.aio._server"],
    "client:hook_grpc": ["a2a.client.transports.grpc", "a2a.compat.v0_3.grpc_transport"],
    "host_tracer:hook_api": ["opentelemetry.trace"],
    "host_tracer:hook_sdk": ["opentelemetry.sdk.trace"],
}

_installed = False


def install_hooks() -> None:
    global _installed
    if _installed:
        return
    _installed = True
    watch_sys_exit()
    frameworks.install()
    for hook, modules in _HOOKS.items():
        for module in modules:
            when_imported(module, f"{__package__}.{hook}")
