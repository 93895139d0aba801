import re

from ..wire.errors import decode_thrown
from ..wire.http import RequestHead
from ..wire.telemetry import Attr
from .agents import Host
from .hand_off_mark import marked_headers
from .host import host_suppresses_tracing
from .recording import Recording
from .reporter import finish, track
from .scope import Scope, place_child
from .trace_context import trace_headers

_OTLP_PATH = re.compile(r"/v1/(traces|metrics|logs)\Z")


def is_work(scope: Scope, head: RequestHead) -> bool:
    """A root's other requests are the application's own business. So are the exports of the host's telemetry."""
    is_serving = scope.owner is not None and scope.owner().role != "root"
    # An MCP client keeps this open to listen for as long as it lives, which would hide any deadlock meanwhile.
    is_listening = head.method == "GET" and "mcp-session-id" in head.headers and "last-event-id" not in head.headers
    return is_serving and not is_listening and not host_suppresses_tracing() and not _OTLP_PATH.search(head.url)


class Work:
    """An ordinary request made while serving a call. Only its target and outcome are recorded."""

    def __init__(self, scope: Scope, head: RequestHead, host: Host) -> None:
        placement = place_child(scope)
        self.recording = Recording("work", "client", f"{head.method} {host.origin}", placement)
        self.recording.describe_target(host)
        self.recording.attributes[Attr.http_method] = head.method
        mark = placement.around and placement.around.hand_off_mark
        self.may_be_hand_off = bool(mark)
        # These keep a service that goes on to call agents in this trace.
        if mark:
            self.headers = marked_headers(placement.context, mark)
        else:
            self.headers = {} if "traceparent" in head.headers else trace_headers(placement.context)
        track(self.recording)

    def responded(self, status: int) -> None:
        self.recording.set({Attr.http_status: status, Attr.error_type: str(status) if status >= 400 else None})

    def end(self, thrown: BaseException | None = None) -> None:
        if self.recording.ended:
            return
        if thrown:
            self.recording.attributes.setdefault(Attr.error_type, decode_thrown(thrown, "connection").type)
        finish(self.recording)
