"""a2a-sdk's clients. Over HTTP a call is recorded from its bytes, and a wrapper only says who calls whom."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ..record.agents import AgentRef, host_of
from ..record.call import Call
from ..record.guard import warn_once
from ..record.interventions import make_abortable, refusal_of
from ..record.outgoing import required_headers
from ..record.scope import Peer, Scope, as_outgoing, current_scope, place_child
from ..record.trace_context import trace_headers
from ..wire.card import Card
from ..wire.model import Binding, Method
from .operations import Operation, held_card, operation_wrappers, read_request
from .patch import Function, note, patch, patch_method

# 0.3's `get_card` is left out, since it mostly makes no request.
_METHODS: dict[str, Method] = {
    "send_message": "SendMessage",
    "send_message_streaming": "SendStreamingMessage",
    "get_task": "GetTask",
    "list_tasks": "ListTasks",
    "cancel_task": "CancelTask",
    "resubscribe": "SubscribeToTask",
    "subscribe": "SubscribeToTask",
    "set_task_callback": "CreateTaskPushNotificationConfig",
    "create_task_push_notification_config": "CreateTaskPushNotificationConfig",
    "get_task_callback": "GetTaskPushNotificationConfig",
    "get_task_push_notification_config": "GetTaskPushNotificationConfig",
    "list_task_push_notification_configs": "ListTaskPushNotificationConfigs",
    "delete_task_push_notification_config": "DeleteTaskPushNotificationConfig",
    "get_extended_agent_card": "GetExtendedAgentCard",
}
_OPTIONS = "_a2ascope_options"


class _Options(NamedTuple):
    name: str | None
    callee: str | None
    card: Card | None


def hook_grpc(module: Any) -> None:
    transport = getattr(module, "GrpcTransport", None) or module.CompatGrpcTransport
    for name, wrap in _WRAPPERS.items():
        patch(transport, name, wrap)
    patch(transport, "_get_grpc_metadata", _wrap_metadata)


def _wrap_metadata(original: Function) -> Function:
    def metadata(*args: Any, **kwargs: Any) -> Any:
        entries, added = original(*args, **kwargs), required_headers()
        return [*(entry for entry in entries or () if entry[0] not in added), *added.items()] if added else entries

    return metadata


def hook_client(client: object, name: str | None, callee: str | None) -> None:
    try:
        # Below the client's interceptors and its tenant, a method's arguments are what is really sent.
        transport = getattr(client, "_transport", client)
        transport = getattr(transport, "_base", transport)
        if not hasattr(transport, "send_message") or (transport is client and hasattr(client, "add_interceptor")):
            raise TypeError(f"{type(client).__name__} is neither a client with a transport, nor a transport")
        known = _options_of(transport)
        note(transport, _OPTIONS, _Options(name or known.name, callee or known.callee, held_card(client) or known.card))
        for method, wrap in _WRAPPERS.items():
            patch_method(transport, method, wrap)
    except Exception as error:
        warn_once("wrap_client", f"wrap_client left its argument as it was: {error}")


def _options_of(transport: object) -> _Options:
    if _OPTIONS not in vars(transport):
        note(transport, _OPTIONS, _Options(None, None, held_card(transport)))
    options: _Options = vars(transport)[_OPTIONS]
    return options


def _prepare(transport: object, method: Method, args: list[Any]) -> Callable[[], Operation] | None:
    outer = current_scope()
    # One wrapped transport may be built on another.
    if outer.dialing is not None or outer.peer:
        return None
    options = _options_of(transport)
    scope = outer.but(agent=AgentRef(options.name)) if options.name else outer
    if hasattr(transport, "httpx_client"):
        return partial(Operation, scope.but(peer=Peer(options.callee, options.card)))
    return partial(_begin, scope, transport, method, args[0] if args else None)


def _begin(scope: Scope, transport: object, method: Method, params: object) -> Operation:
    _, callee, card = _options_of(transport)
    binding: Binding = "GRPC" if hasattr(transport, "_get_grpc_metadata") else "CUSTOM"
    placement = as_outgoing(place_child(scope), method)
    placement.callee = callee
    call = Call("client", read_request(method, params, binding), placement)
    if card:
        call.recording.describe_callee(card)
        if address := next((endpoint.url for endpoint in card.endpoints if endpoint.binding == binding), None):
            call.recording.describe_target(host_of(address if "://" in address else f"http://{address}"))
    call.open()
    operation = Operation(scope.but(dialing=trace_headers(placement.context)), call)
    operation.refusal = refusal_of(call)
    operation.breaker = None if operation.refusal else make_abortable(call)
    return operation


_WRAPPERS = operation_wrappers(_METHODS, _prepare)
