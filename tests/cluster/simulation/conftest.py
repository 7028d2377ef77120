import random
from contextlib import ExitStack
from unittest.mock import Mock

import pytest

from hive.domain.callers import USER
from hive.domain.projects.decisions import create_workspace
from tests.cluster.simulation.machines import Machine
from tests.cluster.simulation.steps import sync


@pytest.fixture
def three(tmp_path):
    """Three that are level, in the order of their ids. The first is a workspace's home."""
    chance = random.Random(0)
    with ExitStack() as stack:
        made = [Machine(tmp_path / name, chance, Mock()) for name in "abc"]
        for each in made:
            stack.callback(each.close)
        made.sort(key=lambda each: each.id)
        made[0].do(USER, lambda tx: create_workspace(tx, "/work", is_repository=False))
        sync(*made)
        yield made
