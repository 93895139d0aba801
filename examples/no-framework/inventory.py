"""Reserves stock. It first calls back to orders, which is harmless while orders has a worker to spare."""

from envelopes import Agent, Payload, send


async def reserve(order: Payload) -> Payload:
    rating = await send("inventory", "orders", "rate-urgency", order)
    return {"reserved": order["quantity"], "ships": "today" if rating["urgent"] else "next week"}


if __name__ == "__main__":
    Agent().serve({"reserve": reserve})
