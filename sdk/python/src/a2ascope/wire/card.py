from dataclasses import dataclass

from .json import field, is_object, list_field, string_field, unwrap
from .model import Dialect


@dataclass(frozen=True, slots=True)
class CardEndpoint:
    url: str
    binding: str
    """`JSONRPC`, `HTTP+JSON`, `GRPC`, or whatever else the card says."""
    dialect: Dialect
    tenant: str | None = None


@dataclass(slots=True, kw_only=True)
class Card:
    name: str
    version: str | None = None
    description: str | None = None
    dialect: Dialect
    """The newest dialect that the card is written in."""
    endpoints: list[CardEndpoint]


def decode_card(value: object) -> Card | None:
    """An agent card of any dialect, with or without a JSON-RPC envelope."""
    card = unwrap(value, "result")
    name = string_field(card, "name")
    if name is None:
        return None

    current = list_field(card, "supportedInterfaces")
    # A name and a URL alone could be any resource.
    if not current and not is_object(card.get("capabilities")) and not isinstance(card.get("skills"), list):
        return None
    # Only 0.1 has `authentication`; `securitySchemes` replaced it.
    is_first = is_object(card.get("authentication")) and not string_field(card, "protocolVersion")
    older: Dialect = "0.1" if is_first else "0.3"
    main = {"url": field(card, "url"), "transport": string_field(card, "preferredTransport")}

    endpoints = [
        *(_endpoint(entry, dialect_of(string_field(entry, "protocolVersion") or "1")) for entry in current),
        *(_endpoint(entry, older) for entry in [main, *list_field(card, "additionalInterfaces")]),
    ]
    return Card(
        name=name,
        version=string_field(card, "version"),
        description=string_field(card, "description"),
        dialect="1.0" if current else older,
        # A card for clients of both versions lists some endpoints twice.
        endpoints=[endpoint for endpoint in dict.fromkeys(endpoints) if endpoint],
    )


def dialect_of(protocol_version: str) -> Dialect:
    return "0.3" if protocol_version.startswith("0") else "1.0"


def _endpoint(entry: object, dialect: Dialect) -> CardEndpoint | None:
    url = string_field(entry, "url")
    binding = string_field(entry, "protocolBinding", "transport") or "JSONRPC"
    return None if url is None else CardEndpoint(url, binding, dialect, string_field(entry, "tenant"))
