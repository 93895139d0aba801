"""What a scenario's functions can have done, on the line of the official SDK that STAGE_SDK names."""

import os
import time
from contextlib import aclosing
from importlib import import_module
from uuid import uuid4

import httpx
from a2a.client import A2ACardResolver
from a2a.types import Message
from direction import play

sdk = import_module("v03" if os.environ["STAGE_SDK"] == "0.3" else "v1")
http = httpx.AsyncClient(timeout=None, trust_env=False, follow_redirects=True)

cards = []
plans = []


async def connect(url):
    card = await A2ACardResolver(http, url).get_agent_card()
    # This is where a card that the client cannot use is refused.
    sdk.client(http, card)
    cards.append(card)
    return len(cards) - 1


def send_message(peer, text, streaming, wait=True, push=None, headers=None, timeout=None, **ids):
    message = Message(role=sdk.USER, parts=[sdk.part(text)], **{"message_id": str(uuid4()), **ids})
    client = sdk.client(http, cards[peer], streaming=streaming, wait=wait, push=push)
    return sdk.send(client, message, headers or {}, timeout)


async def send(**request):
    [result] = [result async for result in send_message(streaming=False, **request)]
    return sdk.as_json(result)


async def read(events, reader):
    async with aclosing(events):
        async for event in events:
            if not await play(reader, event=sdk.as_json(event)):
                break


async def stream(reader, **request):
    await read(send_message(streaming=True, **request), reader)


async def subscribe(reader, peer, task_id):
    await read(sdk.subscribe(sdk.client(http, cards[peer]), task_id), reader)


async def get(peer, task_id):
    return sdk.as_json(await sdk.get(sdk.client(http, cards[peer]), task_id))


async def cancel(peer, task_id):
    return sdk.as_json(await sdk.cancel(sdk.client(http, cards[peer]), task_id))


async def fetch(url, method="GET", headers=None, body=None):
    import aiohttp

    async with aiohttp.ClientSession() as session, session.request(method, url, headers=headers, data=body) as reply:
        return {
            "status": reply.status,
            "url": str(reply.url),
            "headers": dict(reply.headers),
            "body": await reply.text(),
        }


async def declare_plan(steps, name=None):
    import a2ascope

    plans.append(
        a2ascope.declare_plan(
            [{"id": step["id"], "depends_on": step.get("dependsOn", [])} for step in steps], name=name
        )
    )


async def step(plan, step_id, body):
    with plans[plan].step(step_id):
        return await play(body, ACTIONS, CALLS)


async def block(seconds):
    time.sleep(seconds)


async def log(text):
    print(text, flush=True)


ACTIONS = {action.__name__: action for action in (block, log, declare_plan)}
CALLS = {call.__name__: call for call in (connect, send, stream, subscribe, get, cancel, fetch, step)}
