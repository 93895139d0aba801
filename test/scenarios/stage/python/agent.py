"""An agent on the official SDK and uvicorn, with no a2ascope code, that does what a scenario's functions say."""

import asyncio
import os
import socket

import uvicorn
from a2a.server.agent_execution import AgentExecutor
from a2a.server.tasks import (
    BasePushNotificationSender,
    InMemoryPushNotificationConfigStore,
    InMemoryTaskStore,
    PushNotificationSender,
    TaskUpdater,
)
from a2a.types import Task, TaskStatus
from direction import listen, play, say
from kit import ACTIONS, CALLS, http, sdk
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response


class Executor(AgentExecutor):
    def __init__(self, outlives_cancel):
        self.outlives_cancel = outlives_cancel

    async def execute(self, context, event_queue):
        if context.current_task is None:
            status = TaskStatus(state=sdk.state("submitted"))
            task = Task(id=context.task_id, context_id=context.context_id, status=status, history=[context.message])
            await event_queue.enqueue_event(task)
        details = {"text": context.get_user_input(), "isContinued": context.current_task is not None}
        await play_turn("execute", context, event_queue, outlives_cancel=self.outlives_cancel, **details)

    async def cancel(self, context, event_queue):
        await play_turn("cancel", context, event_queue)


async def play_turn(cue, context, event_queue, **details):
    updater = TaskUpdater(event_queue, context.task_id, context.context_id)

    async def state(name, text=None):
        message = None if text is None else updater.new_agent_message([sdk.part(text)])
        await sdk.update_status(updater, name, message)

    async def artifact(text, id="answer", append=False, last_chunk=False):
        await updater.add_artifact([sdk.part(text)], id, append=append, last_chunk=last_chunk)

    actions = {**ACTIONS, "state": state, "artifact": artifact}
    await play(cue, actions, CALLS, taskId=context.task_id, contextId=context.context_id, **details)


class ScriptedPushSender(PushNotificationSender):
    async def send_notification(self, *_):
        await play("push", ACTIONS, CALLS)


def scripted_routes(app):
    """Lets the scenario's routes answer a request ahead of the agent's own."""

    async def serve(scope, receive, send):
        request = Request(scope, receive)
        body = await request.body()
        details = {"method": request.method, "url": request.url.path, "headers": dict(request.headers)}
        verdict = await play("request", **details, body=body.decode())
        if "status" in verdict:
            return await Response(verdict["body"], verdict["status"], verdict["headers"])(scope, receive, send)
        unread = [{"type": "http.request", "body": body}]

        async def receive_again():
            return unread.pop() if unread else await receive()

        async def send_without_end(message):
            await send({**message, "more_body": True})

        if not verdict["neverEnds"]:
            return await app(scope, receive_again, send)
        await app(scope, receive_again, send_without_end)
        await receive()

    return serve


async def serve():
    listener = socket.create_server(("127.0.0.1", int(os.environ["STAGE_PORT"])))
    setup = await play("setup", url=f"http://127.0.0.1:{listener.getsockname()[1]}")
    push_store = InMemoryPushNotificationConfigStore()
    routes = sdk.routes(
        setup["card"],
        agent_executor=Executor(setup["outlivesCancel"]),
        task_store=InMemoryTaskStore(),
        push_config_store=push_store,
        push_sender=ScriptedPushSender() if setup["hasPushSender"] else BasePushNotificationSender(http, push_store),
    )
    app = Starlette(routes=routes, middleware=[Middleware(scripted_routes)] if setup["hasRoutes"] else [])
    # By default uvicorn closes an idle connection just as httpx stops reusing it, and the two race.
    config = uvicorn.Config(
        app, lifespan="off", log_level="warning", timeout_keep_alive=600, timeout_graceful_shutdown=0
    )
    say(listening=True)
    await uvicorn.Server(config).serve([listener])


async def main():
    await asyncio.wait(
        [asyncio.create_task(listen()), serving := asyncio.create_task(serve())], return_when="FIRST_COMPLETED"
    )
    serving.result()


asyncio.run(main())
