"""Runs a hook when the agent imports a module, so that the SDK never imports a library itself."""

import sys
from _thread import get_ident
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ..record.guard import guard

Hook = Callable[[Any], object] | str

_hooks: dict[str, list[Hook]] = {}


def when_imported(name: str, hook: Hook) -> None:
    """Calls `hook(module)` once the module has run. A hook written `"package.module:function"` is loaded only then."""
    _hooks.setdefault(name, []).append(hook)
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
    if module := sys.modules.get(name):
        guard(_run, hook, module)


def _run(hook: Hook, module: ModuleType) -> None:
    if not isinstance(hook, str):
        hook(module)
        return
    holder, _, function = hook.partition(":")
    getattr(import_module(holder), function)(module)


class _Finder:
    def __init__(self) -> None:
        # Another finder of this kind asks all finders in turn, this one included.
        self._asking: set[tuple[int, str]] = set()

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _hooks or (question := (get_ident(), name)) in self._asking:
            return None
        self._asking.add(question)
        try:
            specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, specs), None)
        finally:
            self._asking.discard(question)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec.loader, name)  # type: ignore[assignment]
        return spec


class _Loader:
    def __init__(self, loader: Any, name: str) -> None:
        self._loader = loader
        self._name = name

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_loader"), name)

    def exec_module(self, module: ModuleType) -> None:
        # The module keeps no trace of this.
        if module.__spec__ and module.__spec__.loader is self:  # type: ignore[comparison-overlap]
            module.__spec__.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        for hook in _hooks[self._name]:
            guard(_run, hook, module)


_finder = _Finder()
