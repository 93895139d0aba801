"""Gives a2a-sdk's client each `[status, text]` in its argument as a reply, and prints how its exception is read."""

import asyncio
import json
import sys

import httpx
from a2a import types
from a2a.client.transports.jsonrpc import JsonRpcTransport

from a2ascope.wire.errors import decode_thrown


async def read_failure(status, text):
    http = httpx.AsyncClient(transport=httpx.MockTransport(lambda _: httpx.Response(status, text=text)))
    is_old = hasattr(types, "TaskQueryParams")
    transport = JsonRpcTransport(http, None if is_old else types.AgentCard(), url="http://agent.example")
    try:
        await transport.get_task((types.TaskQueryParams if is_old else types.GetTaskRequest)(id="t"))
    except Exception as thrown:
        error = decode_thrown(thrown)
        return error.layer, error.type


print(json.dumps([asyncio.run(read_failure(*reply)) for reply in json.loads(sys.argv[1])]))
