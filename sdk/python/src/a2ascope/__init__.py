"""Records what A2A agents say to each other, for a2ascope."""

# Each function imports what it needs, so that a process that never speaks A2A loads next to nothing.
from __future__ import annotations

from typing import TYPE_CHECKING, TypeVar

from .hooks.install import install_hooks as _install_hooks

if TYPE_CHECKING:
    import re
    from collections.abc import Iterable, Sequence

    from .hooks.blocks import Block, Plan
    from .hooks.hand_off import HandOff

__all__ = [
    "declare_plan",
    "shutdown",
    "start",
    "trace_call",
    "with_conversation",
    "wrap_client",
    "wrap_executor",
    "wrap_handler",
]

_Wrapped = TypeVar("_Wrapped")


def start(
    *,
    name: str | None = None,
    endpoint: str | None = None,
    token: str | None = None,
    capture_route: str | Sequence[str] | None = None,
    content: bool | None = None,
    max_content_bytes: int | None = None,
    redact: str | re.Pattern[str] | Sequence[str | re.Pattern[str]] | None = None,
    break_deadlocks: bool | None = None,
    max_depth: int | None = None,
) -> None:
    """Starts recording this process's A2A calls. Calling it again, or after the preload, only applies the options.

    Each option overrides its variable: `name` is `A2ASCOPE_NAME`, and so on.
    """
    from .record.reporter import resume
    from .record.settings import StartOptions, configure

    configure(
        StartOptions(
            name=name,
            endpoint=endpoint,
            token=token,
            capture_route=capture_route,
            content=content,
            max_content_bytes=max_content_bytes,
            redact=redact,
            break_deadlocks=break_deadlocks,
            max_depth=max_depth,
        )
    )
    _install_hooks()
    resume()


def shutdown() -> None:
    """Sends what is left, blocking for up to 2 s, and stops recording. A process that simply ends has no need of it."""
    from .record.delivery.heartbeat import Ending
    from .record.reporter import close

    close(Ending("goodbye", "shutdown"))


def wrap_client(client: _Wrapped, *, name: str | None = None, callee: str | None = None) -> _Wrapped:
    """Records the calls of an a2a-sdk client, on any transport. `name` is the caller's. Returns the same client."""
    from .hooks.client import hook_client

    _install_hooks()
    hook_client(client, name, callee)
    return client


def wrap_handler(handler: _Wrapped, *, name: str | None = None) -> _Wrapped:
    """Records the calls that an a2a-sdk request handler serves, and its executor's runs. Returns the same handler."""
    from .hooks.handler import hook_handler

    _install_hooks()
    hook_handler(handler, name)
    return handler


def wrap_executor(executor: _Wrapped, *, name: str | None = None) -> _Wrapped:
    """Records each run of an executor: what it publishes and what it raises. Returns the same executor."""
    from .hooks.executor import hook_executor

    _install_hooks()
    hook_executor(executor, name)
    return executor


def with_conversation(id: str | int) -> Block:
    """A block whose calls, and the request around them, belong to the conversation with this id."""
    from .hooks.blocks import conversation_block

    _install_hooks()
    return conversation_block(id)


def trace_call(
    callee: str, message: object = None, *, caller: str | None = None, context_id: str | None = None
) -> HandOff:
    """A block that is recorded as a call to another agent. Give its `reply` the answer.

    `message` is text or any data. `caller` names the agent that asks, where that is not the one whose code is running.
    Calls that open a trace join one conversation when they share a callee and a `context_id`.
    """
    from .hooks.hand_off import HandOff

    _install_hooks()
    return HandOff(callee, message, caller, context_id)


def declare_plan(steps: Iterable[object], *, name: str | None = None) -> Plan:
    """Records the steps that an orchestrator means to take, so that a circular or missing dependency can be named.

    Each step is a mapping or an object with an `id` and, optionally, `depends_on`.
    """
    from .hooks.blocks import Plan

    _install_hooks()
    return Plan(steps, name)
