"""LangGraph's Agent Server. It answers a message by asking its own API for a run, which a worker takes from a queue."""

from collections.abc import Mapping
from typing import Any

from ...record.bounded_map import BoundedMap
from ...record.context import InScope, stored_scope
from ...record.guard import guarded
from ...record.scope import Scope, scope_to_carry
from ..httpx_client import INTERNAL_TRANSPORT
from ..patch import Function, patch

_REMEMBERED_RUNS = 1000

_scopes: BoundedMap[str, Scope] = BoundedMap(_REMEMBERED_RUNS)


def hook_transport(module: Any) -> None:
    """Its requests to itself repeat the caller's A2A headers, and one stays open for as long as the run."""
    setattr(module.ASGITransport, INTERNAL_TRANSPORT, True)


def hook_runs(module: Any) -> None:
    def wrap(original: Function) -> Function:
        async def create_run(*args: Any, **kwargs: Any) -> Any:
            run = await original(*args, **kwargs)
            _remember(run)
            return run

        return create_run

    patch(module, "create_valid_run", wrap)


def hook_worker(module: Any) -> None:
    def wrap(original: Function) -> Function:
        async def work(run: Mapping[str, object], *args: Any, **kwargs: Any) -> Any:
            with InScope(_recall(run) or stored_scope.get()):
                return await original(run, *args, **kwargs)

        return work

    patch(module, "worker", wrap)


@guarded
def _remember(run: Mapping[str, object]) -> None:
    if scope := scope_to_carry():
        _scopes.set(str(run["run_id"]), scope)


@guarded
def _recall(run: Mapping[str, object]) -> Scope | None:
    return _scopes.get(str(run["run_id"]))
