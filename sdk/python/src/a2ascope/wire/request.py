"""Tells A2A requests from all other HTTP, whose bodies must never be captured."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeGuard

from .card import dialect_of
from .http import RequestHead, has_a2a_header, header, media_type, split_url
from .json import JsonObject, field, is_object, object_field, string_field
from .model import Binding, Dialect, Message, Method, is_send
from .operations import Route, find_route, find_rpc_method
from .payload import decode_item, decode_request_message, describe_item
from .reply import is_unmistakable_item


@dataclass(kw_only=True)
class RequestParams:
    """What a request's parameters say, on any binding."""

    tenant: str | None = None
    message: Message | None = None
    task_id: str | None = None
    """The task that the request names."""
    context_id: str | None = None
    return_immediately: bool | None = None
    """On sends only."""


@dataclass(kw_only=True)
class A2ARequest(RequestParams):
    method: Method
    wire_method: str | None = None
    """The JSON-RPC method as it was written."""
    dialect: Dialect
    binding: Binding
    mount_path: str
    """Where the agent (or the webhook) is mounted, without a trailing slash: what `known_paths` lists."""


@dataclass(frozen=True, slots=True)
class Recognized:
    verdict: Literal["a2a", "ambiguous", "undecodable"]
    """`ambiguous` could be A2A, or MCP or a to-do app: record nothing of it unless `reply_confirms_a2a`.

    `undecodable` is surely meant as A2A, but its body cannot be read: `request` has what the URL and headers tell.
    """
    request: A2ARequest


@dataclass(frozen=True, slots=True)
class Other:
    verdict: Literal["other"] = "other"
    request: None = None


Recognition = Recognized | Other

OTHER = Other()

_VERSION_PARAMETER = re.compile("(?:^|&)a2a-version=([^&]*)", re.IGNORECASE)
_MCP_METHOD = re.compile(
    r"(initialize|ping|tasks/result)\Z"
    "|(tools|resources|prompts|notifications|sampling|roots|logging|completion|elicitation)/"
)
_TASK_RESOURCE = re.compile("tasks/([^/]+)")


@dataclass(slots=True)
class _Evidence:
    path: str
    declared: Dialect | None
    has_header: bool
    known_paths: list[str]


def might_be_a2a(head: RequestHead) -> bool:
    """False when the request cannot be A2A whatever its body, so that the body need not be looked at."""
    if head.headers.get("mcp-session-id") or head.headers.get("mcp-protocol-version"):
        return False
    method = head.method.upper()
    if find_route(method, split_url(head.url).path):
        return True
    # Clients label a string body text/plain unless told otherwise, and hand-written agents accept that.
    media = media_type(head.headers)
    return method == "POST" and (media in ("", "text/plain") or "json" in media or has_a2a_header(head.headers))


def recognize_request(head: RequestHead, body: object, known_paths: Sequence[str] = ()) -> Recognition:
    """`body` is the parsed JSON, or None when there was none or it did not parse.

    `known_paths` are the mount paths at this origin that are known to speak A2A, from a card or from earlier calls.
    """
    if not might_be_a2a(head):
        return OTHER
    path, query = split_url(head.url)
    version = header(head.headers, "a2a-version")
    if version is None and (parameter := _VERSION_PARAMETER.search(query)):
        version = parameter[1]
    evidence = _Evidence(
        path=path,
        declared=dialect_of(version) if version else None,
        has_header=version is not None or has_a2a_header(head.headers),
        known_paths=[split_url(known).path for known in known_paths],
    )

    if route := find_route(head.method.upper(), path):
        return _recognize_route(route, body, evidence)
    if _is_rpc_call(body):
        return _recognize_rpc(body, evidence)
    if push := _recognize_push(head, body, path):
        return push

    is_batch = isinstance(body, list) and any(_is_rpc_call(call) and _is_surely_a2a(call) for call in body)
    is_broken_json = body is None and "json" in media_type(head.headers)
    if not (evidence.has_header or is_batch or (is_broken_json and path in evidence.known_paths)):
        return OTHER
    request = A2ARequest(method="Unknown", dialect=evidence.declared or "0.3", binding="JSONRPC", mount_path=path)
    return Recognized("undecodable", request)


def decode_params(method: Method, params: object) -> RequestParams:
    """Reads the `params` of a JSON-RPC call, a REST body, or the wire form of a call that had no HTTP."""
    read = RequestParams(tenant=string_field(params, "tenant"))
    if is_send(method):
        read.message = decode_request_message({"params": params})
        read.return_immediately = _asks_not_to_wait(method, params)
        if read.message:
            read.task_id, read.context_id = read.message.task_id, read.message.context_id
    elif method == "ListTasks":
        read.context_id = string_field(params, "contextId")
    elif "Task" in method:
        # Where both are present, `id` is a push config's. 0.3's gRPC has resource names: `tasks/{id}/…`.
        resource = _TASK_RESOURCE.match(string_field(params, "parent", "name") or "")
        read.task_id = string_field(params, "taskId", "id") or (resource[1] if resource else None)
    return read


def _recognize_route(route: Route, body: object, evidence: _Evidence) -> Recognition:
    method, prefix = route.method, route.prefix
    if method == "GetAgentCard":
        card = A2ARequest(method=method, dialect=evidence.declared or "0.3", binding="HTTP+JSON", mount_path=prefix)
        return Recognized("a2a", card)
    is_old = prefix.endswith("/v1") and evidence.declared != "1.0"
    request = A2ARequest(
        **vars(decode_params(method, body)),
        method=method,
        dialect="0.3" if is_old else "1.0",
        binding="HTTP+JSON",
        mount_path=prefix.removesuffix("/v1") if is_old else prefix,
    )
    request.task_id = route.task_id or request.task_id
    is_known = request.mount_path in evidence.known_paths or prefix in evidence.known_paths
    if not (route.distinctive or evidence.has_header or is_known):
        return Recognized("ambiguous", request)

    # A tenant looks like one more segment of the mount path, unless the body or a known path says otherwise.
    parent, slash, last = request.mount_path.rpartition("/")
    if slash and not is_old and not is_known and (request.tenant == last or parent in evidence.known_paths):
        request.tenant = request.tenant or last
        request.mount_path = parent
    return _surely(request)


def _surely(request: A2ARequest) -> Recognized:
    return Recognized("undecodable" if is_send(request.method) and not request.message else "a2a", request)


def _is_rpc_call(body: object) -> TypeGuard[JsonObject]:
    # Hand-written clients forget `jsonrpc`.
    if not is_object(body) or not isinstance(body.get("method"), str):
        return False
    return "jsonrpc" in body or is_object(body.get("params"))


def _recognize_rpc(call: JsonObject, evidence: _Evidence) -> Recognition:
    if not evidence.has_header and _is_mcp(call):
        return OTHER
    known = find_rpc_method(call["method"])
    method = known.method if known else "Unknown"
    request = A2ARequest(
        **vars(decode_params(method, call.get("params"))),
        method=method,
        wire_method=call["method"][:128],
        dialect=known.dialect if known else evidence.declared or "0.3",
        binding="JSONRPC",
        mount_path=evidence.path,
    )
    if evidence.has_header or evidence.path in evidence.known_paths or _is_surely_a2a(call):
        return _surely(request)
    is_like_a2a = known or call["method"].startswith(("tasks/", "message/", "agent/"))
    return Recognized("ambiguous", request) if is_like_a2a else OTHER


def _is_mcp(call: JsonObject) -> bool:
    """MCP shares `tasks/get` and `tasks/cancel` with A2A, but names the task `taskId` where A2A says `id`."""
    if call["method"] in ("tasks/get", "tasks/cancel"):
        return field(call.get("params"), "id") is None and field(call.get("params"), "taskId") is not None
    return _MCP_METHOD.match(call["method"]) is not None


def _is_surely_a2a(call: JsonObject) -> bool:
    """Whether the call alone shows that it is A2A. Names such as `GetTask` could be anyone's."""
    known = find_rpc_method(call["method"])
    if known is None or known.method == "ListTasks":
        return False
    if known.method == "SendMessage":
        return decode_request_message(call) is not None
    if known.method in ("GetTask", "CancelTask"):
        return known.dialect == "0.3" and string_field(call.get("params"), "id") is not None
    return True


def _recognize_push(head: RequestHead, body: object, mount_path: str) -> Recognized | None:
    """A push has no method name and no version header, so its body has to identify it."""
    has_token = head.headers.get("x-a2a-notification-token") is not None
    is_labelled = has_token or media_type(head.headers) == "application/a2a+json"
    is_wrapped = object_field(body, "task", "statusUpdate", "artifactUpdate", "message") is not None
    dialect: Dialect = "1.0" if is_wrapped else "0.3"
    request = A2ARequest(method="PushNotification", dialect=dialect, binding="HTTP+JSON", mount_path=mount_path)

    item = decode_item(body)
    if item is None:
        return Recognized("undecodable", request) if has_token else None
    # An unlabelled message is as likely to be a person's question to an entry route.
    if not is_labelled and (item.kind == "message" or not is_unmistakable_item(body)):
        return None
    request.task_id, request.context_id, _ = describe_item(item)
    return Recognized("a2a", request)


def _asks_not_to_wait(method: Method, params: object) -> bool:
    configuration = object_field(params, "configuration")
    if configuration is None:
        return False
    if field(configuration, "returnImmediately") is True or configuration.get("blocking") is False:
        return True
    # 0.3 REST leaves out a false `blocking`. Its messages are the ones with `content`.
    is_old_rest = isinstance(field(field(params, "message", "request"), "content"), list)
    return method == "SendMessage" and is_old_rest and "blocking" not in configuration
