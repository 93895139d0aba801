"""ASGI applications: all that uvicorn or hypercorn serve, and Starlette's under any server. No message is changed."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ..record.context import InScope, stored_scope
from ..record.guard import guarded
from ..record.http_call import read_headers
from ..record.incoming import Connection, Incoming
from ..record.reporter import announce_listening, is_recording
from ..wire.http import RequestHead
from .patch import Function, note, patch, tap

Message = dict[str, Any]

_INCOMING = "_a2ascope_incoming"


def hook_uvicorn(module: Any) -> None:
    def wrap(original: Function) -> Function:
        async def main_loop(*args: Any, **kwargs: Any) -> Any:
            announce_listening()
            return await original(*args, **kwargs)

        return main_loop

    patch(module.Server, "main_loop", wrap)


def hook_uvicorn_protocol(module: Any) -> None:
    def wrap(original: Function) -> Function:
        async def run_asgi(cycle: object, app: Function) -> Any:
            return await original(cycle, partial(_serve, app, on_begin=partial(_attach, cycle)))

        return run_asgi

    patch(module.RequestResponseCycle, "run_asgi", wrap)
    # An application hears that its caller has left only if it asks.
    for name, protocol in list(vars(module).items()):
        if name.endswith("Protocol") and getattr(protocol, "__module__", None) == module.__name__:
            tap(protocol, "connection_lost", _on_connection_lost)


def _attach(cycle: object, incoming: Incoming) -> None:
    note(cycle, _INCOMING, incoming)
    incoming.peek = lambda: bytes(getattr(cycle, "body", b""))


def _on_connection_lost(protocol: object, *_: object, **__: object) -> None:
    if incoming := getattr(getattr(protocol, "cycle", None), _INCOMING, None):
        incoming.response_end("caller")


def hook_hypercorn(module: Any) -> None:
    def wrap(original: Function) -> Function:
        async def call(wrapper: object, scope: Message, receive: Function, send: Function, *args: Any) -> Any:
            if scope.get("type") == "lifespan":
                announce_listening()
            return await _serve(lambda *asgi: original(wrapper, *asgi, *args), scope, receive, send)

        return call

    patch(module.ASGIWrapper, "__call__", wrap)


def hook_starlette(module: Any) -> None:
    def wrap(original: Function) -> Function:
        async def call(app: object, scope: Message, receive: Function, send: Function) -> Any:
            outer = stored_scope.get()
            # The server's hook, or an application that this one is mounted in, has the request already.
            if outer and outer.incoming and outer.incoming.is_running and outer.dialing is None:
                return await original(app, scope, receive, send)
            return await _serve(partial(original, app), scope, receive, send)

        return call

    patch(module.Starlette, "__call__", wrap)


async def _serve(
    app: Function, scope: Message, receive: Function, send: Function, on_begin: Callable[[Incoming], None] | None = None
) -> Any:
    incoming = _begin(scope, on_begin)
    if not incoming:
        return await app(scope, receive, send)

    async def tapped_receive() -> Any:
        message = await receive()
        _on_received(incoming, message)
        return message

    async def tapped_send(message: Message) -> Any:
        # Beforehand: once it has the last byte, a caller that hangs up has cut nothing short.
        _on_sent(incoming, message)
        try:
            return await send(message)
        except OSError:
            incoming.response_end("caller")
            raise

    try:
        with InScope(incoming.new_scope()):
            result = await app(scope, tapped_receive, tapped_send)
    except BaseException as thrown:
        incoming.returned(thrown)
        raise
    incoming.returned(None)
    return result


@guarded
def _begin(scope: Message, on_begin: Callable[[Incoming], None] | None) -> Incoming | None:
    if scope.get("type") != "http" or not is_recording():
        return None
    headers = read_headers(scope["headers"])
    raw_path, query = scope.get("raw_path"), scope.get("query_string")
    path = raw_path.decode("latin-1").partition("?")[0] if raw_path else scope["path"]
    url = f"{scope.get('scheme', 'http')}://{headers.get('host', 'localhost')}{path}"
    head = RequestHead(scope["method"], f"{url}?{query.decode('latin-1')}" if query else url, headers)
    incoming = Incoming(head, Connection.between(scope.get("server"), scope.get("client")))
    if on_begin:
        on_begin(incoming)
    return incoming


@guarded
def _on_received(incoming: Incoming, message: Message) -> None:
    if message["type"] == "http.disconnect":
        incoming.response_end("caller")
    elif incoming.wants_bodies:
        incoming.request_data(bytes(message.get("body", b"")))
        if not message.get("more_body"):
            incoming.request_end(True)


@guarded
def _on_sent(incoming: Incoming, message: Message) -> None:
    kind = message["type"]
    if kind == "http.response.start":
        incoming.response_head(message["status"], lambda: read_headers(message.get("headers", ())))
    elif kind in ("http.response.body", "http.response.pathsend", "http.response.zerocopysend"):
        if incoming.wants_bodies:
            incoming.response_data(bytes(message.get("body", b"")))
        if not message.get("more_body"):
            incoming.response_end()
