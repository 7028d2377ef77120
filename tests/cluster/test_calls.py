"""Calls between two nodes, over a route that can lose frames."""

from types import SimpleNamespace

import pytest
import trio

from hive.cluster.calls import Answer, Calls
from hive.errors import Unavailable


class Route:
    def __init__(self, nursery):
        self.lose = set()
        self.calls = {node: Calls(self._cluster(node, nursery)) for node in ("near", "far")}

    def _cluster(self, node, nursery):
        return SimpleNamespace(
            node=node,
            engine=SimpleNamespace(state=SimpleNamespace(cluster=SimpleNamespace(name_of=str))),
            spawn=nursery.start_soon,
            route=self._carry,
            require_reachable=lambda node: None,
        )

    def _carry(self, frame):
        if frame.head["t"] not in self.lose:
            self.calls[frame.head["to"]].received(frame)

    async def ask(self):
        return (await self.calls["near"].request("far", "GET", "/v1/status")).json()


async def slowly(request):
    await trio.sleep(65)
    return Answer(200, {}, b'"done"'), None


async def test_a_call_waits_for_a_node_that_is_starting_and_for_a_slow_answer(
    nursery, autojump_clock
):
    route = Route(nursery)

    async def start():
        await trio.sleep(11)
        route.calls["far"].serve_with(slowly)

    nursery.start_soon(start)
    assert await route.ask() == "done"


async def test_a_call_whose_answer_was_lost_on_the_way_back_ends(nursery, autojump_clock):
    route = Route(nursery)
    route.calls["far"].serve_with(slowly)
    route.lose = {"answer", "end"}

    async def mend():
        await trio.sleep(100)
        route.lose = set()

    nursery.start_soon(mend)
    with trio.fail_after(200), pytest.raises(Unavailable, match="may have acted"):
        await route.ask()
