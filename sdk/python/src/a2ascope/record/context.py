"""The one context variable. It loads at start-up, so it is small."""

from __future__ import annotations

from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .scope import Scope

stored_scope: ContextVar[Scope | None] = ContextVar("a2ascope", default=None)


class InScope:
    """A context manager for the code that runs in a scope."""

    __slots__ = ("_before", "_scope")

    def __init__(self, scope: Scope | None) -> None:
        self._scope = scope

    def __enter__(self) -> None:
        self._before = stored_scope.get()
        stored_scope.set(self._scope)

    def __exit__(self, *_: object) -> None:
        current, own, before = stored_scope.get(), self._scope, self._before
        # A callback may have entered a span in here, and left it from elsewhere. That must not outlast our owner.
        has_own_owner = own and current and current.owner is own.owner and not (before and before.owner is own.owner)
        # A generator may be closed, and a callback called, from another context than it began in.
        if current is own or has_own_owner:
            stored_scope.set(before)
