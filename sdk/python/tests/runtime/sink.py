"""A stand-in for the collector that keeps what it is sent, and can be slow, refusing or out of order."""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def eventually(read, what="the condition", patience_s=40):
    deadline = time.monotonic() + patience_s
    while not (value := read()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def plain(value):
    kind, inner = next(iter(value.items()), (None, None))
    if kind == "arrayValue":
        return [plain(each) for each in inner["values"]]
    return attributes_of(inner["values"]) if kind == "kvlistValue" else inner


def attributes_of(pairs):
    return {pair["key"]: plain(pair["value"]) for pair in pairs}


@dataclass
class Record:
    """A span, a progress record, a heartbeat or a metric. `record[key]` is an attribute, or None."""

    raw: dict
    resource: dict
    attributes: dict = field(init=False)

    def __post_init__(self):
        self.attributes = attributes_of(self.raw.get("attributes", []))
        self.trace, self.id, self.name = (self.raw.get(key) for key in ("traceId", "spanId", "name"))
        self.parent = self.raw.get("parentSpanId") or self["a2ascope.span.parent_id"]
        side = {1: "internal", 2: "server", 3: "client"}.get(self.raw.get("kind"), self["a2ascope.span.kind"])
        self.role = side if self["a2ascope.kind"] == "call" else self["a2ascope.kind"]
        self.agent = self["a2ascope.agent.name"]
        self.pid = self.resource["process.pid"]

    def __getitem__(self, key):
        return self.attributes.get(key)

    def events(self, name):
        return [attributes_of(event["attributes"]) for event in self.raw["events"] if event["name"] == name]


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, handler, port=0):
        super().__init__(("127.0.0.1", port), handler)
        self.port = self.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.closed = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, *_):
        """Clients hang up on purpose."""

    def __exit__(self, *_):
        self.closed.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def body(self):
        return self.rfile.read(int(self.headers.get("content-length", 0)))

    def answer(self, status, body, headers=()):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"content-type": "application/json", **dict(headers), "content-length": len(data)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)


class SinkHandler(Handler):
    def do_GET(self):
        self.answer(200, {"items": self.server.commands})

    def do_POST(self):
        sink, body = self.server, self.body()
        status = sink.status
        sink.requests.append(self.headers)
        if status is None:
            sink.closed.wait()
        elif status == 200:
            sink.take(body)
        else:
            sink.refused.append(body[:4096])
        self.answer(status or 503, {})


class Sink(Server):
    status = 200
    """None never answers."""

    def __init__(self, port=0):
        self.spans, self.progress, self.heartbeats, self.metrics = [], [], [], []
        self.requests, self.bodies, self.refused, self.commands = [], [], [], []
        super().__init__(SinkHandler, port)

    def take(self, body):
        self.bodies.append(body)
        ((kind, (group,)),) = json.loads(body).items()
        resource = attributes_of(group["resource"]["attributes"])
        (scope,) = group[kind.replace("resource", "scope")]
        for raw in scope.get("spans") or scope.get("logRecords") or scope["metrics"]:
            logs = self.heartbeats if raw.get("eventName") == "a2ascope.heartbeat" else self.progress
            {"resourceSpans": self.spans, "resourceLogs": logs}.get(kind, self.metrics).append(Record(raw, resource))

    def find(self, trace=None, role=None, agent=None, *, among=None):
        wanted = {"trace": trace, "role": role, "agent": agent}
        records = self.spans if among is None else among
        return [r for r in records if all(value in (None, getattr(r, key)) for key, value in wanted.items())]

    def span(self, trace, role, agent=None):
        """The first such span, once it has ended."""
        return self.several(1, trace, role, agent)[0]

    def several(self, count, trace, role, agent=None):
        eventually(lambda: len(self.find(trace, role, agent)) >= count, f"{count} {role} span(s)")
        return sorted(self.find(trace, role, agent), key=lambda span: int(span.raw["startTimeUnixNano"]))

    def open_span(self, trace, role, agent=None):
        """The first progress record of such a span."""
        return eventually(lambda: self.find(trace, role, agent, among=self.progress), f"an open {role} span")[0]

    def heartbeat(self, holds):
        return eventually(lambda: [beat for beat in self.heartbeats if holds(beat)], "such a heartbeat")[0]

    def chunks(self, span):
        early = [chunk["body"] for r in self.progress if r.id == span.id for chunk in plain(r.raw["body"])]
        return [json.loads(body) for body in early + [e["a2ascope.chunk.body"] for e in span.events("a2ascope.chunk")]]

    def abort(self, span, message="a and b wait for each other"):
        self.commands.append({"id": span.id, "kind": "abort", "spanId": span.id, "message": message})
