"""Keeps Phoenix's gRPC listener shut. It would bind every interface, and no setting changes that.

Phoenix loads this as a gRPC interceptor, just before it would listen.
"""

from typing import Any

from grpc.aio import ServerInterceptor
from phoenix.server.grpc_server import GrpcServer


async def _stay_shut(_: GrpcServer) -> None:
    return None


GrpcServer.__aenter__ = _stay_shut


class PassThrough(ServerInterceptor):
    async def intercept_service(self, continuation: Any, handler_call_details: Any) -> Any:
        return await continuation(handler_call_details)
