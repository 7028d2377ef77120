"""Shows a follower the turns that run on other nodes as they form.

Their steps come with the log. Their deltas are asked for, each batch with the count of steps
before it, so that the two stay in order whichever way they travel.
"""

from collections.abc import Callable
from typing import Any

import trio

from hive.cluster.cluster import Cluster
from hive.domain.conversations.model import Turn
from hive.engine.engine import Engine
from hive.errors import HiveError
from hive.runtime.followers import Followers, Item

_POLL_SECONDS, _RETRY_SECONDS = 10, 0.25


def away(engine: Engine, turn: str, node: str) -> Item:
    return {"type": "away", "turn": turn, "node": engine.state.cluster.name_of(node)}


async def deltas_since(
    engine: Engine, followers: Followers, chat: str, turn: str, message: int, have: int
) -> dict[str, Any]:
    """On the node that runs the turn. It waits a while if there are no more than the asker has."""

    def news() -> dict[str, Any]:
        running = engine.state.conversations[chat].running
        if running is None or running.id != turn:
            return {"over": True}
        start = have if running.messages == message else 0
        deltas = followers.streamed(chat)[start:]
        return {
            "over": False,
            "steps": running.steps,
            "message": running.messages,
            "deltas": deltas,
        }

    with followers.follow(chat) as follower, trio.move_on_after(_POLL_SECONDS):
        if news().get("deltas") == []:
            async for item in follower.items:
                if item["type"] in ("delta", "ended"):
                    break
    return news()


class Relay:
    def __init__(
        self, engine: Engine, cluster: Cluster, chat: str, tell: Callable[[Item], None]
    ) -> None:
        self._engine, self._cluster, self._chat, self._tell = engine, cluster, chat, tell
        self._watched: set[str] = set()

    async def run(self) -> None:
        async with trio.open_nursery() as nursery:
            while True:
                node, turn = await self._engine.until([self._chat], self._unwatched)
                self._watched.add(turn)
                nursery.start_soon(self._watch, node, turn)

    def _unwatched(self) -> tuple[str, str] | None:
        conversation = self._engine.state.conversations[self._chat]
        for each in conversation.activities.values():
            turn = each.running
            if turn and each.node != conversation.here and turn.id not in self._watched:
                return each.node, turn.id
        return None

    def _running(self, turn: str) -> Turn | None:
        activities = self._engine.state.conversations[self._chat].activities.values()
        return next((x.running for x in activities if x.running and x.running.id == turn), None)

    async def _watch(self, node: str, turn: str) -> None:
        message = have = 0
        while self._running(turn):
            route = f"/v1/chats/{self._chat}/turns/{turn}/deltas?message={message}&have={have}"
            try:
                news = (await self._cluster.calls.request(node, "GET", route)).json()
            except HiveError:
                news = {"over": True}
            if news["over"] or not await self._caught_up(turn, news["steps"]):
                if not self._cluster.reachable(node):
                    await self._wait_for(node, turn)
                    have = 0
                await trio.sleep(_RETRY_SECONDS)
                continue
            have = (have if news["message"] == message else 0) + len(news["deltas"])
            message = news["message"]
            # If the whole message has come meanwhile, it stands for them.
            if (running := self._running(turn)) and running.messages == message:
                for delta in news["deltas"]:
                    self._tell(delta)

    async def _caught_up(self, turn: str, steps: int) -> bool:
        def there() -> bool | None:
            return (running := self._running(turn)) is None or running.steps >= steps or None

        with trio.move_on_after(_POLL_SECONDS):
            await self._engine.until([self._chat], there)
        return bool(there())

    async def _wait_for(self, node: str, turn: str) -> None:
        for each in self._engine.state.conversations[self._chat].activities.values():
            for unfinished in each.turns if each.node == node else ():
                self._tell(away(self._engine, unfinished.id, node))
        while self._running(turn) and not self._cluster.reachable(node):
            await trio.sleep(_RETRY_SECONDS)
        if self._running(turn):
            self._tell({"type": "back", "turn": turn})
