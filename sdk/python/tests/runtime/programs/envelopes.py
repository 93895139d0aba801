"""Agents on no framework, which pass envelopes along a route. argv: the server, then the port."""

import asyncio
import json
import sys

import aiohttp
from aiohttp import web

import a2ascope

CARD = {"name": "Bare", "url": "http://agent.example/a2a", "capabilities": {}, "skills": []}


async def pass_on(envelope):
    if not envelope["route"]:
        return {"done": True}
    (name, url), *rest = envelope["route"]
    async with aiohttp.ClientSession() as session, a2ascope.trace_call(name, {"route": rest}) as call:  # noqa: SIM117
        async with session.post(url, json={"route": rest}) as response:
            return call.reply(await response.json())


def events(request):
    for state in ("working", "completed"):
        event = {"kind": "status-update", "taskId": "t", "contextId": "c", "status": {"state": state}}
        yield f"data: {json.dumps({'jsonrpc': '2.0', 'id': request['id'], 'result': event})}\n\n".encode()


async def on_envelope(request):
    return web.json_response(await pass_on(await request.json()))


async def on_a2a(request):
    body = await request.json()
    if body["method"] != "message/stream":
        raise RuntimeError("only streams")
    response = web.StreamResponse(headers={"content-type": "text/event-stream"})
    await response.prepare(request)
    for event in events(body):
        await response.write(event)
    return response


async def on_card(_request):
    response = web.json_response(CARD)
    response.enable_compression()
    return response


async def plain_app(scope, receive, send):
    if scope["type"] != "http":
        return
    if scope["path"] == "/locked":
        await send({"type": "http.response.start", "status": 401})
        return await send({"type": "http.response.body"})
    body = b""
    while (message := await receive()).get("more_body"):
        body += message["body"]
    request = json.loads(body + message.get("body", b"") or "{}")
    if scope["path"] == "/a2a" and request["method"] != "message/stream":
        raise RuntimeError("only streams")
    if scope["path"] == "/a2a":
        kind, pieces = b"text/event-stream", events(request)
    else:
        kind, pieces = b"application/json", [json.dumps(await pass_on(request) if request else CARD).encode()]
    await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", kind)]})
    for piece in pieces:
        await send({"type": "http.response.body", "body": piece, "more_body": True})
    await send({"type": "http.response.body"})


server, port = sys.argv[1], int(sys.argv[2])
if server == "aiohttp":
    app = web.Application()
    app.add_routes([web.post("/inbox", on_envelope), web.post("/a2a", on_a2a)])
    app.add_routes([web.get("/.well-known/agent-card.json", on_card)])
    web.run_app(app, host="127.0.0.1", port=port, print=None)
elif server == "uvicorn":
    import uvicorn

    uvicorn.run(plain_app, port=port, log_level="critical")
else:
    from hypercorn import Config
    from hypercorn.asyncio import serve

    asyncio.run(serve(plain_app, Config.from_mapping(bind=f"127.0.0.1:{port}", loglevel="critical")))
