import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from ..wire.http import split_url
from .content import ContentFilter
from .guard import warn_once

_DEFAULT_ENDPOINT = "http://127.0.0.1:4318"


@dataclass(frozen=True, kw_only=True)
class StartOptions:
    """Each option overrides its environment variable."""

    name: str | None = None
    endpoint: str | None = None
    token: str | None = None
    capture_route: str | Sequence[str] | None = None
    content: bool | None = None
    max_content_bytes: int | None = None
    redact: str | re.Pattern[str] | Sequence[str | re.Pattern[str]] | None = None
    """These add to `A2ASCOPE_REDACT`, which holds one regular expression a line."""
    break_deadlocks: bool | None = None
    max_depth: int | None = None


@dataclass(frozen=True, kw_only=True)
class Settings:
    name: str | None
    endpoint: str | None
    """None when the one given cannot be used: telemetry is not sent to a guess."""
    token: str | None
    routes: Sequence[re.Pattern[str]]
    filter: ContentFilter
    break_deadlocks: bool
    max_depth: int | None

    def captures(self, url: str) -> bool:
        return any(route.fullmatch(split_url(url).path) for route in self.routes)


_chosen = StartOptions()
_current: Settings | None = None


def settings() -> Settings:
    global _current
    current = _current or read_settings(_chosen, os.environ)
    _current = current
    return current


def configure(options: StartOptions | None = None) -> None:
    """Options add to those of earlier calls. The environment is read again when the settings are next needed."""
    global _chosen, _current
    if options:
        _chosen = replace(_chosen, **{name: value for name, value in vars(options).items() if value is not None})
    _current = None


def read_settings(options: StartOptions, env: Mapping[str, str]) -> Settings:
    def read(option: str) -> str | None:
        value = getattr(options, option)
        return str(env.get(f"A2ASCOPE_{option.upper()}", "") if value is None else value).strip() or None

    routes = options.capture_route
    if routes is None:
        routes = env.get("A2ASCOPE_CAPTURE_ROUTE", "").split(",")
    given_patterns = [*env.get("A2ASCOPE_REDACT", "").splitlines(), *_as_list(options.redact)]
    patterns = [_read_pattern(pattern) for pattern in given_patterns if pattern]
    return Settings(
        name=read("name"),
        endpoint=_read_endpoint(read("endpoint") or _DEFAULT_ENDPOINT),
        token=_read_token(read("token")),
        routes=[_route_pattern(text) for route in _as_list(routes) if (text := str(route).strip())],
        filter=ContentFilter(
            # Content that a broken pattern was meant to guard must not leave.
            content=_read_switch("A2ASCOPE_CONTENT", read("content") or "on", "Content") and None not in patterns,
            max_content_bytes=_read_size(read("max_content_bytes")),
            patterns=[pattern for pattern in patterns if pattern],
        ),
        break_deadlocks=_read_switch("A2ASCOPE_BREAK_DEADLOCKS", read("break_deadlocks") or "off", "Deadlock breaking"),
        max_depth=_read_depth(read("max_depth")),
    )


def _as_list(value: object) -> list[object]:
    return list(value) if isinstance(value, (list, tuple, set, frozenset)) else [] if value is None else [value]


def _read_endpoint(value: str) -> str | None:
    try:
        url = urlsplit(value if "://" in value else f"http://{value}")
        # Reading the port is what checks it.
        is_usable = url.scheme in ("http", "https") and url.port != 0 and re.fullmatch(r"[\w.:%-]+", url.hostname or "")
    except ValueError:
        is_usable = False
    if is_usable:
        return f"{url.scheme}://{url.netloc}{url.path.rstrip('/').removesuffix('/v1/traces')}"
    warn_once("endpoint", f"A2ASCOPE_ENDPOINT is not a URL such as {_DEFAULT_ENDPOINT}, so nothing is recorded.")
    return None


def _read_token(value: str | None) -> str | None:
    if value is None or re.fullmatch("[ -~]+", value):
        return value
    warn_once("token", "A2ASCOPE_TOKEN has characters that a header cannot hold, so it is not sent.")
    return None


def _read_switch(variable: str, value: str, feature: str) -> bool:
    if value.lower() in ("on", "true", "yes", "1"):
        return True
    if value.lower() not in ("off", "false", "no", "0"):
        warn_once(variable, f'{variable} should be "on" or "off", not "{value}". {feature} is off.')
    return False


def _read_size(value: str | None) -> int | None:
    if value is None:
        return None
    if re.fullmatch("[0-9]{1,18}", value):
        return int(value)
    warn_once("size", f'A2ASCOPE_MAX_CONTENT_BYTES should be a number of bytes, not "{value}". The default applies.')
    return None


def _read_depth(value: str | None) -> int | None:
    if value is None:
        return None
    if re.fullmatch("[1-9][0-9]{0,17}", value):
        return int(value)
    warn_once("depth", f'A2ASCOPE_MAX_DEPTH should be a whole number from 1, not "{value}". The depth guard is off.')
    return None


def _read_pattern(pattern: object) -> re.Pattern[str] | None:
    try:
        return pattern if isinstance(pattern, re.Pattern) else re.compile(str(pattern))
    except (re.error, OverflowError, RecursionError):
        # The pattern may itself be the secret, so it is not printed.
        warn_once("redact", "A2ASCOPE_REDACT has a pattern that is not a regular expression. Content is off.")
        return None


def _route_pattern(route: str) -> re.Pattern[str]:
    """`:name`, `{name}` and `*` each stand for one segment."""
    segments = filter(None, route.split("/"))
    return re.compile(
        "".join("/[^/]+" if re.fullmatch(r":\w+|\{\w+\}|\*", s) else f"/{re.escape(s)}" for s in segments)
    )
