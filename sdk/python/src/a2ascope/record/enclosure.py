"""Which of the host's spans lie around the running code."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count

from ..wire.telemetry import Attr
from .recording import Recording

_MAX_WITHIN = 32
_MAX_REMEMBERED = 256

_numbers = count()


class Enclosure:
    """A span that the host started during a request. It may prove to be a model, tool or agent span at any time."""

    copy: Recording | None = None
    """Its copy, once it has proved to be one."""
    ended = False

    def __init__(self, parent: Enclosure | None, owner: Callable[[], Recording]) -> None:
        self.number = next(_numbers)
        self._owner = owner
        # Those around it, nearest first.
        self._outer: list[Enclosure] = [parent, *parent._outer[: _MAX_WITHIN - 2]] if parent else []
        # The open spans inside it, which have to be told if it gets a copy.
        self._inside: list[Recording] = []

    def serves(self, span: Recording | None) -> bool:
        """False where the host's context is left over from another request."""
        owner = self._owner()
        while span and span is not owner:
            span = span.around
        return span is not None

    @property
    def nearest_open(self) -> Enclosure | None:
        return next((enclosure for enclosure in (self, *self._outer) if not enclosure.ended), None)

    @property
    def nearest_copy(self) -> Recording | None:
        """The copy of this span, or else of the nearest around it that has one."""
        return self.copy or next((outer.copy for outer in self._outer if outer.copy), None)

    def admit(self, recording: Recording) -> None:
        """Lists, on a span begun inside this one, the copies around it."""
        for enclosure in (self, *self._outer):
            if enclosure.copy:
                _add_within(recording, enclosure.copy)
                continue
            inside = [other for other in enclosure._inside if not other.ended]
            enclosure._inside = [*inside, recording][:_MAX_REMEMBERED]

    def copied_as(self, copy: Recording) -> None:
        self.copy = copy
        inside, self._inside = self._inside, []
        for recording in inside:
            _add_within(recording, copy)


def _add_within(recording: Recording, copy: Recording) -> None:
    recording.attributes[Attr.within] = [*recording.attributes.get(Attr.within, ()), copy.ids.span_id]
