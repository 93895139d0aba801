"""agent.py behind a middleware that reads each request, and holds it until the file GATE exists."""

import asyncio
import os

import agent
import uvicorn


async def app(scope, receive, send):
    messages = [await receive()]
    while messages[-1].get("more_body"):
        messages.append(await receive())
    while not await asyncio.to_thread(os.path.exists, os.environ["GATE"]):
        await asyncio.sleep(0.02)

    async def replay():
        return messages.pop(0) if messages else await receive()

    await agent.app(scope, replay, send)


uvicorn.run(app, port=agent.PORT, log_level="warning", lifespan="off")
