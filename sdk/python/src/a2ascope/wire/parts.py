from collections.abc import Iterable
from typing import Literal

from .json import JsonObject, field, is_number, is_object, string_field, unwrap
from .model import DataPart, FilePart, Omission, Part, TextPart
from .telemetry import Mark

# 0.3 REST writes a data part as `{data:{data}}`, which is also how 1.0 writes data whose only key is `data`.
# `plain` says that something around the part has ruled 0.3 REST out.
DataForm = Literal["plain", "maybe-wrapped"]


def decode_parts(values: Iterable[object], form: DataForm) -> list[Part]:
    return [part for value in values if is_object(value) and (part := _decode_part(value, form))]


def base64_size(text: str) -> int:
    """How many bytes the base64 text stands for."""
    return (len(text) - len(text[-2:]) + len(text[-2:].rstrip("="))) * 3 // 4


def _decode_part(part: JsonObject, form: DataForm) -> Part | None:
    mark = part.get(Mark.omitted)
    omitted: Omission | None = mark if mark in ("cut", "hidden") else None
    tag = field(part, "kind", "type")
    is_file = is_object(part.get("file")) or isinstance(part.get("raw"), str) or isinstance(part.get("url"), str)

    if isinstance(part.get("text"), str) and tag not in ("data", "file"):
        return TextPart(text=part["text"], omitted=omitted)
    if is_file and tag != "data":
        return _decode_file(part)
    if "data" not in part:
        return None
    data = part["data"]
    may_be_wrapped = form == "maybe-wrapped" and tag is None and not string_field(part, "mediaType")
    is_wrapped = may_be_wrapped and is_object(data) and len(data) == 1
    return DataPart(data=unwrap(data, "data") if is_wrapped else data, omitted=omitted)


def _decode_file(part: JsonObject) -> FilePart:
    file = unwrap(part, "file")
    content = field(file, "raw", "bytes", "fileWithBytes")
    url = string_field(file, "url", "uri", "fileWithUri")
    recorded_size = part.get(Mark.size)
    sent_size = base64_size(content) if isinstance(content, str) and url is None else None
    return FilePart(
        name=string_field(file, "filename", "name"),
        media_type=string_field(file, "mediaType", "mimeType"),
        size_bytes=int(recorded_size) if is_number(recorded_size) and 0 <= recorded_size < 2**63 else sent_size,
        url=url,
    )
