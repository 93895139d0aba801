"""Who the agents are: those that this process serves, and those that it calls."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import urlsplit

from ..wire.card import Card
from ..wire.http import split_url
from ..wire.telemetry import NameSource
from .bounded_map import BoundedMap
from .settings import settings

MAX_NAME_CHARS = 256
_MAX_ORIGINS = 1000
_MAX_PATHS = 200


class Address(NamedTuple):
    origin: str
    """A local port for this process's own agents, and `host:port` for the others."""
    path: str


class Host(NamedTuple):
    name: str
    port: int

    @property
    def origin(self) -> str:
        return f"{self.name}:{self.port}"


@dataclass(slots=True)
class AgentRef:
    """What is known of the agent that a span belongs to. All spans of one request share it, and it may grow."""

    name: str | None = None
    """A wrapper's option."""
    card: Card | None = None
    at: Address | None = None
    """Where the request came in."""
    is_callee: bool = False
    """The request is an A2A operation, so it is not for an agent that lives on another port."""


# The paths at each origin that are known to speak A2A, with their cards where those have been seen.
_mounts: BoundedMap[str, BoundedMap[str, Card | None]] = BoundedMap(_MAX_ORIGINS)
_own_cards: BoundedMap[str, Card] = BoundedMap(_MAX_PATHS)


def host_of(url: str) -> Host | None:
    scheme, _, rest = url.partition("://")
    return _read_host(scheme, rest.partition("/")[0].partition("?")[0].rpartition("@")[2][:300])


@lru_cache(_MAX_ORIGINS)
def _read_host(scheme: str, authority: str) -> Host | None:
    try:
        parts = urlsplit(f"//{authority}")
        return Host(parts.hostname, parts.port or (443 if scheme == "https" else 80)) if parts.hostname else None
    except ValueError:
        return None


def known_paths(origin: str) -> list[str]:
    paths = _mounts.get(origin)
    return paths.keys() if paths else []


def learn_mount(at: Address, card: Card | None = None) -> None:
    paths = _mounts.get(at.origin) or BoundedMap(_MAX_PATHS)
    paths.set(at.path, card or paths.get(at.path))
    _mounts.set(at.origin, paths)


def learn_own_card(card: Card, at: Address | None = None) -> None:
    _own_cards.set(card.name, card)
    if not at:
        return
    learn_mount(at, card)
    # A card may advertise a proxy's address, but its paths are usually the same here.
    for endpoint in card.endpoints:
        if endpoint.binding != "GRPC":
            learn_mount(Address(at.origin, split_url(endpoint.url).path), card)


def learn_peer_card(card: Card) -> None:
    for endpoint in card.endpoints:
        if host := host_of(endpoint.url):
            learn_mount(Address(host.origin, split_url(endpoint.url).path), card)


def card_at(at: Address) -> Card | None:
    """The card of the nearest mount at or above the path."""
    paths, path = _mounts.get(at.origin), at.path
    while paths:
        if (card := paths.get(path)) or not path:
            return card
        path = path.rpartition("/")[0]
    return None


def own_card(agent: AgentRef) -> Card | None:
    mounted = agent.card or (card_at(agent.at) if agent.at else None)
    if mounted or agent.is_callee:
        return mounted
    names = _own_cards.keys()
    return _own_cards.get(names[0]) if len(names) == 1 else None


def name_of(agent: AgentRef, fallback: str) -> tuple[str, NameSource]:
    """Asked when a span is reported, not when it starts, so that a card seen in between counts."""
    if explicit := agent.name or settings().name:
        return str(explicit), "explicit"
    card = own_card(agent)
    return (card.name[:MAX_NAME_CHARS], "card") if card else (fallback, "fallback")
