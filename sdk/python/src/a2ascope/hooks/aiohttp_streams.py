"""Copies the bytes of an aiohttp body as they arrive. No stream is read, so backpressure stays as it is."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..record.guard import guarded
from .patch import tap


class _Listener(NamedTuple):
    stream: object
    """Held, so that its id is not given to another."""
    on_data: Callable[[bytes], object]
    on_error: Callable[[BaseException], object]


# By id, since a stream has slots and takes neither a note nor a weak reference.
_listeners: dict[int, _Listener] = {}


def listen(
    stream: Any,
    on_data: Callable[[bytes], object],
    on_end: Callable[[], object],
    on_error: Callable[[BaseException], object],
) -> None:
    for chunk in getattr(stream, "_buffer", ()):
        on_data(bytes(chunk))
    if error := stream.exception():
        on_error(error)
        return
    if not stream.is_eof():
        tap(type(stream), "feed_data", _on_data)
        tap(type(stream), "set_exception", _on_error)
        _listeners[id(stream)] = _Listener(stream, on_data, on_error)
    stream.on_eof(on_end)


def stop_listening(stream: object) -> None:
    _listeners.pop(id(stream), None)


@guarded
def _on_data(stream: object, data: bytes, *_: object, **__: object) -> None:
    if listener := _listeners.get(id(stream)):
        listener.on_data(bytes(data))


@guarded
def _on_error(stream: object, exc: BaseException, *_: object, **__: object) -> None:
    if listener := _listeners.get(id(stream)):
        listener.on_error(exc)
