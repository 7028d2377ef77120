import pytest

from tests.support.board import Board
from tests.support.schemas import check_events


@pytest.fixture
async def board(world):
    """Whatever a test does, its events must fit schemas/ and fold to the live state."""
    yield Board(world)
    check_events(world.node.engine.log.read())
    assert (await world.user.get("/log/verify"))["problems"] == []
