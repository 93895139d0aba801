"""What a call inherits from those that led to it, and passes on in `tracestate`."""

import re
from dataclasses import dataclass

# https://www.w3.org/TR/trace-context/#tracestate-header-field-values
_MAX_ENTRIES = 32
_ENTRY = re.compile("[!-<>-~]{1,256}=[ -~]{1,256}")
_OWN_KEY = "a2ascope="
_DEPTH = re.compile(r"a2ascope=d:([0-9]{1,9})(?:;|\Z)")


@dataclass(frozen=True, slots=True)
class Lineage:
    depth: int = 0
    """How many sends lie on the way here."""
    others: tuple[str, ...] = ()
    """The entries of other vendors."""


NO_LINEAGE = Lineage()


def parse_tracestate(header: str | None) -> Lineage:
    if not header:
        return NO_LINEAGE
    entries = [entry for entry in map(str.strip, header.split(",")) if _ENTRY.fullmatch(entry)]
    depth = _DEPTH.match(next((entry for entry in entries if entry.startswith(_OWN_KEY)), ""))
    others = [entry for entry in entries if not entry.startswith(_OWN_KEY)]
    return Lineage(int(depth[1]) if depth else 0, tuple(others[:_MAX_ENTRIES]))


def format_tracestate(lineage: Lineage) -> str:
    """Empty when there is nothing to pass on."""
    own = [f"{_OWN_KEY}d:{lineage.depth}"] if lineage.depth > 0 else []
    return ",".join([*own, *lineage.others][:_MAX_ENTRIES])
