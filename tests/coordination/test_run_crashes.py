"""`kill -9` at each commit of a run. A commit's events reach the disk all or none.

One run takes a crash in every step: the first run at each step's first commit, the next at
the second, and so on until no step has that many.
"""

import subprocess
import sys
from contextlib import closing, suppress
from itertools import count, takewhile
from pathlib import Path

import httpx
import pytest

from tests.support.daemon import Daemon, eventually
from tests.support.lanes import AGENTS, columns, merges, staff

DYING = Path(__file__).parent.parent / "support/dying_daemon.py"
RUN = {"project": "work", "builder": "B", "reviewer": "R", "check": "true", "merge": True}


def crashes_survived(root, moment, commit, titles=("good", "sloppy", "good")):
    node, cards = Daemon(root / f"{moment}-{commit}"), list(range(1, len(titles) + 1))
    node.env["HIVE_WARM"] = "0"
    command = [sys.executable, DYING, moment, str(commit)]
    with (
        subprocess.Popen(command, env=node.env, stdout=subprocess.PIPE, text=True) as lives,
        closing(node),
    ):
        said = map(str.strip, lives.stdout)
        assert next(said) == "ready"
        staff(node.init_repository(), *titles)

        with suppress(httpx.TransportError):
            node.http().post("/lanes/run", json=RUN | {"cards": cards}).raise_for_status()
        crashes = list(takewhile(lambda line: not line.startswith("lane."), said)).count("died")

        [lane] = eventually(lambda: settled_lanes(node))
        assert lane["state"] == "ended", lane["run"]
        assert_merged_once(node, cards)
        return crashes


def settled_lanes(node):
    with suppress(httpx.TransportError, TypeError):  # There is no discovery between lives.
        return node.http().get("/lanes").json()


def assert_merged_once(node, cards):
    assert node.http().get("/log/verify").json()["ok"]
    assert columns(node) == ["done"] * len(cards)
    assert merges(node) == [f"Merge {', '.join(f'#{card}' for card in cards)} from B"]
    assert {(node.folder / f"{card}.txt").read_text() for card in cards} == {"good\n"}
    assert node.git("status", "--porcelain") == ""
    moves = [each["data"] for each in node.http().get("/log?type=card.moved").json()]
    assert [each["card"] for each in moves if each["column"] == "done"] == cards


def test_a_crash_between_each_steps_work_and_its_record(tmp_path):
    assert crashes_survived(tmp_path, "before", 1, ["good"]) >= 6


def test_the_command_follows_its_run_across_a_crash(repo):
    staff(repo, "good")
    begun = repo.root / "begun"
    check = f"test -e {begun} || {{ touch {begun}; sleep 600; }}"
    running = repo.spawn("lanes", "run", 1, *AGENTS, "--check", check, "--merge")

    eventually(begun.exists)
    repo.kill()

    assert running.wait() == 0
    assert running.stdout.read().count("B is building it") == 1
    assert_merged_once(repo, [1])


@pytest.mark.full
@pytest.mark.timeout(900)
@pytest.mark.parametrize(("moment", "fewest"), [("after", 40), ("before", 20)])
def test_a_crash_at_every_commit_of_a_run(tmp_path, moment, fewest):
    runs = (crashes_survived(tmp_path, moment, commit) for commit in count(1))
    assert sum(takewhile(bool, runs)) >= fewest
