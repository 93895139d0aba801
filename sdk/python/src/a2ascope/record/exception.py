from traceback import format_exception

from ..wire.json import attempt
from .recording import Thrown, bounded_id, now
from .settings import settings

_MAX_STACK_CHARS = 3900
# Well past the cut, so that a secret that straddles it is still seen whole.
_SEARCHED_CHARS = 65_536


def describe_exception(thrown: BaseException) -> Thrown:
    content = settings().filter
    attributes = {
        "exception.type": bounded_id(type(thrown).__name__),
        "exception.message": content.error_text(attempt(lambda: str(thrown)) or ""),
    }
    if thrown.__traceback__:
        # Python puts the frame that tells most at the end.
        stack = content.redactor.text("".join(format_exception(thrown))[-_SEARCHED_CHARS:])
        is_long = len(stack) > _MAX_STACK_CHARS
        attributes["exception.stacktrace"] = f"…{stack[-_MAX_STACK_CHARS:]}" if is_long else stack
    return Thrown(now(), attributes)
