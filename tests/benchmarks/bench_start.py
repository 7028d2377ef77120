"""Folding the log, and the first command when no daemon is running."""

import statistics
import sys

from hive.engine.loading import fold
from hive.log.store import EventLog
from tests.benchmarks import stock
from tests.benchmarks.boards import node_with_cards
from tests.benchmarks.measure import Figure, milliseconds, process

ROUNDS = 5
LIBRARIES = "import typer, httpx, trio, pydantic, eventsourcing.sqlite"


def run(scratch):
    first = {}
    for cards in (100, 10_000):
        with node_with_cards(scratch / str(cards), cards) as daemon:
            first[cards], imports = _medians(_first_command(daemon) for _ in range(ROUNDS))
        name = f"first command, {cards:,} cards"
        yield Figure(name, first[cards], imports, "ms", "importing its libraries")
    name = "first command, 10,000 cards"
    yield Figure(name, first[10_000], first[100], "ms", "at 100 cards", at_most=1.5)

    rate, baseline = _medians(
        (_folded_a_second(daemon.home), stock.replayed_a_second(scratch / f"stock-{turn}.sqlite"))
        for turn in range(ROUNDS)
    )
    yield Figure("events folded from nothing", rate, baseline, "/s", "stock replay", at_least=3)


def _medians(rows):
    return map(statistics.median, zip(*rows, strict=True))


def _first_command(daemon):
    daemon.hive("stop")
    imports = milliseconds(process, daemon, sys.executable, "-c", LIBRARIES)
    return milliseconds(process, daemon, "hive", "tasks", "show", 1), imports


def _folded_a_second(home):
    with EventLog(home.log, writable=False) as log:
        return log.max_notification_id() * 1000 / milliseconds(fold, log.read())
