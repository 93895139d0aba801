"""A hand-off that is not standard A2A, recorded as a send and its reply."""

from __future__ import annotations

from types import TracebackType
from typing import Any, TypeVar
from uuid import uuid4

from ..record.agents import MAX_NAME_CHARS, AgentRef
from ..record.breaker import Breaker
from ..record.call import Call, CallRequest
from ..record.context import InScope
from ..record.guard import guard, guarded
from ..record.hand_off_mark import mark_of
from ..record.interventions import make_abortable, refusal_of
from ..record.reporter import is_recording
from ..record.scope import as_outgoing, current_scope, note_arrival, place_child, scope_of
from ..wire.errors import decode_thrown
from ..wire.memory import to_wire_form
from ..wire.payload import decode_item
from ..wire.reply import Reply, is_unmistakable_item
from ..wire.request import decode_params

T = TypeVar("T")


class HandOff:
    """For `with` or `async with`, once. What is raised inside is the call's error."""

    _call: Call | None = None
    _inside: InScope | None = None
    _breaker: Breaker | None = None
    _answer: object = None

    def __init__(self, callee: str, message: object, caller: str | None, context_id: str | None) -> None:
        self._callee, self._message, self._caller, self._context_id = callee, message, caller, context_id

    def reply(self, answer: T) -> T:
        """Gives the call its reply: text, any data, or an A2A task or message. Returns the same answer."""
        self._answer = answer
        return answer

    def __enter__(self) -> HandOff:
        call = self._call = self._begin()
        if not call:
            return self
        if refusal := guard(refusal_of, call):
            raise refusal
        self._breaker = guard(make_abortable, call)
        if self._breaker:
            self._breaker.__enter__()
        # Whatever is done inside is the callee's doing.
        self._inside = InScope(scope_of(call.recording, note_arrival("hand-off"), AgentRef(_name(self._callee))))
        self._inside.__enter__()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, thrown: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if self._inside:
            self._inside.__exit__()
        self._end(thrown)
        if self._breaker:
            self._breaker.__exit__(kind, thrown, traceback)

    async def __aenter__(self) -> HandOff:
        return self.__enter__()

    async def __aexit__(
        self, kind: type[BaseException] | None, thrown: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.__exit__(kind, thrown, traceback)

    @guarded
    def _begin(self) -> Call | None:
        if not is_recording():
            return None
        placement = as_outgoing(place_child(current_scope()), "SendMessage")
        placement.callee = _name(self._callee)
        if self._caller:
            placement.agent = AgentRef(_name(self._caller))
        body = {"message": self._as_message("ROLE_USER", self._message)}
        call = Call(
            "client", CallRequest("SendMessage", "CUSTOM", "1.0", decode_params("SendMessage", body), body), placement
        )
        call.recording.hand_off_mark = mark_of(placement.ids, placement.callee)
        call.open()
        return call

    @guarded
    def _end(self, thrown: BaseException | None) -> None:
        call = self._call
        if not call or call.recording.ended:
            return
        if thrown:
            call.end(decode_thrown(thrown), None if isinstance(thrown, Exception) else "caller")
            return
        wire = to_wire_form(self._answer)
        body = wire if is_unmistakable_item(wire) else {"message": self._as_message("ROLE_AGENT", self._answer)}
        call.reply(Reply(body, item=decode_item(body)))
        call.end()

    def _as_message(self, role: str, content: object) -> dict[str, Any]:
        parts = [] if content is None else [{"text": content} if issubclass(type(content), str) else {"data": content}]
        context = {} if self._context_id is None else {"contextId": str(self._context_id)}
        return {"messageId": str(uuid4()), "role": role, **context, "parts": parts}


def _name(given: object) -> str:
    return str(given)[:MAX_NAME_CHARS]
