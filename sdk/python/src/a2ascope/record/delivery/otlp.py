"""OTLP/JSON, written as text: building its nested objects first would take several times as long."""

import math
from collections.abc import Mapping
from json.encoder import encode_basestring_ascii as quote
from typing import Literal

from ...wire.telemetry import Attr

__all__ = ["Signal", "any_value", "key_values", "nanos", "quote", "request_body"]

Signal = Literal["traces", "logs", "metrics"]

_NAMES = {"traces": ("Spans", "spans"), "logs": ("Logs", "logRecords"), "metrics": ("Metrics", "metrics")}


def nanos(ms: float) -> str:
    return f'"{int(ms * 1000)}000"'


def any_value(value: object) -> str:
    if isinstance(value, str):
        return f'{{"stringValue":{quote(value)}}}'
    if isinstance(value, bool):
        return '{"boolValue":true}' if value else '{"boolValue":false}'
    if isinstance(value, int):
        # Past 2**53 a JSON number loses digits, and past 2**63 OTLP has no integer.
        return f'{{"intValue":{int(value)}}}' if abs(value) <= 2**53 else any_value(str(int(value)))
    if isinstance(value, float):
        return f'{{"doubleValue":{float(value)!r}}}' if math.isfinite(value) else "{}"
    if isinstance(value, (list, tuple)):
        return f'{{"arrayValue":{{"values":[{",".join(map(any_value, value))}]}}}}'
    return f'{{"kvlistValue":{{"values":{key_values(value)}}}}}' if isinstance(value, Mapping) else "{}"


def key_values(attributes: Mapping[str, object]) -> str:
    entries = [
        f'{{"key":{quote(key)},"value":{{"stringValue":{quote(value)}}}}}'
        if type(value) is str
        else f'{{"key":{quote(key)},"value":{any_value(value)}}}'
        for key, value in attributes.items()
        if value is not None
    ]
    return f"[{','.join(entries)}]"


def request_body(signal: Signal, resource: Mapping[str, object], records: str) -> bytes:
    """`records` are encoded already, with commas between them."""
    plural, key = _NAMES[signal]
    scope = f'{{"name":"a2ascope","version":{quote(str(resource.get(Attr.sdk_version)))}}}'
    return (
        f'{{"resource{plural}":[{{"resource":{{"attributes":{key_values(resource)}}},'
        f'"scope{plural}":[{{"scope":{scope},"{key}":[{records}]}}]}}]}}'
    ).encode()
