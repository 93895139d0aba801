from collections.abc import Sequence
from dataclasses import dataclass

from .otlp import Signal

MAX_REQUEST_BYTES = 2 * 1024 * 1024


@dataclass(slots=True, eq=False)
class Batch:
    signal: Signal
    text: str
    """Its encoded records, all ASCII."""
    records: int
    span_ids: Sequence[str] = ()
    """Of progress records, the spans that they are the first to report. Of spans, those that were reported as open."""
    mark: float | None = None
    """For the last batch of a beat, the time up to which it and those before it tell everything."""


class Outbox:
    """Batches that wait for the collector, oldest first, and the spans that it may believe to be open."""

    def __init__(self, max_bytes: int) -> None:
        self.waiting: list[Batch] = []
        self.open: dict[str, None] = {}
        self.dropped = 0
        self.reported_until = 0.0
        self._max_bytes = max_bytes
        self._bytes = 0

    def add(self, batch: Batch) -> None:
        # Metrics are cumulative, so the newest batch says all that older ones did.
        if batch.signal == "metrics":
            for outdated in [other for other in self.waiting if other.signal == "metrics"]:
                self.settle(outdated, 0)
        self.waiting.append(batch)
        self._bytes += len(batch.text)
        if batch.signal == "logs":
            self.open.update(dict.fromkeys(batch.span_ids))
        while self._bytes > self._max_bytes:
            self.settle(self.waiting[0], self.waiting[0].records)

    def mark(self, time: float) -> None:
        """Says that all that happened before `time` has been added."""
        self._mark_before(len(self.waiting), time)

    def gather(self) -> list[Batch]:
        """The oldest batch, with those that can share its request.

        Otherwise a collector that takes longer to answer than a beat would fall ever further behind. Ends may overtake
        news, but news never overtakes an end.
        """
        gathered = self.waiting[:1]
        total = sum(len(batch.text) for batch in gathered)
        for batch in self.waiting[1:]:
            if gathered[0].signal == "logs" and batch.signal == "traces":
                break
            if batch.signal == gathered[0].signal:
                total += len(batch.text)
                if total > MAX_REQUEST_BYTES:
                    break
                gathered.append(batch)
        return gathered

    def settle(self, batch: Batch, lost_records: int) -> None:
        """Takes a batch out for good, with the number of its records that will never arrive."""
        if batch not in self.waiting:
            return
        position = self.waiting.index(batch)
        del self.waiting[position]
        if batch.mark is not None:
            self._mark_before(position, batch.mark)
        self._bytes -= len(batch.text)
        self.dropped += lost_records
        if batch.signal == "traces":
            for span_id in batch.span_ids:
                self.open.pop(span_id, None)

    def _mark_before(self, position: int, time: float) -> None:
        if position > 0:
            self.waiting[position - 1].mark = time
        else:
            self.reported_until = time
