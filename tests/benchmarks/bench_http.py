"""Requests a second at 16 connections and 10,000 cards, against stock `Application.save`."""

import selectors
import statistics
import time
from contextlib import ExitStack
from itertools import count

from hive.home import read_token
from tests.benchmarks import stock
from tests.benchmarks.boards import node_with_cards
from tests.benchmarks.measure import Figure
from tests.benchmarks.wire import Wire

CARDS, CONNECTIONS, ROUNDS = 10_000, 16, 3
WRITE = "comment, on disk before the reply"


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
    token, cards = read_token(daemon.home.workspace_token), count(step=37)
    with ExitStack() as stack, selectors.DefaultSelector() as selector:
        for _ in range(CONNECTIONS):
            wire = stack.enter_context(Wire(daemon, token))
            selector.register(wire, selectors.EVENT_READ)
            wire.ask(*request(1 + next(cards) % CARDS))
        answered, start = 0, time.perf_counter()
        while (taken := time.perf_counter() - start) < seconds:
            for key, _ in selector.select():
                key.fileobj.reply()
                answered += 1
                key.fileobj.ask(*request(1 + next(cards) % CARDS))
    return answered / taken
