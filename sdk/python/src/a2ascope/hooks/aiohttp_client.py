import asyncio
import sys
from collections.abc import Mapping
from functools import partial
from typing import Any

from ..record.body import copy_bytes
from ..record.guard import guarded
from ..record.http_call import read_headers
from ..record.outgoing import Outgoing, begin_outgoing, is_watching, required_headers
from ..wire.http import RequestHead
from ..wire.json import attempt
from .aiohttp_streams import listen, stop_listening
from .patch import Function, note, patch, tap

_OUTGOING = "_a2ascope_outgoing"


def hook(client: Any) -> None:
    patch(client.ClientSession, "_request", _wrap_request)
    patch(client.ClientRequest, "send", _wrap_send)
    tap(client.ClientResponse, "_notify_content", _on_release)


def _wrap_request(original: Function) -> Function:
    async def request(session: Any, method: str, str_or_url: object, **options: Any) -> Any:
        outgoing = _begin(session, method, str_or_url, options)
        if not outgoing:
            return await original(session, method, str_or_url, **options)
        with outgoing:
            response = await original(session, method, str_or_url, **options)
        _watch(outgoing, session, response, options)
        return response

    return request


def _wrap_send(original: Function) -> Function:
    async def send(request: Any, *args: Any, **kwargs: Any) -> Any:
        _restore_trace_headers(request)
        return await original(request, *args, **kwargs)

    return send


@guarded
def _restore_trace_headers(request: Any) -> None:
    if request.method != "CONNECT":
        request.headers.update(required_headers() or {})


@guarded
def _begin(session: Any, method: str, target: object, options: dict[str, Any]) -> Outgoing | None:
    """Adds the trace headers to `options`."""
    # Arguments that cannot be read are for aiohttp to complain about.
    url = attempt(lambda: session._build_url(target)) if is_watching() else None
    if url is None:
        return None
    if params := options.get("params"):
        url = attempt(partial(url.update_query, params)) or url
    given = options.get("headers") or {}
    # Pairs may come from an iterator, which reading uses up.
    pairs = options["headers"] = list(given.items() if isinstance(given, Mapping) else given)
    headers = read_headers(session.headers.items()) | read_headers(pairs)
    if options.get("json") is not None:
        headers.setdefault("content-type", "application/json")
    outgoing = begin_outgoing(RequestHead(method.upper(), str(url), headers), partial(_content, session, options))
    if outgoing:
        options["headers"] = [pair for pair in pairs if pair[0].lower() not in outgoing.headers]
        options["headers"] += outgoing.headers.items()
    return outgoing


def _content(session: Any, options: dict[str, Any]) -> bytes | None:
    if options.get("json") is not None:
        return copy_bytes(attempt(lambda: session._json_serialize(options["json"])))
    data = options.get("data")
    return b"" if data is None else copy_bytes(getattr(data, "_value", data))


@guarded
def _watch(outgoing: Outgoing, session: Any, response: Any, options: dict[str, Any]) -> None:
    decompresses = options.get("auto_decompress")
    is_decoded = session.auto_decompress if decompresses is None else decompresses
    outgoing.responded(response.status, lambda: read_headers(response.raw_headers), is_decoded=is_decoded)
    # A middleware may have read it.
    if response._body is not None:
        outgoing.data(response._body)
        outgoing.completed()
        return
    content, loop = response.content, asyncio.get_running_loop()
    note(response, _OUTGOING, outgoing)
    outgoing.on_end = partial(stop_listening, content)
    outgoing.on_abort(lambda error: loop.call_soon_threadsafe(_abort, response, error))
    listen(content, outgoing.data, outgoing.completed, outgoing.cut_short)


def _abort(response: Any, error: BaseException) -> None:
    response.content.set_exception(error)
    response.close()


def _on_release(response: Any) -> None:
    if outgoing := vars(response).pop(_OUTGOING, None):
        # A read that times out or is cancelled closes the response on its way up.
        passing = sys.exc_info()[1]
        outgoing.cut_short(passing if isinstance(passing, (asyncio.TimeoutError, asyncio.CancelledError)) else None)
