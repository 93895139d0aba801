"""What real clients raise, read as the failure that it was."""

import asyncio
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import aiohttp
import grpc
import httpx
import pytest
import requests

from a2ascope.wire.errors import decode_thrown
from a2ascope.wire.model import CallError
from a2ascope.wire.reply import decode_reply


@pytest.fixture
def port():
    """A loopback socket that refuses connections until it is told to listen, and then never answers."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held


async def with_httpx(url, timeout):
    async with httpx.AsyncClient(trust_env=False, timeout=httpx.Timeout(None, read=timeout)) as client:
        await client.get(url)


async def with_aiohttp(url, timeout):
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(sock_read=timeout)) as session:
        await session.get(url)


async def with_requests(url, timeout):
    with requests.Session() as session:
        session.trust_env = False
        session.get(url, timeout=(None, timeout))


def failure_of(get, port, timeout=None):
    try:
        asyncio.run(get(f"http://127.0.0.1:{port.getsockname()[1]}", timeout))
    except Exception as error:
        read = decode_thrown(error)
        return read.layer, read.type


@pytest.mark.parametrize("get", [with_httpx, with_aiohttp, with_requests])
def test_a_refused_connection_has_the_systems_code(get, port):
    assert failure_of(get, port) == ("connection", "ECONNREFUSED")


@pytest.mark.parametrize(
    ("get", "name"), [(with_httpx, "ReadTimeout"), (with_aiohttp, "SocketTimeoutError"), (with_requests, "ReadTimeout")]
)
def test_a_timeout_keeps_its_name(get, name, port):
    port.listen()
    assert failure_of(get, port, timeout=0.05) == ("connection", name)


def test_grpc_has_its_status(port):
    address = f"127.0.0.1:{port.getsockname()[1]}"
    with (
        grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel,
        pytest.raises(grpc.RpcError) as raised,
    ):
        channel.unary_unary("/lf.a2a.v1.A2AService/GetTask")(b"")
    assert decode_thrown(raised.value).layer == "connection"
    assert decode_thrown(raised.value).type == "UNAVAILABLE"


def test_anything_else_keeps_its_name_in_the_layer_that_the_caller_gives():
    assert decode_thrown(ValueError("No")) == CallError("rpc", "ValueError", "No")
    assert decode_thrown(ValueError("No"), "connection") == CallError("connection", "ValueError", "No")
    assert decode_thrown(asyncio.CancelledError()) == CallError("connection", "CancelledError", "")
    assert decode_thrown(socket.gaierror(socket.EAI_NONAME, "Name or service not known")).type == "ENOTFOUND"


def test_an_exception_that_is_its_own_cause_or_has_no_text_is_read_too():
    class MuteError(Exception):
        def __str__(self):
            raise RuntimeError

    circular = ValueError("No")
    circular.__cause__ = circular
    assert decode_thrown(circular).type == "ValueError"
    assert decode_thrown(MuteError()) == CallError("rpc", "Error", "")


@pytest.mark.parametrize("line", ["0.3", "1.x"])
def test_the_official_clients_error_has_the_layer_and_type_of_the_reply(line):
    python = sys.executable if line == "1.x" else os.environ.get("A2ASCOPE_TEST_PYTHON_V03")
    if not python:
        pytest.skip("Run this with: node scripts/python.js test")
    errors = [{"code": code, "message": "No"} for code in (-32001, -32007, -32601, -32603, -32050)]
    replies = [(200, json.dumps({"jsonrpc": "2.0", "id": 1, "error": error})) for error in errors] + [(502, "Gone")]
    script = Path(__file__).with_name("official_client.py")
    printed = subprocess.check_output([python, script, json.dumps(replies)])
    expected = [decode_reply("GetTask", *reply).error for reply in replies]
    assert json.loads(printed) == [[error.layer, error.type] for error in expected]
