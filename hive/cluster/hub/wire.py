"""The hub as a peer. A database only answers, so its end of the link is played in this process."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial

import trio

from hive.cluster.frames import Frame, LinkLost, Wire
from hive.cluster.hub import blobs
from hive.cluster.hub.connection import Database, HubFailure, open_database
from hive.cluster.hub.store import HubStore
from hive.cluster.hub.switchboard import PRESENCE, Paths, Presence, Switchboard
from hive.cluster.hub.tables import EVENTS, open_tables
from hive.cluster.shipping import Shipping
from hive.log.store import FORMAT

# A node that dies announces nothing, so who is present is also looked up now and then.
_LOOK_SECONDS = 2
_FAREWELL_SECONDS = 0.5


class _MemoryWire:
    def __init__(
        self, outgoing: trio.MemorySendChannel[Frame], incoming: trio.MemoryReceiveChannel[Frame]
    ) -> None:
        self._outgoing, self._incoming = outgoing, incoming

    async def send(self, frame: Frame) -> None:
        try:
            await self._outgoing.send(frame)
        except trio.BrokenResourceError:
            raise LinkLost("The connection to the hub is closed.") from None

    async def receive(self) -> Frame:
        return await self._incoming.receive()


@asynccontextmanager
async def hub_wire(
    url: str, node: str, run: str, certificate: str
) -> AsyncIterator[tuple[Wire, str]]:
    """Gives the wire and the hub's id. It takes two connections: one works, the other listens."""
    async with open_database(url) as working, open_database(url) as listening:
        hub = await working.run(open_tables, working)
        store = await working.run(HubStore, working, certificate)
        await working.run(store.finish_erasures)
        board = Switchboard(listening, working)
        await listening.run(board.enter, node, run)
        shipping = await working.run(Shipping, store, node)
        to_hub, from_node = trio.open_memory_channel[Frame](0)
        to_node, from_hub = trio.open_memory_channel[Frame](0)
        far_end = _MemoryWire(to_node, from_node)
        player = _Player(hub, node, far_end, working, listening, store, shipping, board)
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(player.play)
                yield _MemoryWire(to_hub, from_hub), hub
                nursery.cancel_scope.cancel()
        finally:
            from_node.close()
            with trio.move_on_after(_FAREWELL_SECONDS, shield=True), suppress(HubFailure):
                await listening.run(board.leave)


@dataclass
class _Player:
    hub: str
    node: str
    wire: Wire
    working: Database
    listening: Database
    store: HubStore
    shipping: Shipping
    board: Switchboard

    def __post_init__(self) -> None:
        self._present: dict[str, Presence] = {}
        self._paths: Paths = {}
        self._to_ship = trio.Event()
        self._speaking = trio.StrictFIFOLock()

    async def play(self) -> None:
        await self.wire.receive()
        hello = {"t": "hello", "node": self.hub, "run": self.board.session, "name": "hub"}
        await self.wire.send(Frame({**hello, "format": FORMAT}))
        await self._look()
        await self._say(lambda: [self.shipping.opening()])
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._ship)
            nursery.start_soon(self._listen)
            while True:
                await self._handle(await self.wire.receive())

    async def _handle(self, frame: Frame) -> None:
        head, kind = frame.head, frame.head["t"]
        if "to" in head:
            if path := self._paths.get(head["to"]):
                await self.working.run(self.board.post, self._present[path[0]].session, frame)
        elif kind in Shipping.TYPES:
            await self._say(partial(self.shipping.received, frame))
            if kind != "ack":
                self._to_ship.set()
        elif kind == "ping":
            await self._say(
                lambda: [Frame({"t": "pong", "n": head["n"], "head": self.store.head()})]
            )
        elif kind == "reach":
            paths = {node: path for node, path in head["paths"].items() if self.hub not in path}
            await self.working.run(self.board.announce, paths)
        elif kind in blobs.REQUESTS:
            await self._say(lambda: [blobs.answer(self.working, frame)])

    async def _say(self, work: Callable[[], list[Frame]]) -> bool:
        """Frames leave in the order in which they were made. Gives whether there were any."""
        async with self._speaking:
            for frame in (frames := await self.working.run(work)):
                await self.wire.send(frame)
        return bool(frames)

    async def _ship(self) -> None:
        while True:
            self._to_ship = trio.Event()
            if not await self._say(lambda: [*filter(None, [self.shipping.next_batch()])]):
                await self._to_ship.wait()

    async def _listen(self) -> None:
        board, run = self.board, self.listening.run
        next_look = trio.current_time() + _LOOK_SECONDS
        while True:
            heard = await run(board.heard)
            if EVENTS in heard:
                self._to_ship.set()
            if blobs.BLOBS in heard:
                await self.wire.send(Frame({"t": "blobs.news"}))
            if board.session in heard:
                while frames := await run(board.take):
                    # The sender may have only just come, and an answer must find it.
                    await self._look()
                    for frame in frames:
                        await self.wire.send(frame)
            if PRESENCE in heard or trio.current_time() >= next_look:
                await self._look()
                next_look = trio.current_time() + _LOOK_SECONDS
            elif not heard:
                with trio.move_on_at(next_look):
                    await trio.lowlevel.wait_readable(self.listening.socket)

    async def _look(self) -> None:
        present = await self.listening.run(self.board.present)
        if present.pop(self.node, Presence("", {})).session != self.board.session:
            raise HubFailure("This node's place at the hub was taken by a newer connection.")
        # Frames to a node that has reconnected are lost, so its callers must first see it go.
        stayed = {
            node: each
            for node, each in present.items()
            if node not in self._present or self._present[node].session == each.session
        }
        if not self._present.keys() <= stayed.keys():
            await self.listening.run(self.board.sweep)
        await self._reach(stayed)
        await self._reach(present)

    async def _reach(self, present: dict[str, Presence]) -> None:
        paths = {node: [node] for node in present}
        for node, each in sorted(present.items()):
            for far, path in each.paths.items():
                if self.node not in path and (far not in paths or len(path) + 1 < len(paths[far])):
                    paths[far] = [node, *path]
        changed, self._present, self._paths = paths != self._paths, present, paths
        if changed:
            await self.wire.send(Frame({"t": "reach", "paths": paths}))
