from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from ..record.guard import guard

Function = Callable[..., Any]

_MARK = "_a2ascope_patch"


def patch(holder: object, name: str, wrap: Callable[[Function], Function]) -> None:
    """Replaces a function of a class, a module or an object. One that is missing, or replaced already, is left."""
    original = getattr(holder, name, None)
    if callable(original) and not hasattr(original, _MARK):
        wrapper = wraps(original)(wrap(original))
        setattr(wrapper, _MARK, True)
        setattr(holder, name, wrapper)


def patch_method(instance: object, name: str, wrap: Callable[[Function], Function]) -> None:
    """On the instance's class, where it holds for copies and frozen objects, unless the instance has its own."""
    own = getattr(instance, "__dict__", {}).get(name)
    if own is None:
        patch(type(instance), name, wrap)
        return

    def wrap_own(original: Function) -> Function:
        return partial(wrap(lambda _self, *args, **kwargs: original(*args, **kwargs)), instance)

    patch(instance, name, wrap_own)


def tap(holder: object, name: str, before: Function) -> None:
    """Shows the arguments of each call of a function to `before`, which must not raise."""

    def wrap(original: Function) -> Function:
        def tapped(*args: Any, **kwargs: Any) -> Any:
            before(*args, **kwargs)
            return original(*args, **kwargs)

        return tapped

    patch(holder, name, wrap)


def after_init(observe: Callable[[Any], object], original: Function) -> Function:
    def init(made: object, *args: Any, **kwargs: Any) -> None:
        original(made, *args, **kwargs)
        guard(observe, made)

    return init


def note(instance: object, name: str, value: object) -> None:
    """Leaves something on another library's object, past any `__setattr__` of its own."""
    vars(instance)[name] = value
