"""`kill -9` at each commit of a run in turn. A commit's events reach the disk all or none."""

import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from tests.support.daemon import Daemon
from tests.support.lanes import AGENTS, columns, merges, staff

DYING = Path(__file__).parent.parent / "support/dying_daemon.py"
SHARDS = 4


def survives(root, moment, commit):
    """Gives whether the run had that many commits."""
    node = Daemon(root / f"{moment}-{commit}")
    command = [sys.executable, DYING, moment, str(commit)]
    with subprocess.Popen(command, env=node.env, stdout=subprocess.PIPE) as first:
        try:
            first.stdout.readline()
            staff(node.init_repository(), "good", "sloppy", "good")

            node.hive("lanes", "run", 1, 2, 3, *AGENTS, "--check", "true", "--merge")

            died = first.poll() is not None
            assert node.http().get("/log/verify").json()["ok"]
            assert columns(node) == ["done"] * 3
            assert merges(node) == ["Merge #1, #2, #3 from B"]
            assert [(node.folder / f"{card}.txt").read_text() for card in "123"] == ["good\n"] * 3
            assert node.git("status", "--porcelain") == ""
            moves = node.http().get("/log", params={"type": "card.moved"}).json()
            assert [each["data"]["card"] for each in moves if each["data"]["column"] == "done"] == [
                1,
                2,
                3,
            ]
            return died
        finally:
            node.close()


@pytest.mark.parametrize(("moment", "commit"), [("after", 4), ("before", 20)])
def test_a_crash_in_a_run(tmp_path, moment, commit):
    assert survives(tmp_path, moment, commit)


@pytest.mark.full
@pytest.mark.timeout(1500)
@pytest.mark.parametrize("shard", range(1, SHARDS + 1))
@pytest.mark.parametrize("moment", ["after", "before"])
def test_a_crash_at_every_commit_of_a_run(tmp_path, moment, shard):
    reached = next(each for each in count(shard, SHARDS) if not survives(tmp_path, moment, each))
    assert reached > 20
