"""The person who uses an example. They run no a2ascope, and need no A2A library."""

import json
import uuid
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

_opener = build_opener(ProxyHandler({}))


def get(url: str) -> bytes:
    with _opener.open(url, timeout=10) as response:
        body: bytes = response.read()
        return body


def post(url: str, body: dict[str, Any]) -> None:
    """Prints the request and its answer."""
    print(f"user: POST {url} {json.dumps(body)}", flush=True)
    print(f"answer: {_exchange(url, body, {})}", flush=True)


def send_message(url: str, text: str, version: str = "1.0") -> None:
    """A blocking A2A send. Prints the question, and the last text of the task that answers it."""
    print(f"user: {text}", flush=True)
    method, role = ("SendMessage", "ROLE_USER") if version == "1.0" else ("message/send", "user")
    part = {"text": text} if version == "1.0" else {"kind": "text", "text": text}
    message = {"messageId": str(uuid.uuid4()), "role": role, "parts": [part]}
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": {"message": message}}
    reply = _exchange(f"{url}/", request, {"a2a-version": version})
    print(f"answer: {_last_text(reply) or reply}", flush=True)


def _last_text(reply: str) -> str | None:
    try:
        result = json.loads(reply)["result"]
        return str(result.get("task", result)["artifacts"][-1]["parts"][-1]["text"])
    except (ValueError, LookupError):
        return None


def _exchange(url: str, body: dict[str, Any], headers: dict[str, str]) -> str:
    request = Request(url, json.dumps(body).encode(), {"content-type": "application/json", **headers})
    try:
        with _opener.open(request) as response:
            return str(response.read().decode())
    except HTTPError as error:
        return f"HTTP {error.code} {error.read().decode()}"
