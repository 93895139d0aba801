import json

import pytest

from .subjects import FIXTURES, SUBJECTS, run_subject

FILES = sorted((FIXTURES / "vectors").glob("*.json"))


def expand(value):
    if "$repeat" in value:
        piece, count = value["$repeat"]
        return piece * count
    return "".join(value["$join"]) if "$join" in value else value


def narrow(result, wanted):
    """The result, with only the fields that `wanted` has."""
    if isinstance(result, dict) and isinstance(wanted, dict):
        return {key: narrow(result[key], inner) for key, inner in wanted.items() if key in result}
    if isinstance(result, list) and isinstance(wanted, list) and len(result) == len(wanted):
        return list(map(narrow, result, wanted))
    return result


def cases():
    for file in FILES:
        for number, case in enumerate(json.loads(file.read_bytes(), object_hook=expand)["cases"], start=1):
            yield pytest.param(file.stem, case, id=f"{file.stem} {case.get('note', number)}")


def test_every_subject_has_vectors():
    assert {file.stem for file in FILES} == set(SUBJECTS)


@pytest.mark.parametrize(("subject", "case"), list(cases()))
def test_vector(subject, case):
    result = run_subject(subject, case["given"])
    if "includes" in case:
        assert narrow(result, case["includes"]) == case["includes"]
    else:
        assert result == case["equals"]
