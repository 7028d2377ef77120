"""Whole `hive tasks` processes against an interpreter that does nothing."""

import sys

from tests.benchmarks.boards import node_with_cards
from tests.benchmarks.measure import Figure, interleaved, process

BASELINE = "python -c pass"


def run(scratch):
    for cards in (100, 10_000):
        with node_with_cards(scratch / str(cards), cards) as daemon:
            yield from time_commands(daemon, cards, sys.executable)


def time_commands(daemon, cards, python):
    def tasks(*arguments):
        process(daemon, daemon.bin / "hive", "tasks", *arguments)

    def card(turn):
        return 1 + turn * 37 % cards

    medians = interleaved(
        {
            BASELINE: lambda turn: process(daemon, python, "-c", "pass"),
            "add": lambda turn: tasks("add", f"Card of round {turn}", "--label", "bench"),
            "show": lambda turn: tasks("show", card(turn)),
            "comment": lambda turn: tasks("comment", card(turn), f"Comment of round {turn}"),
            "move": lambda turn: tasks("move", cards + 1 + turn, "review"),
        }
    )
    baseline = medians.pop(BASELINE)
    for name, median in medians.items():
        yield Figure(f"hive tasks {name}, {cards:,} cards", median, baseline, "ms", BASELINE, 3)
