"""Failures below the task, from a reply's body or from what a client or handler raised."""

import errno
import re
from collections.abc import Iterator
from itertools import islice

from .json import attempt, field, is_number, is_object, list_field, number_text, parse_json, string_field, unwrap
from .model import CallError, Layer

_REASONS = {
    -32001: "TASK_NOT_FOUND",
    -32002: "TASK_NOT_CANCELABLE",
    -32003: "PUSH_NOTIFICATION_NOT_SUPPORTED",
    -32004: "UNSUPPORTED_OPERATION",
    -32005: "CONTENT_TYPE_NOT_SUPPORTED",
    -32006: "INVALID_AGENT_RESPONSE",
    -32007: "EXTENDED_AGENT_CARD_NOT_CONFIGURED",
    -32008: "EXTENSION_SUPPORT_REQUIRED",
    -32009: "VERSION_NOT_SUPPORTED",
}
_CODES = {reason: code for code, reason in _REASONS.items()}

# The exceptions of a2a-sdk 1.x have nothing but their names.
_CLASS_CODES = {
    **{reason.title().replace("_", "") + "Error": code for reason, code in _CODES.items()},
    "InvalidRequestError": -32600,
    "MethodNotFoundError": -32601,
    "InvalidParamsError": -32602,
    "InternalError": -32603,
    "JSONParseError": -32700,
}

# A body with none of these is no error.
_ERROR_KEYS = frozenset(("error", "code", "data", "details"))

_GRPC_CONNECTION_STATUSES = ("CANCELLED", "DEADLINE_EXCEEDED", "UNAVAILABLE")

# Base classes, by name, so that no HTTP library has to be imported.
_CONNECTION_CLASSES = {
    *("ConnectionError", "TimeoutError", "CancelledError", "gaierror", "SSLError"),
    "TransportError",  # httpx
    *("ClientConnectionError", "ClientPayloadError"),  # aiohttp
    *("Timeout", "ChunkedEncodingError"),  # requests
    "HTTPClientError",  # botocore
}
_CONNECTION_CODE = re.compile("E(CONN[A-Z]+|TIMEDOUT|PIPE|HOST[A-Z]+|NET[A-Z]+|ADDRNOTAVAIL|PROTO)")
_MAX_CHAIN = 12

_TYPE = re.compile(r"[\w.-]{1,64}", re.ASCII)
_CODE_IN_TEXT = re.compile(r"JSON-RPC Error (?:code=)?(-\d{1,9})")
_STATUS_IN_TEXT = re.compile(r"HTTP Error ([3-5]\d\d):")


def is_a2a_reason(error_type: str) -> bool:
    """Whether the error's type is one that only A2A defines."""
    return error_type in _CODES


def find_error_info_reason(error: object) -> str | None:
    """The reason in a `google.rpc.ErrorInfo` from A2A's own domain."""
    details = [*list_field(error, "data"), *list_field(error, "details"), field(error, "data")]
    info = next((detail for detail in details if string_field(detail, "domain") == "a2a-protocol.org"), None)
    return _as_type(field(info, "reason"))


def decode_error_body(body: object) -> CallError | None:
    """A JSON-RPC error, or a REST error of either version. None for any other body."""
    if is_object(body) and _ERROR_KEYS.isdisjoint(body):
        return None
    error = unwrap(body, "error")
    reason = find_error_info_reason(error)
    code = field(error, "code")
    message = string_field(error, "message") or ""
    in_envelope = error is not body and field(body, "jsonrpc") is not None
    # Outside an envelope, a positive code is only the HTTP status again.
    if is_number(code) and (in_envelope or code < 0):
        return _rpc_error(code, message, reason)
    if reason:
        return CallError("rpc", reason, message, _CODES.get(reason))
    return CallError("rpc", _as_type(code) or "Error", message) if in_envelope else None


def decode_thrown(thrown: BaseException, fallback: Layer = "rpc") -> CallError:
    """What an HTTP client, either official SDK or gRPC raised.

    `fallback` is the layer of an error that shows none: `connection` for what a transport raised, `rpc` for what a
    client or handler raised.
    """
    return attempt(lambda: _read_thrown(thrown, fallback)) or CallError(fallback, "Error", "")


def _read_thrown(thrown: BaseException, fallback: Layer) -> CallError:
    chain = list(islice(_causes(thrown), _MAX_CHAIN))
    # The status comes last: a2a-sdk 0.3 reports a failed connection as a 503.
    for read in (_read_rpc, _read_grpc, _read_connection, _read_message_text, _read_status):
        for link in chain:
            if error := read(link):
                return error
    error_type = _as_type(getattr(thrown, "code", None)) or _as_type(type(thrown).__name__) or "Error"
    return CallError(fallback, error_type, str(thrown))


def _causes(error: BaseException | None, *, implicit: bool = False) -> Iterator[BaseException]:
    """An exception and what it was raised from. A failed dual-stack connect is a group, whose first member tells."""
    while isinstance(error, BaseException):
        yield error
        members = getattr(error, "exceptions", None)
        first = members[0] if isinstance(members, tuple) and members else None
        error = first or error.__cause__ or (error.__context__ if implicit else None)


def _class_names(error: BaseException) -> list[str]:
    return [base.__name__ for base in type(error).__mro__]


def _read_rpc(error: BaseException) -> CallError | None:
    # 0.3 keeps the protocol's error in an attribute, on both sides of a call.
    inner = getattr(error, "error", None)
    code = getattr(inner, "code", None)
    if is_number(code) and code < 0:
        return _rpc_error(code, str(getattr(inner, "message", None) or ""))
    names = _class_names(error)
    code = next((_CLASS_CODES[name] for name in names if name in _CLASS_CODES), None)
    return _rpc_error(code, str(error)) if code and "A2AError" in names else None


def _read_grpc(error: BaseException) -> CallError | None:
    code, details = getattr(error, "code", None), getattr(error, "details", None)
    if "RpcError" not in _class_names(error) or not callable(code) or not callable(details):
        return None
    status = code().name
    return CallError("connection" if status in _GRPC_CONNECTION_STATUSES else "rpc", status, details() or "")


def _read_connection(error: BaseException) -> CallError | None:
    if _CONNECTION_CLASSES.isdisjoint(_class_names(error)) and not _system_code(error):
        return None
    name = type(error).__name__
    # HTTP libraries raise one class for many faults, and hide the system's own error beneath it.
    if "Timeout" not in name and name != "CancelledError":
        for link in islice(_causes(error, implicit=True), _MAX_CHAIN):
            if code := _system_code(link):
                return CallError("connection", code, str(link))
    return CallError("connection", _as_type(name) or "Error", str(error))


def _system_code(error: BaseException) -> str | None:
    """The code as Node spells it, so that one fault has one type in a mixed fleet."""
    names = _class_names(error)
    if "gaierror" in names:
        return "EAI_AGAIN" if "temporary" in str(error).lower() else "ENOTFOUND"
    if "SSLError" in names:
        reason = _as_type(getattr(error, "reason", None))
        return f"ERR_SSL_{reason}"[:64] if reason else None
    code = errno.errorcode.get(error.errno or 0, "").removeprefix("WSA") if isinstance(error, OSError) else ""
    return code if _CONNECTION_CODE.fullmatch(code) else None


def _read_message_text(error: BaseException) -> CallError | None:
    """The official clients report some failures only in their message's text."""
    message = str(error)
    _, _, quoted = message.partition("error event received: ")
    if quoted and (from_body := decode_error_body(parse_json(quoted))):
        return from_body
    code = _CODE_IN_TEXT.match(message)
    return _rpc_error(int(code[1]), message) if code else None


def _read_status(error: BaseException) -> CallError | None:
    message = str(error)
    holders = (error, getattr(error, "response", None))
    statuses = (getattr(holder, name, None) for holder in holders for name in ("status_code", "status"))
    status = next((status for status in statuses if isinstance(status, int) and 300 <= status < 600), None)
    if status is None and (match := _STATUS_IN_TEXT.match(message)):
        status = int(match[1])
    return None if status is None else CallError("http", str(status), message)


def _rpc_error(number: float, message: str, reason: str | None = None) -> CallError:
    # A code is recorded as an integer attribute, which has 64 bits.
    code = int(number) if abs(number) < 2**63 else None
    return CallError("rpc", _REASONS.get(code or 0) or reason or number_text(number)[:64], message, code)


def _as_type(value: object) -> str | None:
    """A type becomes a metric's label, so free text must not pass for one."""
    return value if isinstance(value, str) and _TYPE.fullmatch(value) else None
