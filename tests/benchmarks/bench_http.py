"""Requests a second at 16 connections and 10,000 cards, against stock `Application.save`."""

import re
import selectors
import socket
import statistics
import time
from contextlib import ExitStack
from itertools import count

import orjson

from hive.home import read_token
from tests.benchmarks import stock
from tests.benchmarks.boards import node_with_cards
from tests.benchmarks.measure import Figure

CARDS, CONNECTIONS, ROUNDS = 10_000, 16, 3
WRITE = "comment, on disk before the reply"
_LENGTH = re.compile(rb"content-length: (\d+)")


def run(scratch):
    with node_with_cards(scratch / "hive", CARDS) as daemon:
        comment = {"text": stock.TEXT, "reply": "short"}
        loads = {
            "read a card": lambda card: ("GET", f"/tasks/{card}", None),
            WRITE: lambda card: ("POST", f"/tasks/{card}/comments", comment),
        }
        rates, saves = {name: [] for name in loads}, []
        for turn in range(ROUNDS):
            saves.append(stock.saves_a_second(scratch / f"stock-{turn}.sqlite"))
            for name, request in loads.items():
                rates[name].append(requests_a_second(daemon, request))
    for name, found in rates.items():
        rate, baseline = statistics.median(found), statistics.median(saves)
        target = 2 if name == WRITE else None
        yield Figure(name, rate, baseline, "/s", "Application.save", at_least=target)


def requests_a_second(daemon, request, seconds=2):
    """On bare sockets, because a client library would be slower than the server."""
    token, cards = read_token(daemon.home.workspace_token), count(step=37)

    def send(connection):
        method, route, body = request(1 + next(cards) % CARDS)
        content = orjson.dumps(body) if body else b""
        head = (
            f"{method} /v1{route} HTTP/1.1\r\nHost: hive\r\nAuthorization: Bearer {token}\r\n"
            f"Content-Length: {len(content)}\r\n\r\n"
        )
        connection.sendall(head.encode() + content)

    with ExitStack() as stack, selectors.DefaultSelector() as selector:
        for _ in range(CONNECTIONS):
            address = ("127.0.0.1", daemon.discovery["port"])
            connection = stack.enter_context(socket.create_connection(address))
            selector.register(connection, selectors.EVENT_READ)
            send(connection)
        answered, start = 0, time.perf_counter()
        while (taken := time.perf_counter() - start) < seconds:
            for key, _ in selector.select():
                _read_reply(key.fileobj)
                answered += 1
                send(key.fileobj)
    return answered / taken


def _read_reply(connection):
    head, _, body = connection.recv(65536).partition(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.1 200"), head + body
    if missing := int(_LENGTH.search(head)[1]) - len(body):
        connection.recv(missing, socket.MSG_WAITALL)
