"""A script that talks to the helpdesk by streaming, by polling and by push, and answers a request for input."""

import asyncio
import os
import secrets
import socket
from uuid import uuid4

import httpx
import uvicorn
from a2a.client import Client, ClientConfig, ClientFactory
from a2a.client.card_resolver import A2ACardResolver
from a2a.helpers import get_stream_response_text, new_text_message
from a2a.types import GetTaskRequest, Role, SendMessageRequest, Task, TaskPushNotificationConfig, TaskState
from asking import text_of
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

RUNNING = (TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING)

# The turns share a context, which makes them one conversation.
CONTEXT_ID = str(uuid4())


def request_for(text: str, task_id: str | None = None) -> SendMessageRequest:
    print(f"user: {text}")
    return SendMessageRequest(message=new_text_message(text, None, CONTEXT_ID, task_id, Role.ROLE_USER))


async def send(client: Client, request: SendMessageRequest) -> Task:
    [reply] = [reply async for reply in client.send_message(request)]
    return reply.task


async def by_streaming(client: Client, text: str) -> str:
    events = client.send_message(request_for(text))
    return "".join([get_stream_response_text(event) async for event in events if event.HasField("artifact_update")])


async def by_polling(client: Client, text: str) -> str:
    request = request_for(text)
    request.configuration.return_immediately = True
    task = await send(client, request)
    while task.status.state in RUNNING:
        await asyncio.sleep(0.3)
        task = await client.get_task(GetTaskRequest(id=task.id))
    return text_of(task)


async def by_push(client: Client, text: str) -> str:
    token, settled = secrets.token_urlsafe(), asyncio.Event()

    async def webhook(push: Request) -> Response:
        if not secrets.compare_digest(push.headers.get("x-a2a-notification-token", "").encode(), token.encode()):
            return Response(status_code=401)
        update = (await push.json()).get("statusUpdate")
        if update and TaskState.Value(update["status"]["state"]) not in RUNNING:
            settled.set()
        return Response(status_code=204)

    listener = socket.create_server(("127.0.0.1", 0))
    app = Starlette(routes=[Route("/", webhook, methods=["POST"])])
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    serving = asyncio.create_task(server.serve([listener]))

    request = request_for(text)
    request.configuration.return_immediately = True
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
    request.configuration.task_push_notification_config.CopyFrom(TaskPushNotificationConfig(url=url, token=token))
    task = await send(client, request)
    await settled.wait()
    server.should_exit = True
    await serving
    return text_of(await client.get_task(GetTaskRequest(id=task.id)))


async def with_consent(client: Client, text: str) -> str:
    task = await send(client, request_for(text))
    if task.status.state == TaskState.TASK_STATE_INPUT_REQUIRED:
        print(f"answer: {text_of(task)}")
        task = await send(client, request_for("Yes, please.", task.id))
    return text_of(task)


async def main() -> None:
    async with httpx.AsyncClient(timeout=120) as http:
        card = await A2ACardResolver(http, os.environ["HELPDESK_URL"]).get_agent_card()
        streaming = ClientFactory(ClientConfig(streaming=True, httpx_client=http)).create(card)
        plain = ClientFactory(ClientConfig(streaming=False, httpx_client=http)).create(card)
        print("answer:", await by_streaming(streaming, "Where is order 1041?"))
        print("answer:", await by_polling(plain, "Has order 1042 been sent?"))
        print("answer:", await by_push(plain, "Tell me when you have found order 1043."))
        print("answer:", await with_consent(plain, "I would like a refund for order 1044."))


if __name__ == "__main__":
    asyncio.run(main())
