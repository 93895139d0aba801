import gzip
import zlib

import pytest

from a2ascope.record.body import MAX_BODY_BYTES, Body, create_decompressor, read_request_body


def body_of(*chunks, limit=MAX_BODY_BYTES):
    body = Body(limit)
    for chunk in chunks:
        body.add(chunk)
    return body


@pytest.mark.parametrize(("encoding", "compress"), [("GZIP", gzip.compress), ("deflate", zlib.compress), (None, bytes)])
def test_a_body_is_undone_from_its_encoding(encoding, compress):
    sent = compress('{"city":"Saône"}'.encode())
    read = read_request_body(body_of(sent[:12], sent[12:]), encoding, complete=True)
    assert (read.json, read.size, read.partial) == ({"city": "Saône"}, len(sent), False)


def test_a_body_over_the_limit_is_counted_whole_and_kept_in_part():
    read = read_request_body(body_of(b'{"a":', b'"bcd"', b"}", limit=7), None, complete=True)
    assert (read.json, read.text, read.size, read.partial) == (None, '{"a":"b', 11, True)


def test_what_is_damaged_unknown_or_too_large_once_undone_has_no_text():
    assert body_of(b"not gzip").text("gzip") is None
    assert body_of(b"abc").text("rot13") is None
    assert body_of(gzip.compress(bytes(MAX_BODY_BYTES + 1), compresslevel=1)).text("gzip") is None


def test_a_stream_gives_each_event_as_it_is_flushed():
    compressor, decompressor = zlib.compressobj(wbits=31), create_decompressor("gzip")
    for event in (b"data: a\n\n", b"data: b\n\n"):
        assert decompressor.decompress(compressor.compress(event) + compressor.flush(zlib.Z_SYNC_FLUSH)) == event
