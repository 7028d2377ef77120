"""One live connection to a peer: ships the logs both ways, and hands on every other frame."""

from collections.abc import Callable
from typing import Any

import trio

from hive.cluster.frames import SILENCE_SECONDS, Frame, LinkLost, Wire
from hive.cluster.shipping import Shipping

_BEAT_SECONDS = SILENCE_SECONDS / 3
_MOST_WAITING_BYTES = 256 * 2**20


class Link:
    def __init__(
        self, wire: Wire, shipping: Shipping, hello: dict[str, Any], *, dialled: bool
    ) -> None:
        self.peer: str = hello["node"]
        self.run_id: str = hello["run"]
        self.name: str = hello["name"]
        self.dialled = dialled
        self.shipping = shipping
        self.paths: dict[str, list[str]] = {}
        self.closed: str | None = None
        self._wire = wire
        self._sending = trio.StrictFIFOLock()
        self._scope = trio.CancelScope()
        self._to_ship = trio.Event()
        self._heard = trio.Event()
        self._outbox, self._posted = trio.open_memory_channel[Frame](float("inf"))
        self._waiting_bytes = 0
        self._pings = self._pongs = 0

    async def run(self, handle: Callable[["Link", Frame], None]) -> None:
        """Ends by raising, with the reason."""
        try:
            with self._scope:
                async with trio.open_nursery() as nursery:
                    self.post(self.shipping.opening())
                    for task in (self._ship, self._deliver, self._beat):
                        nursery.start_soon(task)
                    await self._read(handle)
            raise LinkLost(self.closed or "")
        finally:
            self.close("The link was lost.")

    async def send(self, frame: Frame) -> None:
        """Waits while the peer is slow. Raises LinkLost."""
        if self.closed:
            raise LinkLost(self.closed)
        async with self._sending:
            try:
                await self._wire.send(frame)
            except trio.Cancelled:
                self.close("A frame was cut short.")
                raise

    def post(self, frame: Frame) -> None:
        """Never waits, so reading never stops for writing, which could leave both sides stuck."""
        self._waiting_bytes += len(frame.body) + 200
        if self._waiting_bytes > _MOST_WAITING_BYTES:
            self.close("It is too slow to keep up.")
        self._outbox.send_nowait(frame)

    async def drained(self) -> None:
        """Wait until little is left of what was posted."""
        while self._waiting_bytes > 2**20 and not self.closed:
            await trio.sleep(0.01)

    def poke(self) -> None:
        self._to_ship.set()

    def close(self, why: str) -> None:
        self.closed = self.closed or why
        self._scope.cancel()
        self._heard.set()

    async def ping(self) -> None:
        """Returns once the peer has answered, having said how long its log is."""
        self._pings = number = self._pings + 1
        self.post(Frame({"t": "ping", "n": number}))
        await self._until(lambda: self._pongs >= number)

    async def level(self, own_head: int) -> None:
        """Wait until each side holds what the other has now."""
        await self.ping()
        shipping, theirs = self.shipping, self.shipping.their_head or 0
        await self._until(
            lambda: shipping.cursor.position >= theirs and (shipping.acked or 0) >= own_head
        )

    async def _until(self, done: Callable[[], bool]) -> None:
        while not done():
            if self.closed:
                raise LinkLost(self.closed)
            await self._heard.wait()

    async def _read(self, handle: Callable[["Link", Frame], None]) -> None:
        while True:
            frame = await self._wire.receive()
            if (kind := frame.head["t"]) in Shipping.TYPES:
                for reply in self.shipping.received(frame):
                    self.post(reply)
                self.poke()
            elif kind == "ping":
                self.post(Frame({"t": "pong", "n": frame.head["n"], "head": self.shipping.head}))
            elif kind == "pong":
                self._pongs, self.shipping.their_head = (
                    int(frame.head["n"]),
                    int(frame.head["head"]),
                )
            else:
                handle(self, frame)
            self._heard.set()
            self._heard = trio.Event()
            await trio.lowlevel.checkpoint()

    async def _ship(self) -> None:
        while True:
            self._to_ship = trio.Event()
            while batch := self.shipping.next_batch():
                await self.send(batch)
            await self._to_ship.wait()

    async def _deliver(self) -> None:
        async for frame in self._posted:
            await self.send(frame)
            self._waiting_bytes -= len(frame.body) + 200

    async def _beat(self) -> None:
        while True:
            await trio.sleep(_BEAT_SECONDS)
            await self.send(self.shipping.beat())
