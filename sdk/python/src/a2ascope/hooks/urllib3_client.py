"""urllib3, on which requests and botocore are built."""

from collections.abc import Generator, Iterator
from typing import Any

from ..record.body import copy_bytes
from ..record.guard import guarded
from ..record.http_call import read_headers
from ..record.outgoing import Outgoing, begin_outgoing, is_watching
from ..wire.http import RequestHead
from .patch import Function, note, patch, tap

_OUTGOING = "_a2ascope_outgoing"


def hook(urllib3: Any) -> None:
    patch(urllib3.HTTPConnectionPool, "urlopen", _wrap_urlopen)
    for name in ("read", "read1"):
        patch(urllib3.HTTPResponse, name, _wrap_read)
    patch(urllib3.HTTPResponse, "read_chunked", _wrap_read_chunked)
    tap(urllib3.HTTPResponse, "close", _on_close)


def _wrap_urlopen(original: Function) -> Function:
    def urlopen(
        pool: Any, method: str, url: str, body: Any = None, headers: Any = None, *args: Any, **kwargs: Any
    ) -> Any:
        begun = _begin(pool, method, url, body, pool.headers if headers is None else headers)
        if not begun:
            return original(pool, method, url, body, headers, *args, **kwargs)
        outgoing, traced_headers = begun
        with outgoing:
            response = original(pool, method, url, body, traced_headers, *args, **kwargs)
        _watch(outgoing, response)
        return response

    return urlopen


@guarded
def _begin(pool: Any, method: str, url: str, body: object, headers: Any) -> tuple[Outgoing, Any] | None:
    if not is_watching():
        return None
    host = f"[{pool.host}]" if ":" in pool.host else pool.host
    # A request to a proxy has its whole URL already.
    whole_url = f"{pool.scheme}://{host}{f':{pool.port}' if pool.port else ''}{url}" if url.startswith("/") else url
    head = RequestHead(method.upper(), whole_url, read_headers(headers.items()))
    outgoing = begin_outgoing(head, lambda: copy_bytes(b"" if body is None else body))
    if not outgoing:
        return None
    traced = headers.copy() if hasattr(headers, "copy") else dict(headers)
    for name in [name for name in traced if name.lower() in outgoing.headers]:
        del traced[name]
    traced.update(outgoing.headers)
    return outgoing, traced


@guarded
def _watch(outgoing: Outgoing, response: Any) -> None:
    outgoing.responded(response.status, lambda: read_headers(response.headers.items()), is_decoded=True)
    if response.isclosed() or response.length_remaining == 0:
        outgoing.data(copy_bytes(response._body) or b"")
        outgoing.completed()
    else:
        outgoing.watch_reading(response)
        note(response, _OUTGOING, outgoing)


def _wrap_read(original: Function) -> Function:
    def read(response: Any, *args: Any, **kwargs: Any) -> Any:
        # Taken away meanwhile, since a read may call itself, and closes the response at its end.
        outgoing: Outgoing | None = vars(response).pop(_OUTGOING, None)
        if not outgoing:
            return original(response, *args, **kwargs)
        with outgoing:
            chunk = original(response, *args, **kwargs)
        _after_read(outgoing, response, chunk)
        return chunk

    return read


@guarded
def _after_read(outgoing: Outgoing, response: Any, chunk: bytes | None) -> None:
    outgoing.data(chunk or b"")
    if response.isclosed() and not len(getattr(response, "_decoded_buffer", "")):
        outgoing.completed()
    else:
        note(response, _OUTGOING, outgoing)


def _wrap_read_chunked(original: Function) -> Function:
    def read_chunked(response: Any, *args: Any, **kwargs: Any) -> Any:
        chunks = original(response, *args, **kwargs)
        outgoing: Outgoing | None = vars(response).pop(_OUTGOING, None)
        return _read_chunks(outgoing, chunks) if outgoing else chunks

    return read_chunked


def _read_chunks(outgoing: Outgoing, chunks: Generator[bytes, None, None]) -> Iterator[bytes]:
    """A reader that drops this generator closes the connection with it."""
    try:
        yield from outgoing.read_through(chunks)
    finally:
        outgoing.cut_short()
        chunks.close()


def _on_close(response: Any) -> None:
    if outgoing := vars(response).pop(_OUTGOING, None):
        outgoing.cut_short()
