"""Whether this process is up as an agent, and as which. It is known before any call, so a restart shows at once."""

import os
from dataclasses import replace

from .agents import AgentRef, name_of
from .delivery.state_file import RUN_DIR_VARIABLE
from .settings import settings

_MAX_HOSTED = 1000

_agents: list[AgentRef] = []
# A process id, since a forked child does not serve what its parent does.
_listening_in: int | None = None


def note_listening() -> None:
    global _listening_in
    _listening_in = os.getpid()


def note_hosted(agent: AgentRef) -> None:
    if len(_agents) < _MAX_HOSTED:
        _agents.append(agent)


def hosted_names() -> list[str]:
    """As their server spans will name them. A fallback name is left out, since a card may yet replace it."""
    if _listening_in != os.getpid():
        return []
    names = (name_of(replace(agent, is_callee=True), "")[0] for agent in _agents or [AgentRef()])
    return list(dict.fromkeys(filter(None, names)))


def is_up() -> bool:
    """Whoever starts a server with `a2ascope-run` has said that it is an agent."""
    return _listening_in == os.getpid() and bool(_agents or settings().name or os.environ.get(RUN_DIR_VARIABLE))
