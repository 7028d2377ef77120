"""What `hive-progress` adds to a command, and how fast output passes through it."""

import subprocess
from contextlib import closing

from tests.benchmarks.measure import Figure, interleaved
from tests.support.daemon import Daemon

MEGABYTES = 256
LINE = b"tests/test_board.py::test_a_card_moves_to_review PASSED  [ 42%] # 12 ms\n"


def run(scratch):
    with closing(Daemon(scratch)) as daemon:
        env = daemon.env | daemon.init_repository().session("B1")

        def drain(*command):
            options = {"env": env, "cwd": daemon.folder, "stdin": subprocess.DEVNULL}
            with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0, **options) as process:
                while process.stdout.read(2**16):
                    pass
            assert process.returncode == 0

        def both(*command, rounds):
            actions = {
                "bare": lambda _: drain(*command),
                "wrapped": lambda _: drain("hive-progress", "--", *command),
            }
            return interleaved(actions, rounds, warm_up=1)

        times = both("true", rounds=30)
        runs = daemon.http().get("/progress").json()["runs"]
        assert [each["state"] for each in runs] == ["passed"] * 30
        added = times["wrapped"] - times["bare"]
        yield Figure(
            "added to a command, start and finish reported", added, 60, "ms", "the limit", 1
        )

        (output := scratch / "output").write_bytes(LINE * (MEGABYTES * 10**6 // len(LINE)))
        rates = {name: MEGABYTES * 1000 / ms for name, ms in both("cat", output, rounds=5).items()}
        yield Figure(
            "output passed through", rates["wrapped"], 200, "MB/s", "the floor", at_least=1
        )
        yield Figure("the same", rates["wrapped"], rates["bare"], "MB/s", "the bare command")
