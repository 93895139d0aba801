"""A script that calls agents, with no a2ascope code."""

import asyncio

from direction import listen, play
from kit import ACTIONS, CALLS


async def main():
    await asyncio.gather(listen(), play("run", ACTIONS, CALLS))


asyncio.run(main())
