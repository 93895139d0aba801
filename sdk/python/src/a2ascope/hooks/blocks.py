"""The context managers behind `with_conversation` and a plan's steps."""

from collections.abc import Callable, Iterable

from ..record.context import InScope
from ..record.guard import guard
from ..record.plan import record_plan, scope_of_step
from ..record.recording import bounded_id
from ..record.scope import Scope, scope_of_conversation


class Block:
    """For `with` or `async with`. Tasks and threads that are started inside belong to it too."""

    def __init__(self, make_scope: Callable[[], Scope | None]) -> None:
        self._make_scope = make_scope
        self._entered: list[InScope | None] = []

    def __enter__(self) -> None:
        scope = guard(self._make_scope)
        entered = InScope(scope) if scope else None
        self._entered.append(entered)
        if entered:
            entered.__enter__()

    def __exit__(self, *_: object) -> None:
        if entered := self._entered.pop():
            entered.__exit__()

    async def __aenter__(self) -> None:
        self.__enter__()

    async def __aexit__(self, *_: object) -> None:
        self.__exit__()


def conversation_block(conversation: object) -> Block:
    def make_scope() -> Scope | None:
        session = None if conversation is None else bounded_id(str(conversation))
        return scope_of_conversation(session) if session else None

    return Block(make_scope)


class Plan:
    def __init__(self, steps: Iterable[object], name: str | None) -> None:
        self._recording = record_plan(steps, name)

    def step(self, id: str | int) -> Block:
        """A block whose calls are tied to this step."""
        plan = self._recording
        return Block(lambda: scope_of_step(plan, id) if plan else None)
