"""Real daemons joined on loopback."""

import pytest

from tests.support.daemon import Daemon


def join(node, inviter, name):
    code = inviter.hive("cluster", "invite", "--listen", "127.0.0.1:0")
    node.hive("cluster", "join", code, "--name", name)


@pytest.fixture
def nodes(tmp_path):
    """`nodes(3)` gives n0, n1 and n2. Only n0 listens, so it relays for the others."""
    made = []

    def make(count, *, joined=True):
        made.extend(Daemon(tmp_path / f"n{number}") for number in range(count))
        if joined:
            made[0].hive("cluster", "invite", "--listen", "127.0.0.1:0", "--name", "n0")
            for number, node in enumerate(made[1:], 1):
                join(node, made[0], f"n{number}")
        return made

    yield make
    for node in made:
        node.close()
