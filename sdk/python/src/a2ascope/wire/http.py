import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

# Names are in lower case.
HeaderMap = Mapping[str, str | int | Sequence[str] | None]

_A2A_HEADERS = ("a2a-version", "a2a-extensions", "x-a2a-extensions", "x-a2a-notification-token")
_ORIGIN = re.compile(r"\A[a-z][a-z0-9+.-]{0,15}://[^/?]*", re.IGNORECASE)


@dataclass(slots=True)
class RequestHead:
    method: str
    url: str
    """Absolute, or a path with its query."""
    headers: HeaderMap


class Target(NamedTuple):
    path: str
    """Without a trailing slash, so the root is the empty string."""
    query: str


def header(headers: HeaderMap | None, name: str) -> str | None:
    value = None if headers is None else headers.get(name)
    if value is None or isinstance(value, str):
        return value
    return str(value) if isinstance(value, int) else ",".join(value)


def media_type(headers: HeaderMap | None) -> str:
    """The content type without its parameters; empty when there is none."""
    return (header(headers, "content-type") or "").partition(";")[0].strip().lower()


def is_event_stream(headers: HeaderMap | None) -> bool:
    return media_type(headers) == "text/event-stream"


def has_a2a_header(headers: HeaderMap | None) -> bool:
    """Whether a request or reply carries a header that only A2A uses."""
    has_name = any(header(headers, name) is not None for name in _A2A_HEADERS)
    return has_name or media_type(headers) == "application/a2a+json"


def split_url(url: str) -> Target:
    path, _, query = _ORIGIN.sub("", url.partition("#")[0]).partition("?")
    return Target(path.removesuffix("/"), query)
