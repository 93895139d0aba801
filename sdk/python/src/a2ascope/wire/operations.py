"""How each dialect and binding spells each operation."""

import re
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import unquote

from .model import Dialect, Method


class RpcMethod(NamedTuple):
    method: Method
    dialect: Dialect


@dataclass(slots=True)
class Route:
    method: Method
    prefix: str
    """The path before the operation's own segments, with any tenant and `/v1`."""
    task_id: str | None
    distinctive: bool
    """False where an ordinary web app could have the same route."""


# The names in 0.3, and in 0.1 where that differs.
_OLDER_NAMES: dict[Method, tuple[str, ...]] = {
    "SendMessage": ("message/send", "tasks/send"),
    "SendStreamingMessage": ("message/stream", "tasks/sendSubscribe"),
    "GetTask": ("tasks/get",),
    "ListTasks": ("tasks/list",),
    "CancelTask": ("tasks/cancel",),
    "SubscribeToTask": ("tasks/resubscribe",),
    "CreateTaskPushNotificationConfig": ("tasks/pushNotificationConfig/set", "tasks/pushNotification/set"),
    "GetTaskPushNotificationConfig": ("tasks/pushNotificationConfig/get", "tasks/pushNotification/get"),
    "ListTaskPushNotificationConfigs": ("tasks/pushNotificationConfig/list",),
    "DeleteTaskPushNotificationConfig": ("tasks/pushNotificationConfig/delete",),
    "GetExtendedAgentCard": ("agent/getAuthenticatedExtendedCard",),
}
_DIALECTS: tuple[Dialect, ...] = ("1.0", "0.3", "0.1")
_RPC_METHODS = {
    name: RpcMethod(method, dialect)
    for method, older in _OLDER_NAMES.items()
    for name, dialect in zip((method, *older), _DIALECTS, strict=False)
}

_TASK = "/tasks/(?P<id>[^/]+?)"
_CONFIGS = f"{_TASK}/pushNotificationConfigs"
_COLON = "(?::|%3[Aa])"

# First match wins. Every pattern starts at a slash and stays within its segments, so matching is linear.
_ROUTE_TABLE: list[tuple[str, str, Method, bool]] = [
    ("GET", r"/\.well-known/agent(?:-card)?\.json", "GetAgentCard", True),
    ("GET", "/extendedAgentCard", "GetExtendedAgentCard", True),
    ("GET", "(?<=/v1)/card", "GetExtendedAgentCard", False),
    ("POST", f"/message{_COLON}send", "SendMessage", True),
    ("POST", f"/message{_COLON}stream", "SendStreamingMessage", True),
    ("POST", rf"/message{_COLON}\w+", "Unknown", False),
    ("POST", f"{_TASK}{_COLON}cancel", "CancelTask", False),
    ("GET POST", f"{_TASK}{_COLON}subscribe", "SubscribeToTask", True),
    ("POST", _CONFIGS, "CreateTaskPushNotificationConfig", True),
    ("GET", _CONFIGS, "ListTaskPushNotificationConfigs", True),
    ("GET", f"{_CONFIGS}/[^/]+", "GetTaskPushNotificationConfig", True),
    ("DELETE", f"{_CONFIGS}/[^/]+", "DeleteTaskPushNotificationConfig", True),
    ("GET", "/tasks", "ListTasks", False),
    ("GET", _TASK, "GetTask", False),
]
_ROUTES = [
    (verbs.split(), re.compile(rf"{pattern}\Z", re.ASCII), method, distinctive)
    for verbs, pattern, method, distinctive in _ROUTE_TABLE
]


def find_rpc_method(wire_method: str) -> RpcMethod | None:
    return _RPC_METHODS.get(wire_method)


def find_route(http_method: str, path: str) -> Route | None:
    """Matches the end of the path, because an agent may be mounted anywhere."""
    for verbs, pattern, method, distinctive in _ROUTES:
        if http_method in verbs and (match := pattern.search(path)):
            task_id = match.groupdict().get("id")
            return Route(method, path[: match.start()], task_id and _unescape(task_id), distinctive)
    return None


def _unescape(segment: str) -> str:
    try:
        return unquote(segment, errors="strict")
    except UnicodeDecodeError:
        return segment
