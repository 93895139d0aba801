import os
import time
from collections.abc import Callable, Mapping
from contextvars import Context
from functools import partial
from threading import Condition, Thread
from typing import NamedTuple
from urllib.parse import urlsplit

from ..guard import guard, warn_once
from .heartbeat import Ending, InstanceState, heartbeat_request
from .otlp import Signal, request_body
from .outbox import Batch, Outbox
from .post import Line, Outcome, Target, post
from .state_file import RUN_DIR_VARIABLE, StateFile, is_child_of_runner

_HEARTBEAT_S = 2
_EARLY_HEARTBEAT_S = 1
_REQUEST_TIMEOUT_S = 10
_FIRST_RETRY_S = 0.25
_MAX_RETRY_AFTER_S = 5
_MAX_OUTBOX_BYTES = 32 * 1024 * 1024
_LANES_AT_EXIT = 4
_LAST_HEARTBEAT_SHARE = 0.2
_NEVER = float("-inf")

_loaded_in, _loaded_at = os.getpid(), time.time()


class Standing(NamedTuple):
    """What the beat knows about the instance. `dropped` counts what it dropped itself."""

    target: Target
    resource: Mapping[str, str | int]
    served: list[str]
    hosted: list[str]
    dropped: int
    abortable: bool
    held_signals: list[int]


def start_thread(job: str, run: Callable[[], object]) -> None:
    """In an empty context, so that it does not keep the first request's alive."""
    Context().run(lambda: Thread(target=run, name=f"a2ascope-{job}", daemon=True).start())


class Courier:
    """Talks to the collector from a thread of its own, whatever the agent is doing.

    Requests go out one at a time. Otherwise a heartbeat could be overtaken by the first record of a span that it does
    not list, and the collector would take that span for lost.
    """

    def __init__(self, standing: Standing) -> None:
        self._standing = standing
        self._started_at = int((_loaded_at if os.getpid() == _loaded_in else time.time()) * 1000)
        self._run_dir = os.environ.get(RUN_DIR_VARIABLE)
        self._outbox = Outbox(_MAX_OUTBOX_BYTES)
        self._outbox.mark(self._started_at)
        # It guards all of this object's state, and none of the agent's threads ever takes it.
        self._changed = Condition()
        self._in_flight: list[Batch] = []
        self._sequence = 0
        self._heartbeat_at = _NEVER
        self._closing = False
        self._records_taken = self._goodbye_taken = False

    def start(self) -> None:
        start_thread("delivery", self._deliver)

    def send(self, standing: Standing, batches: list[Batch], until: float | None = None) -> None:
        """With these batches, all that happened before `until` has been handed over."""
        with self._changed:
            is_news = standing != self._standing
            # At once, and ahead of the records: an agent may be killed in its first call.
            if (standing.hosted, standing.served) != (self._standing.hosted, self._standing.served):
                self._heartbeat_at = _NEVER
            self._standing = standing
            for batch in batches:
                self._outbox.add(batch)
            if until is not None:
                self._outbox.mark(until)
            if is_news:
                self._leave_state()
            self._changed.notify_all()

    def close(self, ending: Ending, deadline: float) -> None:
        """One try for all that is left, side by side: the only heartbeat still to come waits for them."""
        outbox = self._outbox
        # A share and not a fixed time, so that a late start still puts the records first.
        records_deadline = deadline - (deadline - time.monotonic()) * _LAST_HEARTBEAT_SHARE
        with self._changed:
            self._closing = True
            self._changed.notify_all()
            dropped_before = outbox.dropped
            rest = [batch for batch in outbox.waiting if batch not in self._in_flight]
        lane = partial(self._send_rest, rest, records_deadline)
        for _ in range(min(len(rest), _LANES_AT_EXIT) - 1):
            try:
                start_thread("exit", lane)
            except RuntimeError:
                # Some versions of Python start no thread while they exit.
                break
        lane()
        with self._changed:
            self._changed.wait_for(lambda: not self._in_flight, records_deadline - time.monotonic())
            for batch in outbox.waiting.copy():
                outbox.settle(batch, batch.records)
            self._records_taken = outbox.dropped == dropped_before
        self._say_goodbye(ending, deadline - time.monotonic())

    def tell_loss(self) -> None:
        if self._records_taken and self._goodbye_taken:
            return
        if self._records_taken:
            loss = "its last heartbeat, so the end may look like a crash"
        else:
            loss = "all of its telemetry, so its last calls may be missing"
        warn_once("loss", f"this process stopped recording before the collector had taken {loss}.")

    def _say_goodbye(self, ending: Ending, timeout_s: float) -> None:
        last = self._state_file()
        # The parent is about to see the exit code that is only guessed here.
        for_parent = last._replace(held_signals=[], time_left_s=timeout_s)
        if self._run_dir and ending.is_guess and is_child_of_runner() and for_parent.write(self._run_dir):
            self._goodbye_taken = True
            return
        if self._run_dir:
            last.remove(self._run_dir)
        line = Line()
        outcome = self._post(line, "logs", heartbeat_request(last.state, ending), timeout_s)
        self._goodbye_taken = outcome.kind == "accepted"
        line.close()

    def _send_rest(self, rest: list[Batch], deadline: float) -> None:
        line = Line()
        while time.monotonic() < deadline:
            with self._changed:
                batches = [rest.pop(0)] if rest else []
                self._in_flight += batches
            if not batches:
                break
            self._send_batches(line, batches, deadline - time.monotonic())
        line.close()

    def _deliver(self) -> None:
        line = Line()
        delivered_at, retry_s, is_batches_turn = _NEVER, _FIRST_RETRY_S, False
        while (batches := self._await_turn(delivered_at, is_batches_turn)) is not None:
            is_batches_turn = not batches
            sent = guard(self._send_batches, line, batches) if batches else guard(self._send_heartbeat, line)
            outcome = sent or Outcome("retry")
            if outcome.kind == "accepted" and batches and batches[0].signal != "metrics":
                delivered_at = time.monotonic()
            if outcome.kind == "retry":
                with self._changed:
                    self._changed.wait_for(lambda: self._closing, min(outcome.after_s or retry_s, _MAX_RETRY_AFTER_S))
            retry_s = min(retry_s * 2, _HEARTBEAT_S) if outcome.kind == "retry" else _FIRST_RETRY_S
        line.close()

    def _await_turn(self, delivered_at: float, is_batches_turn: bool) -> list[Batch] | None:
        """The batches to send next, none for a heartbeat, or None when the instance is closing."""
        with self._changed:
            while not self._closing:
                # The collector holds its verdicts until a heartbeat says that nothing more is on its way.
                is_awaited = self._heartbeat_at < delivered_at + _HEARTBEAT_S and not self._outbox.waiting
                left_s = self._heartbeat_at + (_EARLY_HEARTBEAT_S if is_awaited else _HEARTBEAT_S) - time.monotonic()
                # A slow collector makes every heartbeat overdue, so batches and heartbeats take turns.
                may_wait = left_s > 0 or (is_batches_turn and self._heartbeat_at != _NEVER)
                batches = self._outbox.gather() if may_wait else []
                if batches or left_s <= 0:
                    self._in_flight += batches
                    return batches
                self._changed.wait(left_s)
        return None

    def _send_heartbeat(self, line: Line) -> Outcome:
        with self._changed:
            self._heartbeat_at = time.monotonic()
            state = self._state_file().state
            self._sequence += 1
            self._leave_state()
        return self._post(line, "logs", heartbeat_request(state), _REQUEST_TIMEOUT_S)

    def _send_batches(self, line: Line, batches: list[Batch], timeout_s: float = _REQUEST_TIMEOUT_S) -> Outcome:
        """In one request."""
        signal = batches[0].signal
        body = request_body(signal, self._standing.resource, ",".join(batch.text for batch in batches))
        outcome = self._post(line, signal, body, timeout_s)
        with self._changed:
            for batch in batches:
                self._in_flight.remove(batch)
                rejected = outcome.rejected_records if batch is batches[0] else 0
                if outcome.kind != "retry":
                    self._outbox.settle(batch, batch.records if outcome.kind == "refused" else rejected)
            self._changed.notify_all()
        return outcome

    def _post(self, line: Line, signal: Signal, body: bytes, timeout_s: float) -> Outcome:
        target = self._standing.target
        outcome = post(line, target, signal, body, timeout_s)
        if outcome.kind != "accepted":
            url = urlsplit(target.endpoint)
            collector = f"the collector at {url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
            verb = "refused" if outcome.kind == "refused" else "is not taking"
            is_kept = outcome.kind == "retry" and not self._closing
            then = " It is kept and sent again while this process runs." if is_kept else ""
            warn_once("collector", f"{collector} {verb} telemetry ({outcome.reason}).{then}")
        return outcome

    def _leave_state(self) -> None:
        if self._run_dir and not self._closing:
            self._state_file().write(self._run_dir)

    def _state_file(self) -> StateFile:
        with self._changed:
            standing, outbox = self._standing, self._outbox
            state = InstanceState(
                resource=standing.resource,
                sequence=self._sequence,
                started_at=self._started_at,
                served=standing.served,
                hosted=standing.hosted,
                open=list(outbox.open),
                dropped=standing.dropped + outbox.dropped,
                reported_until=int(outbox.reported_until),
                abortable=standing.abortable,
            )
        return StateFile(state, *standing.target, standing.held_signals)
