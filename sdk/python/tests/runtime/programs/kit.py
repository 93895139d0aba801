"""What differs between a2a-sdk 0.3 and 1.x."""

import json
from uuid import uuid4

import grpc
import httpx
from a2a import types
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.server.request_handlers import DefaultRequestHandler, GrpcHandler
from a2a.server.tasks import BasePushNotificationSender, InMemoryPushNotificationConfigStore, InMemoryTaskStore

IS_OLD = hasattr(types, "TextPart")


def state(name):
    return types.TaskState(name) if IS_OLD else types.TaskState.Value(f"TASK_STATE_{name.upper().replace('-', '_')}")


def part(text):
    return types.Part(root=types.TextPart(text=text)) if IS_OLD else types.Part(text=text)


def make_card(name, url, grpc_address):
    urls = {"JSONRPC": url, "HTTP+JSON": f"{url}/rest", "GRPC": grpc_address}
    if IS_OLD:
        others = [types.AgentInterface(url=at, transport=binding) for binding, at in urls.items()]
        endpoints = {"url": url, "additional_interfaces": others}
    else:
        interfaces = [
            types.AgentInterface(url=at, protocol_binding=b, protocol_version="1.0") for b, at in urls.items()
        ]
        endpoints = {"supported_interfaces": interfaces}
    return types.AgentCard(
        name=name,
        description="Does as it is told",
        version="1.2.3",
        capabilities=types.AgentCapabilities(streaming=True, push_notifications=True),
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
        skills=[types.AgentSkill(id="obey", name="Obey", description="Takes steps", tags=["test"])],
        **endpoints,
    )


def make_handler(executor, card):
    store = InMemoryPushNotificationConfigStore()
    push = {"push_config_store": store, "push_sender": BasePushNotificationSender(httpx.AsyncClient(), store)}
    return DefaultRequestHandler(executor, InMemoryTaskStore(), *([] if IS_OLD else [card]), **push)


def make_routes(handler, card):
    if IS_OLD:
        from a2a.server.apps import A2AStarletteApplication
        from a2a.server.apps.rest.rest_adapter import RESTAdapter
        from starlette.routing import Route

        rest = RESTAdapter(card, handler).routes().items()
        rest_routes = [Route(f"/rest{path}", endpoint, methods=[method]) for (path, method), endpoint in rest]
        return [*A2AStarletteApplication(card, handler).routes(), *rest_routes]
    from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes

    rest_routes = create_rest_routes(handler, path_prefix="/rest")
    return [*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/"), *rest_routes]


async def serve_grpc(handler, card, address):
    if IS_OLD:
        from a2a.grpc import a2a_pb2_grpc
    else:
        from a2a.types import a2a_pb2_grpc
    server = grpc.aio.server()
    a2a_pb2_grpc.add_A2AServiceServicer_to_server(
        GrpcHandler(card, handler) if IS_OLD else GrpcHandler(handler), server
    )
    server.add_insecure_port(address)
    await server.start()
    return server


async def connect(http, url, binding="JSONRPC", stream=False, polling=False):
    bindings = {"supported_transports" if IS_OLD else "supported_protocol_bindings": [binding]}
    config = ClientConfig(
        httpx_client=http,
        streaming=stream,
        polling=polling,
        use_client_preference=True,
        grpc_channel_factory=grpc.aio.insecure_channel,
        **bindings,
    )
    return ClientFactory(config).create(await A2ACardResolver(http, url).get_agent_card())


async def send(client, steps):
    """The id of the task."""
    role = types.Role.user if IS_OLD else types.Role.ROLE_USER
    message = types.Message(message_id=str(uuid4()), role=role, parts=[part(json.dumps(steps))])
    events = [
        event async for event in client.send_message(message if IS_OLD else types.SendMessageRequest(message=message))
    ]
    return events[0][0].id if IS_OLD else events[0].task.id


async def is_completed(client, task_id):
    task = await client.get_task((types.TaskQueryParams if IS_OLD else types.GetTaskRequest)(id=task_id))
    return task.status.state == state("completed")
