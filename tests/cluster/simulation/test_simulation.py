import os
import re
import subprocess
import sys
from collections import Counter

import pytest

from hive.cluster import shipping
from hive.cluster.node_store import NodeStore
from hive.domain.cluster import requests
from hive.domain.conversations.model import Conversation
from hive.domain.state import Head
from hive.log import erasure
from tests.cluster.simulation.simulation import simulate
from tests.support.schemas import CHECKOUT

EXERCISED = {
    *("request.decided", "workspace.moved", "outside", "outside.resubmitted"),
    *("turn.ended", "folder.changed", "chat.deleted", "lost in a restore"),
}


@pytest.mark.parametrize(
    "first", [0, *(pytest.param(each, marks=pytest.mark.full) for each in range(30, 300, 30))]
)
def test_five_nodes_converge(first):
    happened = sum((simulate(seed)[1] for seed in range(first, first + 30)), Counter())

    assert happened.keys() >= EXERCISED


def test_a_seed_replays_exactly_in_another_process():
    steps = []
    fingerprints, _ = simulate(7, lambda *step: steps.append(" ".join(map(str, step))))

    command = [sys.executable, "-m", "tests.cluster.simulation", "--trace", "7"]
    environment = os.environ | {"PYTHONHASHSEED": "random"}
    shown = subprocess.check_output(command, cwd=CHECKOUT, env=environment, text=True)

    assert shown.splitlines() == steps + fingerprints


PLANTED = {
    "a cursor's mark is ignored": (
        (NodeStore, "mark", lambda *_: None),
        "lacks acknowledged events|which here is at|is not here",
    ),
    "a decided request is not removed": (
        (requests.RequestDecided, "apply", lambda *_: None),
        "decided twice|never falls quiet",
    ),
    "a tie of terms is broken by arrival": (
        (Head, "outranks", lambda self, other: self.term >= other.term),
        "digests differ|not its live history|neither live nor listed",
    ),
    "the last change of a chat to arrive wins": (
        (Conversation, "wins", lambda *_: True),
        "digests differ",
    ),
    "a batch ends inside a command": (
        (shipping.Shipping, "_whole_commands", lambda self, after: self._store.rows(after, 2)),
        "arrived in parts",
    ),
    "local events are shipped": ((shipping, "_NEVER_SHIPPED", "none/"), "local event was shipped"),
    "erasure blanks nothing": ((erasure, "blanked", lambda record: record), "erased text stays"),
    "every resubmission is carried out": ((requests, "_is_made", lambda *_: False), "made twice"),
}


@pytest.mark.parametrize("bug", PLANTED)
def test_a_planted_bug_is_caught(bug, monkeypatch):
    patch, symptom = PLANTED[bug]
    monkeypatch.setattr(*patch)

    assert any(re.search(symptom, failure_of(seed)) for seed in range(200))


def failure_of(seed):
    try:
        simulate(seed)
    except Exception as error:
        return str(error)
    return ""
