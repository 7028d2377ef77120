"""Connections between nodes: mutual TLS, with both certificates pinned."""

import re
import socket
import ssl
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager

import trio

from hive.cluster.frames import LinkLost, why_broken
from hive.cluster.identity import as_text
from hive.errors import Conflict, Invalid

DEFAULT_PORT = 47822
HANDSHAKE_SECONDS = 10
_CONNECT_SECONDS = 3
_EVERY_INTERFACE = ("", "0.0.0.0", "::")

Secured = trio.SSLStream[trio.SocketStream]


def split_address(address: str) -> tuple[str, int]:
    found = re.fullmatch(r"(?:\[([0-9a-fA-F:.]+)\]|([\w.-]*))(?::([0-9]{1,5}))?", address.strip())
    if found is None or int(found[3] or 0) > 65535:
        raise Invalid(f'"{address}" is not HOST:PORT.')
    return found[1] or found[2], int(found[3] or DEFAULT_PORT)


def join_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def bind(address: str) -> socket.socket:
    host, port = split_address(address)
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise Conflict(f"Can't listen for peers on {address}: {error.strerror}.") from error


def public_addresses(address: str) -> list[str]:
    """Where others should dial a listener."""
    host, port = split_address(address)
    if host not in _EVERY_INTERFACE:
        return [join_address(host, port)]
    import psutil

    own = (each for found in psutil.net_if_addrs().values() for each in found)
    hosts = [each.address for each in own if each.family == socket.AF_INET]
    # Loopback first: it costs nothing to try, and reaches a second node on this machine.
    return [
        join_address(each, port) for each in sorted(hosts, key=lambda each: each != "127.0.0.1")
    ]


async def secure(
    stream: trio.SocketStream, context: ssl.SSLContext, *, server: bool
) -> tuple[Secured, str]:
    """Gives the peer's certificate too."""
    secured = trio.SSLStream(stream, context, server_side=server)
    try:
        with trio.fail_after(HANDSHAKE_SECONDS):
            await secured.do_handshake()
    except (trio.BrokenResourceError, trio.TooSlowError) as error:
        raise LinkLost(why_broken(error)) from error
    return secured, as_text(secured.getpeercert(binary_form=True))


@asynccontextmanager
async def dial(
    addresses: Sequence[str], context: ssl.SSLContext, expected: Callable[[str], bool]
) -> AsyncIterator[tuple[Secured, str]]:
    """The first address at which the expected certificate answers."""
    problems = []
    for address in addresses:
        try:
            with trio.fail_after(_CONNECT_SECONDS):
                stream = await trio.open_tcp_stream(*split_address(address))
        except (OSError, trio.TooSlowError, Invalid):
            problems.append(f"{address} does not answer")
            continue
        async with stream:
            try:
                secured, certificate = await secure(stream, context, server=False)
            except LinkLost as error:
                problems.append(f"{address}: {str(error).rstrip('.')}")
                continue
            if expected(certificate):
                yield secured, certificate
                return
            problems.append(f"{address} is another node")
    raise LinkLost(f"{'; '.join(problems)}.")
