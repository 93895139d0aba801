"""Totals since the process started. Only the beat's thread touches them."""

from bisect import bisect_left
from dataclasses import dataclass, field
from typing import Any, Literal

from ..wire.telemetry import Attr, MetricName
from .recording import Recording

# In seconds. An agent's task can take minutes.
DURATION_BOUNDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600)

Labels = tuple[tuple[str, Any], ...]
Kind = Literal["histogram", "counter", "level"]

_MAX_SERIES = 1000
_OVERFLOW: Labels = (("otel.metric.overflow", True),)


@dataclass(slots=True)
class Series:
    sum: float = 0
    buckets: list[int] = field(default_factory=lambda: [0] * (len(DURATION_BOUNDS) + 1))
    """Of a histogram, one count for each bound and one for the rest."""


@dataclass(slots=True)
class Instrument:
    name: str
    kind: Kind
    unit: str
    series: dict[Labels, Series] = field(default_factory=dict)


class Metrics:
    def __init__(self) -> None:
        self._instruments: dict[str, Instrument] = {}

    def count_call(self, call: Recording) -> None:
        name = MetricName.client_duration if call.side == "client" else MetricName.server_duration
        seconds = ((call.end_time or call.start_time) - call.start_time) / 1000
        labels = _labels(call, Attr.agent, Attr.method)
        detail = _labels(call, Attr.protocol_version, Attr.return_immediately, Attr.error_type)
        self._add(name, "histogram", "s", labels + detail, seconds)
        # A call that ends between two collections should still leave a level of zero.
        self._add_active(call, labels, 0)
        if error := _labels(call, Attr.error_type):
            self._add(MetricName.errors, "counter", "{call}", (*labels, *error, (Attr.span_kind, call.side)), 1)
        if call.messages_sent:
            self._add(MetricName.messages_sent, "counter", "{message}", labels, call.messages_sent)
        if call.messages_received:
            self._add(MetricName.messages_received, "counter", "{message}", labels, call.messages_received)

    def count_undecoded(self, side: str, count: int) -> None:
        self._add(MetricName.undecoded, "counter", "{body}", ((Attr.span_kind, side),), count)

    def collect(self, open_calls: list[Recording]) -> list[Instrument]:
        for instrument in self._instruments.values():
            if instrument.kind == "level":
                for series in instrument.series.values():
                    series.sum = 0
        for call in open_calls:
            self._add_active(call, _labels(call, Attr.agent, Attr.method), 1)
        return list(self._instruments.values())

    def _add_active(self, call: Recording, labels: Labels, value: int) -> None:
        name = MetricName.client_active if call.side == "client" else MetricName.server_active
        self._add(name, "level", "{call}", labels, value)

    def _add(self, name: str, kind: Kind, unit: str, labels: Labels, value: float) -> None:
        instrument = self._instruments.get(name) or self._instruments.setdefault(name, Instrument(name, kind, unit))
        series = instrument.series.get(labels)
        if not series:
            series = instrument.series.setdefault(
                labels if len(instrument.series) < _MAX_SERIES else _OVERFLOW, Series()
            )
        series.sum += value
        if kind == "histogram":
            series.buckets[bisect_left(DURATION_BOUNDS, value)] += 1


def _labels(call: Recording, *keys: str) -> Labels:
    attributes = call.attributes
    return tuple([(key, attributes[key]) for key in keys if key in attributes])
