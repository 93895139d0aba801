"""Recordings and totals, as the records of OTLP/JSON."""

from ..wire.telemetry import Attr, EventName
from .delivery.otlp import any_value, key_values, nanos, quote
from .metrics import DURATION_BOUNDS, Instrument, Series
from .recording import Attributes, Chunk, Recording

_KINDS = {"internal": 1, "server": 2, "client": 3}
_CUMULATIVE = 2


def encode_span(span: Recording) -> str:
    attributes = span.attributes.copy()
    events = [
        _event(EventName.chunk, chunk.time, {Attr.chunk_index: chunk.number, Attr.chunk_body: chunk.body})
        for chunk in span.take_chunks()
    ]
    if span.exception:
        events.append(_event("exception", *span.exception))
    parent = f'"parentSpanId":"{span.parent_id}",' if span.parent_id else ""
    return (
        f'{{{_ids(span)},{parent}"name":{quote(span.name)},"kind":{_KINDS[span.side]},'
        f'"startTimeUnixNano":{nanos(span.start_time)},"endTimeUnixNano":{nanos(span.end_time or span.start_time)},'
        f'"attributes":{key_values(attributes)},"events":[{",".join(events)}],"status":{_status(span, attributes)}}}'
    )


def encode_progress(span: Recording, changes: Attributes, chunks: list[Chunk], time: float) -> str:
    attributes = changes | {
        Attr.sequence: span.sequence,
        Attr.span_name: span.name,
        Attr.span_kind: span.side,
        Attr.span_start: span.start_time,
        Attr.span_parent: span.parent_id,
    }
    body = any_value([{"index": chunk.number, "time": chunk.time, "body": chunk.body} for chunk in chunks])
    return (
        f'{{{_ids(span)},"eventName":"{EventName.progress}","timeUnixNano":{nanos(time)},'
        f'"attributes":{key_values(attributes)},"body":{body}}}'
    )


def encode_metric(instrument: Instrument, since: float, time: float) -> str:
    is_histogram = instrument.kind == "histogram"
    points = ",".join(
        f'{{"attributes":{key_values(dict(labels))},"startTimeUnixNano":{nanos(since)},"timeUnixNano":{nanos(time)},'
        f"{_distribution(series) if is_histogram else _total(series)}}}"
        for labels, series in instrument.series.items()
    )
    data = f'"aggregationTemporality":{_CUMULATIVE},"dataPoints":[{points}]'
    is_monotonic = "true" if instrument.kind == "counter" else "false"
    kind = f'"histogram":{{{data}}}' if is_histogram else f'"sum":{{{data},"isMonotonic":{is_monotonic}}}'
    return f'{{"name":"{instrument.name}","unit":"{instrument.unit}",{kind}}}'


def _distribution(series: Series) -> str:
    counts = f'"count":{sum(series.buckets)},"bucketCounts":{series.buckets}'
    return f'"sum":{series.sum},{counts},"explicitBounds":{list(DURATION_BOUNDS)}'


def _total(series: Series) -> str:
    return f'"asInt":{int(series.sum)}'


def _ids(span: Recording) -> str:
    return f'"traceId":"{span.ids.trace_id}","spanId":"{span.ids.span_id}"'


def _event(name: str, time: float, attributes: Attributes) -> str:
    return f'{{"name":"{name}","timeUnixNano":{nanos(time)},"attributes":{key_values(attributes)}}}'


def _status(span: Recording, attributes: Attributes) -> str:
    error_type = attributes.get(Attr.error_type)
    if span.marked_ok or error_type is None:
        return '{"code":1}' if span.marked_ok else '{"code":0}'
    thrown = span.exception.attributes.get("exception.message") if span.exception else None
    return f'{{"code":2,"message":{quote(str(attributes.get(Attr.error_message) or thrown or error_type))}}}'
