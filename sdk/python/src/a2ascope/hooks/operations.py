"""The methods of a2a-sdk's transports and handlers, recorded from their arguments and results."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

from ..record.breaker import Breaker, InterventionError
from ..record.call import Call, CallRequest
from ..record.context import InScope
from ..record.guard import guard, guarded
from ..record.reporter import is_recording
from ..record.scope import Scope
from ..wire.card import Card, decode_card
from ..wire.errors import decode_thrown
from ..wire.memory import to_wire_form
from ..wire.model import Binding, Dialect, Method, is_card_fetch
from ..wire.payload import decode_item
from ..wire.reply import Reply
from ..wire.request import decode_params
from .patch import Function

_STREAMS = ("SendStreamingMessage", "SubscribeToTask")


class Operation:
    """One use of such a method. It has no call where a hook that sees the bytes has one."""

    refusal: InterventionError | None = None
    breaker: Breaker | None = None

    def __init__(self, scope: Scope, call: Call | None = None) -> None:
        self._scope = scope
        self._call = call

    async def step(self, run: Function) -> Any:
        if self.refusal:
            raise self.refusal
        breaker: AbstractContextManager[None] = self.breaker or nullcontext()
        try:
            with InScope(self._scope), breaker:
                return await run()
        except BaseException as thrown:
            self._raised(thrown)
            raise

    @guarded
    def returned(self, result: object) -> None:
        if self._call:
            self._call.reply(_read_result(self._call.method, result))
            self._call.end()

    @guarded
    def yielded(self, item: object) -> None:
        if self._call:
            self._call.chunk(_read_result(self._call.method, item))

    @guarded
    def closed(self, *, is_early: bool) -> None:
        if self._call:
            self._call.end(None, "caller" if is_early else None)

    @guarded
    def _raised(self, thrown: BaseException) -> None:
        if not self._call:
            return
        is_cancel = not isinstance(thrown, Exception)
        # A server is cancelled because its caller has left, which is no error of its own.
        error = None if is_cancel and self._call.recording.side == "server" else decode_thrown(thrown)
        self._call.end(error, "caller" if is_cancel else None)


# Given the object, the method and its arguments, says how to begin recording, or that there is nothing to record.
Prepare = Callable[[Any, Method, list[Any]], Callable[[], Operation] | None]


def operation_wrappers(methods: Mapping[str, Method], prepare: Prepare) -> dict[str, Callable[[Function], Function]]:
    def beginning(method: Method, holder: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Function | None:
        return guard(prepare, holder, method, [*args, *kwargs.values()]) if is_recording() else None

    def wrap_unary(method: Method, original: Function) -> Function:
        async def unary(holder: object, *args: Any, **kwargs: Any) -> Any:
            begin = beginning(method, holder, args, kwargs)
            operation = guard(begin) if begin else None
            if not operation:
                return await original(holder, *args, **kwargs)
            result = await operation.step(partial(original, holder, *args, **kwargs))
            operation.returned(result)
            return result

        return unary

    def wrap_stream(method: Method, original: Function) -> Function:
        def stream(holder: object, *args: Any, **kwargs: Any) -> Any:
            begin = beginning(method, holder, args, kwargs)
            items = original(holder, *args, **kwargs)
            return _watch_stream(begin, items) if begin and hasattr(items, "__aiter__") else items

        return stream

    return {
        name: partial(wrap_stream if method in _STREAMS else wrap_unary, method) for name, method in methods.items()
    }


async def _watch_stream(begin: Callable[[], Operation], source: Any) -> AsyncIterator[Any]:
    """Takes the steps that its own reader takes, and no other."""
    items, end = aiter(source), object()

    async def take() -> Any:
        try:
            return await anext(items)
        except StopAsyncIteration:
            return end

    operation, item = guard(begin), None
    try:
        while (item := await (operation.step(take) if operation else take())) is not end:
            if operation:
                operation.yielded(item)
            yield item
    finally:
        if operation:
            operation.closed(is_early=item is not end)
        if hasattr(items, "aclose"):
            await items.aclose()


def read_request(method: Method, params: object, binding: Binding) -> CallRequest:
    body = None if is_card_fetch(method) else to_wire_form(params)
    # 1.x has protobuf messages, and 0.3 pydantic models.
    dialect: Dialect = "1.0" if hasattr(type(params), "DESCRIPTOR") else "0.3"
    return CallRequest(method, binding, dialect, decode_params(method, body), body)


def held_card(holder: object) -> Card | None:
    """The card that one of a2a-sdk's objects holds."""
    held = (getattr(holder, name, None) for name in ("agent_card", "_agent_card", "_card"))
    return next((decode_card(to_wire_form(card)) for card in held if card is not None), None)


def _read_result(method: Method, result: object) -> Reply:
    body = to_wire_form(result)
    return Reply(body, card=decode_card(body)) if is_card_fetch(method) else Reply(body, item=decode_item(body))
