"""Takes orders at `POST /order`, and has the inventory reserve them."""

from aiohttp import web
from envelopes import Agent, Payload, send

agent = Agent()


async def place_order(request: web.Request) -> web.Response:
    async with agent.workers:
        return web.json_response(await send("orders", "inventory", "reserve", await request.json()))


async def rate_urgency(order: Payload) -> Payload:
    return {"urgent": order["quantity"] < 5}


if __name__ == "__main__":
    agent.app.router.add_post("/order", place_order)
    agent.serve({"rate-urgency": rate_urgency})
