"""An ordinary HTTP service, which also plays a bare A2A agent at /a2a."""

import gzip
import json
import threading
from collections import defaultdict

from .sink import Handler, Server

REPLY = {"kind": "message", "messageId": "m-reply", "role": "agent", "parts": [{"kind": "text", "text": "pong"}]}


def rpc(result):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "result": result}).encode()


def status_event(state):
    event = {"kind": "status-update", "taskId": "t", "contextId": "c", "status": {"state": state}}
    return b"data: " + rpc(event) + b"\n\n"


class ServiceHandler(Handler):
    def do_POST(self):
        """A path is /ACTION/NAME. The request is kept under that name, and an action that waits does so for it."""
        service = self.server
        _, action, name, *_ = self.path.partition("?")[0].split("/")
        service.seen[name].append((self.headers, self.body()))
        gate = service.gates[name]
        if action == "hold":
            gate.wait()
        if action == "stream":
            self.stream([status_event("working"), gate.wait, status_event("completed")])
        elif action == "cut":
            self.stream([status_event("working")], is_whole=False)
        elif action == "flood":
            self.flood(name)
        elif action == "gzip":
            self.answer(200, gzip.compress(rpc(REPLY)), {"content-encoding": "gzip"})
        elif action == "moved":
            self.answer(307, b"", {"location": f"/a2a/{name}"})
        else:
            self.answer(int(action) if action.isdigit() else 200, rpc(REPLY), {"set-cookie": "id=cookie-secret"})

    do_GET = do_POST

    def stream(self, pieces, is_whole=True):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for piece in pieces:
            if callable(piece):
                piece()
            else:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n" if is_whole else b"")
        self.close_connection = not is_whole

    def flood(self, name):
        """Sends 256 MiB, and tells whether its reader held it up."""
        self.connection.settimeout(0.5)
        try:
            self.stream([status_event("working"), *[b":" + b"x" * 2**20 + b"\n\n"] * 256])
            self.server.outcomes[name] = "swallowed"
        except TimeoutError:
            self.server.outcomes[name] = "held up"
        self.server.gates[name].set()


class Service(Server):
    def __init__(self):
        self.seen, self.gates, self.outcomes = defaultdict(list), defaultdict(threading.Event), {}
        super().__init__(ServiceHandler)

    def __exit__(self, *_):
        for gate in list(self.gates.values()):
            gate.set()
        super().__exit__()
