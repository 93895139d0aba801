"""One request with each HTTP library. Each function gives the response's text, and tells `on_piece` of each piece."""

import json
import ssl
from importlib import import_module

# Making one for each client would take most of a test's time.
TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
HEADERS = {"content-type": "application/json", "authorization": "Bearer header-secret"}


def fetch_blocking(library, url, body, on_piece, timeout):
    data = json.dumps(body).encode()
    if library == "requests":
        import requests

        with requests.post(url, data, headers=HEADERS, stream=True, timeout=timeout) as response:
            return read(response.iter_content(None), on_piece)
    if library == "botocore":
        from botocore.awsrequest import AWSRequest
        from botocore.httpsession import URLLib3Session

        request = AWSRequest("POST", url, HEADERS, data, stream_output=True).prepare()
        return read(URLLib3Session(timeout=timeout).send(request).raw.stream(decode_content=True), on_piece)
    client = import_module(library.removesuffix("-sync")).Client(verify=TLS, timeout=timeout, follow_redirects=True)
    with client, client.stream("POST", url, content=data, headers=HEADERS) as response:
        return read(response.iter_bytes(), on_piece)


async def fetch_async(library, url, body, on_piece, timeout):
    if library == "aiohttp":
        import aiohttp

        session = aiohttp.ClientSession(headers=HEADERS, timeout=aiohttp.ClientTimeout(total=timeout))
        async with session, session.post(url, json=body) as response:
            return await read_async(response.content.iter_any(), on_piece)
    client = import_module(library).AsyncClient(verify=TLS, timeout=timeout, follow_redirects=True)
    async with client, client.stream("POST", url, content=json.dumps(body), headers=HEADERS) as response:
        return await read_async(response.aiter_bytes(), on_piece)


def read(pieces, on_piece):
    text = ""
    for piece in pieces:
        text += piece.decode()
        if on_piece():
            break
    return text


async def read_async(pieces, on_piece):
    text = ""
    async for piece in pieces:
        text += piece.decode()
        if await on_piece():
            break
    return text
