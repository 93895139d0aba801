"""Two agents that each serve one message at a time, and ask each other."""

from collections.abc import Callable, Mapping

from .model import Script
from .stage import Stage

QUESTIONS = {"flights": "Which nights have you a room for?", "hotels": "On which day does the flight land?"}
REQUEST = "Book me a flight and a hotel in Lisbon."


def start_ring(stage: Stage, asking: Callable[[str], Script], env: Mapping[str, str] | None = None) -> str:
    """Starts the example's deadlock.py twice, and returns the first one's URL. `asking` scripts a question."""
    flights, hotels = stage.address(), stage.address()
    for name, address, peer in (("flights", flights, hotels), ("hotels", hotels, flights)):
        own = {**(env or {}), "NAME": name, "PEER_URL": peer.url}
        stage.agent(name, "deadlock.py", address, own, script=asking(QUESTIONS[name]))
    stage.ready()
    return flights.url
