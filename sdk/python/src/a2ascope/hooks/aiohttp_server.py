from functools import partial
from typing import Any

from ..record.body import copy_bytes
from ..record.context import InScope
from ..record.guard import guarded
from ..record.http_call import read_headers
from ..record.incoming import Connection, Incoming
from ..record.recording import now
from ..record.reporter import is_recording
from ..wire.http import RequestHead
from .aiohttp_streams import listen, stop_listening
from .listening import announcing
from .patch import Function, patch, tap

# What each connection is serving, by the id of its protocol, which has slots.
_serving: dict[int, Incoming] = {}


def hook(web: Any) -> None:
    patch(web.RequestHandler, "_handle_request", _wrap_handle)
    tap(web.RequestHandler, "connection_lost", _on_connection_lost)
    patch(web.StreamResponse, "_write_headers", partial(_wrap_step, _on_head))
    patch(web.StreamResponse, "write", partial(_wrap_step, _on_data))
    patch(web.StreamResponse, "write_eof", partial(_wrap_step, _on_data))
    patch(web.RequestHandler, "finish_response", _wrap_finish)
    for site in (web.TCPSite, web.UnixSite, web.SockSite):
        patch(site, "start", announcing)


def _wrap_handle(original: Function) -> Function:
    async def handle(protocol: object, request: Any, *args: Any, **kwargs: Any) -> Any:
        incoming = _begin(request)
        if not incoming:
            return await original(protocol, request, *args, **kwargs)
        _serving[id(protocol)] = incoming
        try:
            with InScope(incoming.new_scope()):
                return await original(protocol, request, *args, **kwargs)
        finally:
            _serving.pop(id(protocol), None)
            stop_listening(request.content)
            incoming.is_running = False
            incoming.response_end("callee")

    return handle


@guarded
def _begin(request: Any) -> Incoming | None:
    if not is_recording():
        return None
    headers = read_headers(request.raw_headers)
    # aiohttp undoes it before the bytes can be seen.
    headers.pop("content-encoding", None)
    url = f"{request.scheme}://{headers.get('host', 'localhost')}{request.raw_path}"
    ends = (request.transport and request.transport.get_extra_info(name) for name in ("sockname", "peername"))
    incoming = Incoming(RequestHead(request.method, url, headers), Connection.between(*ends))
    if incoming.wants_bodies:
        listen(
            request.content,
            incoming.request_data,
            partial(incoming.request_end, True),
            lambda _error: incoming.request_end(False),
        )
    return incoming


def _on_connection_lost(protocol: object, *_: object, **__: object) -> None:
    if incoming := _serving.get(id(protocol)):
        incoming.response_end("caller")


def _wrap_step(observe: Function, original: Function) -> Function:
    async def step(response: Any, *args: Any, **kwargs: Any) -> Any:
        request = getattr(response, "_req", None)
        if request is not None and (incoming := _serving.get(id(request.protocol))):
            observe(incoming, response, *args, **kwargs)
        return await original(response, *args, **kwargs)

    return step


@guarded
def _on_head(incoming: Incoming, response: Any) -> None:
    incoming.response_head(
        response.status, lambda: read_headers(response.headers.items()), is_decoded=bool(response.compression)
    )
    # A whole body is taken here, before it is compressed.
    if hasattr(response, "body"):
        incoming.response_data(copy_bytes(getattr(response.body, "_value", response.body)) or b"")


@guarded
def _on_data(incoming: Incoming, response: Any, data: object = b"") -> None:
    if not hasattr(response, "body"):
        incoming.response_data(copy_bytes(data) or b"")


def _wrap_finish(original: Function) -> Function:
    async def finish_response(protocol: object, *args: Any, **kwargs: Any) -> Any:
        time = now()
        result = await original(protocol, *args, **kwargs)
        if incoming := _serving.get(id(protocol)):
            incoming.response_end(None, time)
        return result

    return finish_response
