import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Event
from uuid import uuid4

from ..wire.telemetry import Attr
from .aborts import carry_out, expects_commands
from .agents import name_of, own_card
from .delivery.commands import fetch_commands
from .delivery.courier import Courier, Standing, start_thread
from .delivery.heartbeat import Ending
from .delivery.otlp import Signal
from .delivery.outbox import MAX_REQUEST_BYTES, Batch
from .delivery.post import Line, Target
from .encoder import encode_metric, encode_progress, encode_span
from .guard import guard
from .hosting import hosted_names
from .loops import Loops
from .metrics import Metrics
from .recording import Recording, now
from .resource import describe_process
from .settings import settings

_BEAT_S = 0.5
_METRICS_EVERY_S = 10
_COMMANDS_EVERY_S = 1
# The promise is 2 s, and a busy machine needs some slack.
_EXIT_BUDGET_S = 1.7
_SPANS_PER_BATCH = 512
# The beat holds the interpreter's lock for only so many spans, or a request would wait 5 ms for it.
_SPANS_PER_TURN = 16
_MAX_OPEN = 10_000
_MAX_FINISHED = 16 * _SPANS_PER_BATCH
_MAX_SERVED = 1000


class Instance:
    """This process as the collector knows it, once it is up or makes a call: its open spans, its beat and its totals.

    The agent's threads only add to its queues. All else happens on the beat's own thread.
    """

    def __init__(self, endpoint: str) -> None:
        self._instance_id = str(uuid4())
        self._process = describe_process(self._instance_id)
        self._endpoint = endpoint
        self._since = self._until = now()
        self._metrics = Metrics()
        self._metrics_due_at = 0.0
        self._loops = Loops()
        self._open: dict[Recording, None] = {}
        self._finished: deque[Recording] = deque()
        # Each name, with whether a call has ended under it. An open one may yet be renamed by its agent's card.
        self._served: dict[str, bool] = {}
        self._dropped = 0
        self._undecoded: Counter[str] = Counter()
        self._undecoded_told: Counter[str] = Counter()
        self._held_signals: list[int] = []
        self._is_polling = False
        self._last: tuple[Ending, float] | None = None
        # Unlike an Event, this may be used from a signal handler or a finalizer.
        self._news: SimpleQueue[None] = SimpleQueue()
        self._closed = Event()
        self._courier = Courier(self._standing())

    def start(self) -> None:
        self._courier.start()
        start_thread("beat", self._keep_beating)

    def add(self, recording: Recording) -> None:
        # A span that finds no room here is still sent when it ends.
        if len(self._open) < _MAX_OPEN:
            self._open[recording] = None
        else:
            self._dropped += 1
        if recording.role == "call":
            self._loops.note_running(recording)

    def finish(self, recording: Recording) -> None:
        self._loops.note_end(recording)
        # The end of a span that was reported as open always finds room: there are only so many of those.
        if len(self._finished) < _MAX_FINISHED or recording.sequence > 0:
            self._finished.append(recording)
        else:
            self._dropped += 1
        self._open.pop(recording, None)
        # A full batch leaves without waiting for the beat, which bounds memory.
        if len(self._finished) == _SPANS_PER_BATCH:
            self._news.put(None)

    def count_dropped(self) -> None:
        self._dropped += 1

    def count_undecoded(self, side: str) -> None:
        self._undecoded[side] += 1

    def hold(self, signals: list[int]) -> None:
        """`signals` would kill the process at once, if the SDK did not catch them to send what is left."""
        if signals != self._held_signals:
            self._held_signals = signals
            self.announce()

    def announce(self) -> None:
        """Tells delivery how things stand, without waiting for the beat."""
        self._loops.note_running()
        self._news.put(None)

    def settle(self, exiting: bool) -> None:
        """Lets open spans that are in fact over end themselves."""
        for recording in self._open.copy():
            if on_beat := recording.on_beat:
                guard(on_beat, exiting)

    def close(self, ending: Ending) -> None:
        """Blocks until the last heartbeat is out, or the time for it is over."""
        is_first = self._last is None
        _, deadline = self._last = self._last or (ending, time.monotonic() + _EXIT_BUDGET_S)
        self._news.put(None)
        self._closed.wait(deadline - time.monotonic())
        if is_first:
            self._courier.tell_loss()

    def _keep_beating(self) -> None:
        due_at = time.monotonic() + _BEAT_S
        while not self._last:
            with suppress(Empty):
                self._news.get(timeout=max(0, due_at - time.monotonic()))
            if self._last:
                break
            if time.monotonic() < due_at:
                guard(self._hand_over_full_batch)
                continue
            due_at = time.monotonic() + _BEAT_S
            self.settle(False)
            guard(self._beat)
        guard(self._beat)
        guard(self._courier.close, *self._last)
        self._closed.set()

    def _hand_over_full_batch(self) -> None:
        batches = self._finished_batches() if len(self._finished) >= _SPANS_PER_BATCH else []
        self._courier.send(self._standing(), batches)

    def _beat(self) -> None:
        self._until = max(self._until, now() if self._last else self._loops.seen_until(now()))
        # In this order, so that a wait that is over never looks open beside the one that followed it.
        open_spans = list(self._open.copy())
        batches = self._finished_batches()
        open_spans = [span for span in open_spans if not span.reported]
        batches += _batches("logs", self._news_of(open_spans))
        if self._last or time.monotonic() >= self._metrics_due_at:
            batches += self._metrics_batches(open_spans)
        self._courier.send(self._standing(), batches, self._until)
        if settings().break_deadlocks and not self._is_polling and not self._last:
            self._is_polling = True
            start_thread("commands", self._relay_commands)

    def _finished_batches(self) -> list[Batch]:
        return _batches("traces", self._ends())

    def _ends(self) -> Iterator[tuple[str | None, str | None]]:
        for number in range(1, len(self._finished) + 1):
            span = self._finished.popleft()
            if not span.reported:
                yield guard(self._encode_end, span), span.ids.span_id if span.sequence > 0 else None
                span.release()
            if number % _SPANS_PER_TURN == 0 and not self._last and len(self._finished) < _SPANS_PER_BATCH:
                time.sleep(0)

    def _encode_end(self, span: Recording) -> str:
        self._identify(span, has_ended=True)
        if span.role == "call":
            self._metrics.count_call(span)
        return encode_span(span)

    def _news_of(self, open_spans: list[Recording]) -> Iterator[tuple[str | None, str | None]]:
        for span in open_spans:
            self._identify(span, has_ended=False)
            changes, chunks = span.take_changes(), span.take_chunks()
            if changes or chunks:
                is_first = span.sequence == 0
                yield guard(encode_progress, span, changes, chunks, now()), span.ids.span_id if is_first else None
                span.sequence += 1

    def _metrics_batches(self, open_spans: list[Recording]) -> list[Batch]:
        self._metrics_due_at = time.monotonic() + _METRICS_EVERY_S
        undecoded = Counter(dict(self._undecoded))
        for side, more in (undecoded - self._undecoded_told).items():
            self._metrics.count_undecoded(side, more)
        self._undecoded_told = undecoded
        instruments = self._metrics.collect([span for span in open_spans if span.role == "call"])
        records = [encode_metric(instrument, self._since, now()) for instrument in instruments]
        return [Batch("metrics", ",".join(records), 0)] if records else []

    def _identify(self, span: Recording, *, has_ended: bool) -> None:
        attributes = span.attributes
        earlier = str(attributes.get(Attr.agent, ""))
        name, source = name_of(span.agent, str(self._process[Attr.service_name]))
        attributes[Attr.agent], attributes[Attr.agent_source] = name, source
        if span.role != "call" or span.side != "server":
            return
        if Attr.card_name not in attributes and (card := own_card(span.agent)):
            span.describe_callee(card)
        if earlier != name and self._served.get(earlier) is False:
            del self._served[earlier]
        # A script that receives a push is no agent that anybody depends on.
        if span.name != "PushNotification" and len(self._served) < _MAX_SERVED:
            self._served[name] = has_ended or self._served.get(name, False)

    def _target(self) -> Target:
        self._endpoint = settings().endpoint or self._endpoint
        return Target(self._endpoint, settings().token)

    def _standing(self) -> Standing:
        name = settings().name
        return Standing(
            target=self._target(),
            resource=self._process | {Attr.service_name: name} if name else self._process,
            served=list(self._served),
            hosted=hosted_names(),
            dropped=self._dropped,
            abortable=settings().break_deadlocks,
            held_signals=self._held_signals,
        )

    def _relay_commands(self) -> None:
        """Beside the deliveries, which a backlog may hold up."""
        line = Line()
        while not self._closed.wait(_COMMANDS_EVERY_S):
            is_expected = expects_commands(list(self._open.copy()))
            commands = fetch_commands(line, self._target(), self._instance_id) if is_expected else []
            guard(carry_out, commands, list(self._open.copy()))
        line.close()


def _batches(signal: Signal, encoded: Iterator[tuple[str | None, str | None]]) -> list[Batch]:
    """Takes records, each with the id of the span that it opens or ends."""
    batches: list[Batch] = []
    while True:
        records: list[str] = []
        span_ids: list[str] = []
        size = 0
        for record, span_id in encoded:
            if record:
                records.append(record)
                size += len(record)
            if span_id:
                span_ids.append(span_id)
            if size >= MAX_REQUEST_BYTES or len(records) == _SPANS_PER_BATCH:
                break
        if not records:
            return batches
        batches.append(Batch(signal, ",".join(records), len(records), span_ids))
