from hypothesis import given, settings
from hypothesis import strategies as st

from a2ascope.record.as_sent import AsSentTest
from a2ascope.record.payload_copy import PayloadRules, copy_payload
from a2ascope.record.redact import Redactor
from a2ascope.wire.json import to_json

from .test_fuzz import BODIES, ROUND, damaged


def rules_for(max_part_bytes, content=True):
    return PayloadRules(content, max_part_bytes, 8 * max_part_bytes, Redactor())


def test_passes_most_recorded_payloads_and_none_with_content_off():
    assert sum(map(AsSentTest(rules_for(32_768)).passes, BODIES)) > len(BODIES) / 2
    assert not any(map(AsSentTest(rules_for(32_768, content=False)).passes, BODIES))


def test_passes_only_what_a_copy_would_leave_unchanged():
    passed = []

    @settings(ROUND, max_examples=300)
    @given(st.sampled_from(BODIES) | damaged(), st.sampled_from([40, 400, 1000, 32_768]))
    def check(body, max_part_bytes):
        rules = rules_for(max_part_bytes)
        if AsSentTest(rules).passes(body):
            passed.append(body)
            assert to_json(body) == to_json(copy_payload(body, rules))

    check()
    assert len(passed) > 20
