import signal
import time
from collections.abc import Mapping
from typing import Literal, NamedTuple

from ...wire.telemetry import Attr, EventName
from .otlp import key_values, nanos, request_body

# 130 and 143 are how shells and launchers pass on SIGINT and SIGTERM.
_GOODBYE_CODES = (0, 130, 143, -signal.SIGINT, -signal.SIGTERM)


class InstanceState(NamedTuple):
    resource: Mapping[str, str | int]
    sequence: int
    started_at: int
    served: list[str]
    hosted: list[str]
    open: list[str]
    dropped: int
    reported_until: int
    """All that happened before this time has been acknowledged or dropped."""
    abortable: bool


class Ending(NamedTuple):
    exit: Literal["goodbye", "crash"]
    detail: str
    is_guess: bool = False
    """The exit code could not be seen from inside."""


def ending_of(code: int) -> Ending:
    """A negative code is a signal, as `subprocess` has it."""
    names = {-number: number.name for number in signal.Signals}
    detail = f"exit code {code}" if code >= 0 else names.get(code, f"signal {-code}")
    return Ending("goodbye" if code in _GOODBYE_CODES else "crash", detail)


def heartbeat_request(state: InstanceState, ending: Ending | None = None) -> bytes:
    attributes = {
        Attr.sequence: state.sequence,
        Attr.started_at: state.started_at,
        Attr.served: state.served,
        Attr.hosted: state.hosted,
        Attr.open: state.open,
        Attr.dropped: state.dropped,
        Attr.reported_until: state.reported_until,
        Attr.abortable: state.abortable or None,
        Attr.exit: ending and ending.exit,
        Attr.exit_detail: ending and ending.detail,
    }
    when = nanos(time.time() * 1000)
    record = f'{{"timeUnixNano":{when},"eventName":"{EventName.heartbeat}","attributes":{key_values(attributes)}}}'
    return request_body("logs", state.resource, record)
