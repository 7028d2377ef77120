import pytest

from tests.support.board import Board


@pytest.fixture
async def board(world):
    """Whatever a test does, its events must fold to the live state."""
    yield Board(world)
    assert (await world.user.get("/log/verify"))["problems"] == []
