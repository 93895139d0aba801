"""Carries the scope into threads. The rest of the context stays behind, as it does without the SDK."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..record.context import InScope, stored_scope
from ..record.guard import guarded
from .patch import Function, patch

if TYPE_CHECKING:
    from ..record.scope import Scope


def hook_threading(threading: Any) -> None:
    def wrap(original: Function) -> Function:
        def start(thread: Any, *args: Any, **kwargs: Any) -> Any:
            if stored_scope.get():
                _carry_into(thread)
            return original(thread, *args, **kwargs)

        return start

    patch(threading.Thread, "start", wrap)


def hook_pool(module: Any) -> None:
    def wrap(original: Function) -> Function:
        def submit(pool: object, job: Function, /, *args: Any, **kwargs: Any) -> Any:
            # A pool of interpreters pickles its jobs.
            scope = stored_scope.get() and type(pool).__name__ != "InterpreterPoolExecutor" and _scope_to_carry()
            if not scope:
                return original(pool, job, *args, **kwargs)
            # A worker that this job happens to start goes on to serve everybody.
            with InScope(None):
                return original(pool, _within(scope, job), *args, **kwargs)

        return submit

    patch(module.ThreadPoolExecutor, "submit", wrap)


@guarded
def _scope_to_carry() -> Scope | None:
    from ..record.scope import scope_to_carry

    return scope_to_carry()


@guarded
def _carry_into(thread: Any) -> None:
    run, is_own = _within(_scope_to_carry(), thread.run), "run" in vars(thread)

    def run_once() -> None:
        if not is_own:
            vars(thread).pop("run", None)
        run()

    vars(thread)["run"] = run_once


def _within(scope: Scope | None, job: Function) -> Function:
    def run(*args: Any, **kwargs: Any) -> Any:
        token = stored_scope.set(scope)
        try:
            return job(*args, **kwargs)
        finally:
            stored_scope.reset(token)

    return run
