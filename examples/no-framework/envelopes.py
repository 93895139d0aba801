"""A home-made protocol: JSON envelopes, posted to an agent's /inbox. `trace_call` is all that a2ascope needs of it."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from typing import Any
from uuid import uuid4

from aiohttp import ClientSession, web

from a2ascope import trace_call

Payload = dict[str, Any]
Handler = Callable[[Payload], Awaitable[Payload]]


async def send(sender: str, recipient: str, action: str, payload: Payload) -> Payload:
    envelope = {"action": action, "payload": payload, "id": str(uuid4()), "from": sender, "to": recipient}
    url = f"{os.environ[f'{recipient.upper()}_URL']}/inbox"
    async with (
        trace_call(recipient, envelope) as call,
        ClientSession(raise_for_status=True) as session,
        session.post(url, json=envelope) as response,
    ):
        reply: Payload = await response.json()
        call.reply(reply)
        return reply


class Agent:
    """Runs at most WORKERS handlers at a time."""

    def __init__(self) -> None:
        self.workers = asyncio.Semaphore(int(os.environ.get("WORKERS", "4")))
        self.app = web.Application()

    def serve(self, actions: dict[str, Handler]) -> None:
        async def inbox(request: web.Request) -> web.Response:
            envelope = await request.json()
            if envelope.get("action") not in actions:
                raise web.HTTPBadRequest(text=f"The action must be one of: {', '.join(actions)}")
            async with self.workers:
                return web.json_response(await actions[envelope["action"]](envelope["payload"]))

        self.app.router.add_post("/inbox", inbox)
        web.run_app(self.app, host="127.0.0.1", port=int(os.environ["PORT"]), print=None, shutdown_timeout=1)
