import codecs
import time
from base64 import b64encode
from email.utils import parsedate_to_datetime
from http.client import HTTPConnection, HTTPResponse, HTTPSConnection
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote, urlsplit

from ...wire.json import attempt, field, parse_json, string_field
from .otlp import Signal

# https://opentelemetry.io/docs/specs/otlp/#retryable-response-codes
_RETRYABLE_STATUSES = (429, 502, 503, 504)
_MAX_REPLY_BYTES = 1024 * 1024

# The first connection would import it from a thread, and a fork just then leaves it broken in the child for good.
codecs.lookup("idna")


class Target(NamedTuple):
    endpoint: str
    token: str | None


class Outcome(NamedTuple):
    kind: Literal["accepted", "retry", "refused"]
    reason: str = ""
    rejected_records: int = 0
    after_s: float | None = None


class Line:
    """One thread's connection to the collector. It is `http.client`'s, which none of the SDK's hooks touch."""

    _connection: HTTPConnection | None = None
    _endpoint = ""

    def ask(self, target: Target, path: str, body: bytes | None, timeout_s: float) -> tuple[HTTPResponse, str]:
        if self._connection and self._endpoint == target.endpoint:
            try:
                return self._ask(self._connection, target, path, body, timeout_s)
            except ConnectionError:
                # The collector may have closed it while it was idle.
                pass
        self.close()
        url = urlsplit(target.endpoint)
        kind = HTTPSConnection if url.scheme == "https" else HTTPConnection
        self._endpoint, self._connection = target.endpoint, kind(url.netloc.rpartition("@")[2])
        return self._ask(self._connection, target, path, body, timeout_s)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _ask(
        self, connection: HTTPConnection, target: Target, path: str, body: bytes | None, timeout_s: float
    ) -> tuple[HTTPResponse, str]:
        url = urlsplit(target.endpoint)
        headers = {"content-type": "application/json"} if body else {}
        if target.token:
            headers["authorization"] = f"Bearer {target.token}"
        elif url.username:
            credentials = unquote(f"{url.username}:{url.password or ''}")
            headers["authorization"] = f"Basic {b64encode(credentials.encode()).decode()}"
        try:
            connection.timeout = max(0.001, timeout_s)
            if connection.sock:
                connection.sock.settimeout(connection.timeout)
            connection.request("POST" if body else "GET", quote(url.path, "/%") + path, body, headers)
            response = connection.getresponse()
            text = response.read(_MAX_REPLY_BYTES).decode(errors="replace")
        except BaseException:
            self.close()
            raise
        if not response.isclosed():
            self.close()
        return response, text


def post(line: Line, target: Target, signal: Signal, body: bytes, timeout_s: float) -> Outcome:
    """Sends one OTLP/JSON request, and never raises."""
    try:
        response, text = line.ask(target, f"/v1/{signal}", body, timeout_s)
    except Exception as error:
        reason = "no answer" if isinstance(error, TimeoutError) else getattr(error, "strerror", None)
        return Outcome("retry", reason or type(error).__name__)
    reply = parse_json(text)
    if 200 <= response.status < 300:
        rejected = field(field(reply, "partialSuccess"), "rejectedSpans", "rejectedLogRecords", "rejectedDataPoints")
        return Outcome("accepted", rejected_records=(rejected and attempt(lambda: int(rejected))) or 0)
    message = string_field(reply, "message")
    reason = f"HTTP {response.status}: {message[:200]}" if message else f"HTTP {response.status}"
    if response.status not in _RETRYABLE_STATUSES:
        return Outcome("refused", reason)
    return Outcome("retry", reason, after_s=_read_retry_after(response.getheader("retry-after", "")))


def _read_retry_after(value: str) -> float | None:
    seconds = attempt(lambda: float(value)) or attempt(lambda: parsedate_to_datetime(value).timestamp() - time.time())
    return seconds if seconds and seconds > 0 else None
