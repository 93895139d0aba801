"""httpx and its forks. The hook is on the client, so it holds for every transport, and sees redirects as one call."""

from collections.abc import AsyncIterator, Iterator
from typing import Any

from ..record.guard import guarded
from ..record.http_call import read_headers
from ..record.outgoing import Outgoing, begin_outgoing, is_watching, required_headers
from ..wire.http import RequestHead
from .patch import Function, patch, tap

# Marks a transport by which a framework calls itself. Its requests are a part of the one that is being served.
INTERNAL_TRANSPORT = "_a2ascope_internal"


def hook(httpx: Any) -> None:
    # httpx checks a response's stream against its own classes.
    sync_tap = type("TappedStream", (_SyncTap, httpx.SyncByteStream), {})
    async_tap = type("TappedStream", (_AsyncTap, httpx.AsyncByteStream), {})

    def wrap_sync(original: Function) -> Function:
        def send(client: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
            sending = _begin(client, request)
            if not sending:
                return original(client, request, *args, **kwargs)
            with sending, sending.outgoing:
                response = original(client, request, *args, **kwargs)
            sending.watch(response, sync_tap)
            return response

        return send

    def wrap_async(original: Function) -> Function:
        async def send(client: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
            sending = _begin(client, request)
            if not sending:
                return await original(client, request, *args, **kwargs)
            with sending, sending.outgoing:
                response = await original(client, request, *args, **kwargs)
            sending.watch(response, async_tap)
            return response

        return send

    def wrap_transport(original: Function) -> Function:
        async def handle(*args: Any, **kwargs: Any) -> Any:
            _restore_trace_headers(*args, **kwargs)
            return await original(*args, **kwargs)

        return handle

    patch(httpx.Client, "_send_handling_redirects", wrap_sync)
    patch(httpx.AsyncClient, "_send_handling_redirects", wrap_async)
    tap(httpx.HTTPTransport, "handle_request", _restore_trace_headers)
    patch(httpx.AsyncHTTPTransport, "handle_async_request", wrap_transport)


@guarded
def _restore_trace_headers(_transport: object, request: Any) -> None:
    for name, value in (required_headers() or {}).items():
        request.headers[name] = value


@guarded
def _begin(client: Any, request: Any) -> "_Sending | None":
    if not is_watching() or hasattr(getattr(client, "_transport", None), INTERNAL_TRANSPORT):
        return None
    head = RequestHead(request.method, str(request.url), read_headers(request.headers.raw))
    outgoing = begin_outgoing(head, lambda: getattr(request, "_content", None))
    return _Sending(client, request, head, outgoing) if outgoing else None


class _Sending:
    """Lends the request its trace headers. The caller may send the same object again, as another call."""

    def __init__(self, client: Any, request: Any, head: RequestHead, outgoing: Outgoing) -> None:
        self.outgoing = outgoing
        self._request = request
        self._head = head
        self._has_request_hooks = bool(client.event_hooks["request"])

    @guarded
    def __enter__(self) -> None:
        for name, value in self.outgoing.headers.items():
            self._request.headers[name] = value

    @guarded
    def __exit__(self, *_: object) -> None:
        headers = self._request.headers
        if self._has_request_hooks:
            self.outgoing.sent_headers(read_headers(headers.raw))
        for name in self.outgoing.headers:
            if name in self._head.headers:
                headers[name] = self._head.headers[name]
            else:
                headers.pop(name, None)

    @guarded
    def watch(self, response: Any, tap_class: type) -> None:
        outgoing = self.outgoing
        # A mock, or one of the client's event hooks, may have read it.
        content = getattr(response, "_content", None)
        outgoing.responded(
            response.status_code, lambda: read_headers(response.headers.raw), is_decoded=content is not None
        )
        if content is None:
            outgoing.watch_reading(response)
            response.stream = tap_class(response.stream, outgoing)
        else:
            outgoing.data(content)
            outgoing.completed()


class _Tap:
    """Sees a response's bytes as the caller reads them, and no sooner."""

    def __init__(self, stream: Any, outgoing: Outgoing) -> None:
        self._stream = stream
        self._outgoing = outgoing

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_stream"), name)


class _SyncTap(_Tap):
    def __iter__(self) -> Iterator[bytes]:
        return self._outgoing.read_through(self._stream)

    def close(self) -> None:
        self._outgoing.cut_short()
        self._stream.close()


class _AsyncTap(_Tap):
    async def __aiter__(self) -> AsyncIterator[bytes]:
        outgoing, chunks = self._outgoing, aiter(self._stream)
        try:
            while True:
                with outgoing:
                    try:
                        chunk = await anext(chunks)
                    except StopAsyncIteration:
                        break
                outgoing.data(chunk)
                yield chunk
        finally:
            if hasattr(chunks, "aclose"):
                await chunks.aclose()
        outgoing.completed()

    async def aclose(self) -> None:
        self._outgoing.cut_short()
        await self._stream.aclose()
