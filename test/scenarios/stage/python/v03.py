"""The official SDK's 0.3 line. v1.py has the same functions."""

from a2a import types
from a2a.client import ClientCallContext, ClientConfig, ClientFactory
from a2a.server.apps import A2AStarletteApplication
from a2a.server.apps.rest.rest_adapter import RESTAdapter
from a2a.server.request_handlers import DefaultRequestHandler
from starlette.routing import Route

TRANSPORTS = ["JSONRPC", "HTTP+JSON"]
USER = types.Role.user


def part(text):
    return types.Part(types.TextPart(text=text))


def state(name):
    return types.TaskState(name)


def routes(card, **parts):
    card = types.AgentCard.model_validate(card)
    handler = DefaultRequestHandler(**parts)
    rest = [
        Route(f"/rest{path}", serve, methods=[verb])
        for (path, verb), serve in RESTAdapter(card, handler).routes().items()
    ]
    # As Express's limit.
    rpc = A2AStarletteApplication(card, handler, max_content_length=100_000)
    return [*rpc.routes(rpc_url="/rpc"), *rest]


def client(http, card, *, streaming=True, wait=True, push=None):
    config = ClientConfig(httpx_client=http, supported_transports=TRANSPORTS, streaming=streaming, polling=not wait)
    config.push_notification_configs = [types.PushNotificationConfig(**push)] if push else []
    return ClientFactory(config).create(card)


def send(client, message, headers, timeout):
    return client.send_message(
        message, context=ClientCallContext(state={"http_kwargs": {"headers": headers, "timeout": timeout}})
    )


def subscribe(client, task_id):
    return client.resubscribe(types.TaskIdParams(id=task_id))


def get(client, task_id):
    return client.get_task(types.TaskQueryParams(id=task_id))


def cancel(client, task_id):
    return client.cancel_task(types.TaskIdParams(id=task_id))


def as_json(result):
    # The client gives the task so far, and the event if there was one.
    item = (result[1] or result[0]) if isinstance(result, tuple) else result
    return item.model_dump(mode="json", by_alias=True, exclude_none=True)


def update_status(updater, name, message):
    return updater.update_status(state(name), message, final=name != "working")
