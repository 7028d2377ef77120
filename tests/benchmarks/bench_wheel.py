"""The same commands from a plain wheel install, whose interpreter reads no .pth file."""

from tests.benchmarks.bench_commands import time_commands
from tests.benchmarks.boards import node_with_cards
from tests.support.installs import build_wheel, install


def run(scratch):
    programs = install(build_wheel(scratch / "dist"), scratch / "venv")
    for cards in (100, 10_000):
        with node_with_cards(scratch / str(cards), cards, programs / "hive") as daemon:
            yield from time_commands(daemon, cards, programs / "python")
