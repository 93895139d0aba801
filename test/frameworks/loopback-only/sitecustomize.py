"""Stops a Python process from looking up or dialling anything but loopback, and says when it tries."""

import sys

LOOPBACK = (None, "", "localhost", "127.0.0.1", "::1")


def refuse_other_hosts(event, args):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = args[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(args[1], tuple):
        host = args[1][0]
    else:
        return
    if (host.decode() if isinstance(host, bytes) else host) not in LOOPBACK:
        print(f"Tried to leave loopback, for {host}", file=sys.stderr, flush=True)
        raise OSError(f"{host} is not loopback")


sys.addaudithook(refuse_other_hosts)
