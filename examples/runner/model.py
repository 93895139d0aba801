"""A scripted model behind OpenAI's chat completions API, on loopback. It counts tokens by the length of the text."""

import json
import re
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]

CHARACTERS_PER_TOKEN = 4
LATENCY_SECONDS = 0.2


@dataclass(frozen=True)
class Say:
    text: str
    seconds: float = LATENCY_SECONDS


@dataclass(frozen=True)
class Use:
    tool: str
    arguments: Json


@dataclass(frozen=True)
class Refuse:
    status: int
    code: str
    message: str


@dataclass(frozen=True)
class Prompt:
    messages: list[Json]

    def said_by(self, *roles: str) -> str:
        return "\n".join(_text_of(message) for message in self.messages if message["role"] in roles)

    @property
    def question(self) -> str:
        """The user's latest message."""
        return next(_text_of(message) for message in reversed(self.messages) if message["role"] == "user")

    @property
    def tool_result(self) -> str | None:
        """What a tool has just returned, if one has."""
        return _text_of(self.messages[-1]) if self.messages[-1]["role"] == "tool" else None


Reply = Say | Use | Refuse
Script = Callable[[Prompt], Reply]


def relaying(use: Use) -> Script:
    """Uses a tool, and answers with its result."""
    return lambda prompt: use if prompt.tool_result is None else Say(prompt.tool_result)


class ScriptedModel(ThreadingHTTPServer):
    """Each agent has its own base URL, and so its own script."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.scripts: dict[str, Script] = {}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def url_for(self, agent: str, script: Script) -> str:
        self.scripts[agent] = script
        return f"http://127.0.0.1:{self.server_port}/{agent}/v1"


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        agent, _, path = self.path[1:].partition("/")
        script = self.server.scripts.get(agent) if path == "v1/chat/completions" else None
        reply = script(Prompt(request["messages"])) if script else Refuse(404, "unknown_url", f"No {self.path} here.")
        time.sleep(reply.seconds if isinstance(reply, Say) else LATENCY_SECONDS)
        # The agent may have been stopped meanwhile.
        with suppress(ConnectionError):
            if isinstance(reply, Refuse):
                self._send_json(reply.status, {"error": {"code": reply.code, "message": reply.message}})
            else:
                self._complete(agent, request, reply)

    def _complete(self, agent: str, request: Json, reply: Say | Use) -> None:
        message = _message_of(reply)
        read, written = _tokens_in([request["messages"], request.get("tools")]), _tokens_in(message)
        usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
        head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": request["model"]}
        ending = {"index": 0, "finish_reason": "stop" if isinstance(reply, Say) else "tool_calls"}
        print(f"model: {agent} used {read} input and {written} output tokens\n", end="", flush=True)
        if not request.get("stream"):
            choices = [{**ending, "message": message}]
            return self._send_json(200, {**head, "object": "chat.completion", "choices": choices, "usage": usage})

        self._send_head(200, "text/event-stream")
        chunks: list[Json] = [{"choices": [{"index": 0, "delta": delta}]} for delta in _deltas_of(message)]
        chunks.append({"choices": [{**ending, "delta": {}}]})
        if request.get("stream_options", {}).get("include_usage"):
            chunks.append({"choices": [], "usage": usage})
        for chunk in chunks:
            self.wfile.write(f"data: {json.dumps({**head, 'object': 'chat.completion.chunk', **chunk})}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")

    def _send_json(self, status: int, body: Json) -> None:
        self._send_head(status, "application/json")
        self.wfile.write(json.dumps(body).encode())

    def _send_head(self, status: int, content_type: str) -> None:
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _text_of(message: Json) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def _tokens_in(value: object) -> int:
    return len(json.dumps(value)) // CHARACTERS_PER_TOKEN


def _message_of(reply: Say | Use) -> Json:
    if isinstance(reply, Say):
        return {"role": "assistant", "content": reply.text}
    function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
    call = {"index": 0, "id": f"call_{uuid.uuid4().hex[:12]}", "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def _deltas_of(message: Json) -> Iterator[Json]:
    if message["content"] is None:
        yield message
    for words in re.findall(r"(?:\S+\s*){1,4}", message["content"] or ""):
        yield {"role": "assistant", "content": words}
