"""Copies of the bytes that pass by, undone from their content encoding."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any, TypeGuard

from ..wire.json import attempt, parse_json

# A body has to be whole to be parsed, and a file part may be large.
MAX_BODY_BYTES = 32 * 1024 * 1024

_Undo = Callable[[bytes], bytes]


def _open_zlib() -> _Undo:
    # 32 more window bits accept either the gzip or the zlib header.
    return zlib.decompressobj(32 + zlib.MAX_WBITS).decompress


# Each way to undo an encoding, and how much to feed it at once: a few bytes can stand for very many. A client only
# asks for brotli or zstd where one of these packages is installed.
_CODECS: dict[str, tuple[int, list[Callable[[], _Undo]]]] = {
    **dict.fromkeys(("gzip", "x-gzip", "deflate"), (4096, [_open_zlib])),
    "br": (
        32,
        [
            lambda: import_module("brotli").Decompressor().process,
            lambda: import_module("brotlicffi").Decompressor().process,
        ],
    ),
    "zstd": (
        256,
        [
            lambda: import_module("compression.zstd").ZstdDecompressor().decompress,
            lambda: import_module("zstandard").ZstdDecompressor().decompressobj().decompress,
            lambda: import_module("backports.zstd").ZstdDecompressor().decompress,
        ],
    ),
}


class Decompressor:
    def __init__(self, undo: _Undo, step_bytes: int) -> None:
        self._undo = undo
        self._step_bytes = step_bytes

    def decompress(self, chunk: bytes) -> bytes:
        """What this chunk of the stream stands for. Raises if it is damaged, or is more than a body may hold."""
        plain = bytearray()
        for start in range(0, len(chunk), self._step_bytes):
            plain += self._undo(chunk[start : start + self._step_bytes])
            if len(plain) > MAX_BODY_BYTES:
                raise ValueError("The body is too large once it is decompressed.")
        return bytes(plain)


def is_encoded(encoding: str | None) -> TypeGuard[str]:
    return bool(encoding) and encoding != "identity"


def create_decompressor(encoding: str) -> Decompressor | None:
    """None for an encoding that this process cannot undo."""
    step_bytes, ways = _CODECS.get(encoding.lower(), (0, []))
    undo = next(filter(None, map(attempt, ways)), None)
    return Decompressor(undo, step_bytes) if undo else None


def copy_bytes(chunk: object) -> bytes | None:
    """A copy of what was handed to a transport, whose owner may reuse it. None if that was no data."""
    if isinstance(chunk, (bytes, bytearray, memoryview)):
        return bytes(chunk)
    return chunk.encode(errors="replace") if isinstance(chunk, str) else None


class Body:
    def __init__(self, limit: int = MAX_BODY_BYTES) -> None:
        self.size = 0
        self._pieces: list[bytes] = []
        self._limit = limit

    @property
    def overflowed(self) -> bool:
        return self.size > self._limit

    def add(self, chunk: bytes) -> None:
        if chunk and not self.overflowed:
            self._pieces.append(chunk[: self._limit - self.size])
        self.size += len(chunk)

    def text(self, encoding: str | None = None) -> str | None:
        """As much as was kept. None when it cannot be decompressed."""
        kept: bytes | None = b"".join(self._pieces)
        if kept and is_encoded(encoding):
            decompressor = create_decompressor(encoding)
            kept = attempt(partial(decompressor.decompress, kept)) if decompressor else None
        return None if kept is None else kept.decode(errors="replace")


@dataclass(slots=True)
class RequestBody:
    json: Any = None
    """None when the body is empty, incomplete or not JSON."""
    text: str | None = None
    size: int | None = None
    partial: bool = False
    """Only its start was seen."""


def read_request_body(body: Body, encoding: str | None, complete: bool) -> RequestBody:
    text = body.text(encoding) or None
    json = None if text is None else parse_json(text)
    return RequestBody(json, text, body.size or None, partial=json is None and (not complete or body.overflowed))
