"""a2a-sdk's request handlers. Behind HTTP a call is recorded from its bytes, and the handler only says whose it is.

Behind gRPC, or with no transport at all, the call is recorded here.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ..record.agents import AgentRef, learn_own_card
from ..record.call import Call
from ..record.guard import warn_once
from ..record.hosting import note_hosted
from ..record.http_call import read_headers
from ..record.incoming import remember_send
from ..record.reporter import announce_if_up
from ..record.scope import Scope, as_outgoing, current_scope, note_arrival, place_child, place_incoming, scope_of
from ..record.trace_context import read_trace_headers
from ..wire.card import Card
from ..wire.model import Binding, Method, is_send
from .executor import hook_executor
from .operations import Operation, held_card, operation_wrappers, read_request
from .patch import after_init, note, patch, patch_method

_METHODS: dict[str, Method] = {
    "on_message_send": "SendMessage",
    "on_message_send_stream": "SendStreamingMessage",
    "on_get_task": "GetTask",
    "on_list_tasks": "ListTasks",
    "on_cancel_task": "CancelTask",
    "on_resubscribe_to_task": "SubscribeToTask",
    "on_subscribe_to_task": "SubscribeToTask",
    "on_set_task_push_notification_config": "CreateTaskPushNotificationConfig",
    "on_create_task_push_notification_config": "CreateTaskPushNotificationConfig",
    "on_get_task_push_notification_config": "GetTaskPushNotificationConfig",
    "on_list_task_push_notification_config": "ListTaskPushNotificationConfigs",
    "on_list_task_push_notification_configs": "ListTaskPushNotificationConfigs",
    "on_delete_task_push_notification_config": "DeleteTaskPushNotificationConfig",
    "on_get_extended_agent_card": "GetExtendedAgentCard",
}
_HANDLERS = ("DefaultRequestHandler", "DefaultRequestHandlerV2", "LegacyRequestHandler")
_TRANSPORTS = ("JSONRPCHandler", "RESTHandler", "GrpcHandler", "JsonRpcDispatcher", "RestDispatcher")
_AGENT = "_a2ascope_agent"


def hook_handlers(module: Any) -> None:
    for handler in filter(None, map(vars(module).get, _HANDLERS)):
        patch(handler, "__init__", partial(after_init, _host))
        # For handlers that were made before the SDK started.
        for name, wrap in _WRAPPERS.items():
            patch(handler, name, wrap)


def hook_transports(module: Any) -> None:
    """They show a handler of any class and, in 0.3, its card."""
    for transport in filter(None, map(vars(module).get, _TRANSPORTS)):
        patch(transport, "__init__", partial(after_init, lambda made: _host(made.request_handler, held_card(made))))


def hook_handler(handler: object, name: str | None) -> None:
    try:
        if not hasattr(handler, "on_message_send"):
            raise TypeError(f"{type(handler).__name__} is not a request handler")
        _host(handler, name=name)
    except Exception as error:
        warn_once("wrap_handler", f"wrap_handler left its argument as it was: {error}")


def _host(handler: object, card: Card | None = None, name: str | None = None) -> AgentRef:
    """Counts a handler's agent among those that this process is ready to serve."""
    agent: AgentRef | None = vars(handler).get(_AGENT)
    if not agent:
        agent = AgentRef(card=held_card(handler))
        note(handler, _AGENT, agent)
        note_hosted(agent)
        for method, wrap in _WRAPPERS.items():
            patch_method(handler, method, wrap)
    agent.name, agent.card = name or agent.name, card or agent.card
    if agent.card:
        learn_own_card(agent.card)
    announce_if_up()
    return agent


def _prepare(handler: object, method: Method, args: list[Any]) -> Callable[[], Operation] | None:
    hosted: AgentRef = vars(handler).get(_AGENT) or _host(handler)
    if (executor := getattr(handler, "agent_executor", None)) is not None:
        hook_executor(executor)
    outer = current_scope()
    if outer.incoming:
        outer.incoming.confirm(method)
    owner = outer.owner() if outer.owner else None
    # Whatever a handler is asked while a call is being served, outside its executor, is part of that call.
    if owner and owner.role == "call" and owner.side == "server" and outer.dialing is None:
        is_running = outer.incoming.is_running if outer.incoming else not owner.ended
        if is_running and not (outer.incoming and outer.incoming.is_hand_off):
            outer.agent.name = outer.agent.name or hosted.name
            outer.agent.card = outer.agent.card or hosted.card
            return None
    return partial(_begin, outer, AgentRef(hosted.name, hosted.card, is_callee=True), method, args)


def _begin(outer: Scope, agent: AgentRef, method: Method, args: list[Any]) -> Operation:
    state = getattr(args[1], "state", None) if len(args) > 1 else None
    state = state if isinstance(state, Mapping) else {}
    binding: Binding = "CUSTOM"
    headers = state.get("headers")
    if grpc := state.get("grpc_context"):
        binding, headers = "GRPC", read_headers(pair for pair in grpc.invocation_metadata() if pair[0][-4:] != "-bin")
    caller = read_trace_headers(headers) or read_trace_headers(outer.dialing)
    if caller or headers or not outer.owner:
        placement = place_incoming(agent, caller, method)
    else:
        placement = as_outgoing(place_child(outer), method)
        placement.agent = agent
    call = Call("server", read_request(method, args[0], binding), placement)
    if headers:
        call.describe_headers(headers)
    call.open()
    scope = scope_of(call.recording, note_arrival("send" if is_send(method) else method))
    if is_send(method):
        remember_send(call, scope)
    return Operation(scope, call)


_WRAPPERS = operation_wrappers(_METHODS, _prepare)
