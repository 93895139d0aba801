"""The official SDK's 1.x line. v03.py has the same functions."""

from a2a import types
from a2a.client import ClientCallContext, ClientConfig, ClientFactory
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from google.protobuf.json_format import MessageToDict, ParseDict

TRANSPORTS = ["JSONRPC", "HTTP+JSON"]
USER = types.Role.ROLE_USER


def part(text):
    return types.Part(text=text)


def state(name):
    return types.TaskState.Value(f"TASK_STATE_{name.upper().replace('-', '_')}")


def routes(card, **parts):
    card = ParseDict(card, types.AgentCard())
    card.skills.add(id="obey", name="Obey", description="Does what the scenario says", tags=["test"])
    handler = DefaultRequestHandler(agent_card=card, **parts)
    return [
        *create_agent_card_routes(card),
        *create_jsonrpc_routes(handler, "/rpc"),
        *create_rest_routes(handler, path_prefix="/rest"),
    ]


def client(http, card, *, streaming=True, wait=True, push=None):
    config = ClientConfig(
        httpx_client=http, supported_protocol_bindings=TRANSPORTS, streaming=streaming, polling=not wait
    )
    config.push_notification_config = types.TaskPushNotificationConfig(**push) if push else None
    return ClientFactory(config).create(card)


def send(client, message, headers, timeout):
    context = ClientCallContext(service_parameters=headers, timeout=timeout)
    return client.send_message(types.SendMessageRequest(message=message), context=context)


def subscribe(client, task_id):
    return client.subscribe(types.SubscribeToTaskRequest(id=task_id))


def get(client, task_id):
    return client.get_task(types.GetTaskRequest(id=task_id))


def cancel(client, task_id):
    return client.cancel_task(types.CancelTaskRequest(id=task_id))


def as_json(result):
    is_wrapped = isinstance(result, types.StreamResponse)
    return MessageToDict(getattr(result, result.WhichOneof("payload")) if is_wrapped else result)


def update_status(updater, name, message):
    return updater.update_status(state(name), message)
