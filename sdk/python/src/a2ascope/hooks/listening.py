from typing import Any

from ..record.reporter import announce_listening
from .patch import Function, patch


def announcing(start: Function) -> Function:
    """For a coroutine that returns once its server listens."""

    async def start_and_announce(*args: Any, **kwargs: Any) -> Any:
        result = await start(*args, **kwargs)
        announce_listening()
        return result

    return start_and_announce


def hook_grpc(module: Any) -> None:
    patch(module.Server, "start", announcing)
