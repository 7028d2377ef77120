"""Moving blobs over links. Nodes pull what they miss; a hub folds nothing, so it is told."""

import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any, TypeVar

import orjson
import trio

from hive.cluster.blobs import Blobs, Claim
from hive.cluster.cluster import Cluster
from hive.cluster.frames import Frame, LinkLost
from hive.cluster.link import Link
from hive.engine.engine import Engine
from hive.errors import Failure, HiveError
from hive.log.blobs import pack, unpack

T = TypeVar("T")

_MOST_NAMED = 500
_RETRY_SECONDS, _STALL_SECONDS = 5, 10

logger = logging.getLogger(__name__)


@dataclass(slots=True)
class _AtHub:
    """What a hub has of one subject."""

    possible: set[Claim] = field(default_factory=set)
    filled: set[Claim] = field(default_factory=set)
    """The claims whose content it was seen to have."""
    in_step_with: set[Claim] | None = None


class BlobExchange:
    """Every member keeps every claimed blob, so one that relays events relays their blobs too."""

    def __init__(self, engine: Engine, blobs: Blobs, cluster: Cluster) -> None:
        self._engine, self._blobs, self._cluster = engine, blobs, cluster
        self._ids = count()
        self._waiting: dict[tuple[Link, int], tuple[list[Frame], trio.CancelScope]] = {}
        self._pulling, self._pushing = trio.StrictFIFOLock(), trio.Lock()
        self._lacked: dict[Link, set[str]] = {}
        """For each peer that is ready to be asked: what it has lacked since its last news."""
        self._at_hub: dict[Link, dict[str, _AtHub]] = {}
        self._announced = 0
        cluster.on("blobs.get", self._give)
        cluster.on("blobs.reply", self._replied)
        cluster.on("blobs.news", self._heard_news)
        cluster.on_link(self._linked)

    async def run(self) -> None:
        async with trio.open_nursery() as nursery:
            for work in (self.pull, self.push, self._blobs.sweep, self._announce):
                nursery.start_soon(self._repeat, work)

    async def fetch(self, claims: Iterable[Claim]) -> None:
        """Wait for these while more can come: a relay may still be fetching them itself."""
        wanted = list(claims)
        while wanted := [each for each in wanted if each[0] in self._blobs.missing]:
            changed = self._blobs.changed
            with suppress(HiveError):  # The loop that tries again reports it.
                await self.pull({name for name, _ in wanted})
            authors = {event.split("/")[1] for _, event in wanted} - {self._engine.writer.node}
            if self._blobs.missing.isdisjoint(name for name, _ in wanted):
                return
            if not any(map(self._cluster.reachable, authors)):
                return
            with trio.move_on_after(_STALL_SECONDS) as stalled:
                await changed.wait()
            if stalled.cancelled_caught:
                return

    async def pull(self, only: set[str] | None = None) -> None:
        """Ask each link in turn for what is missing."""
        for link in list(self._lacked):
            with suppress(LinkLost):
                missing = self._blobs.missing
                for names in _parts(missing if only is None else missing & only):
                    await self._pull_from(link, names)

    async def push(self) -> None:
        """Bring each hub up to date: it gets what is claimed, and drops what no longer is."""
        async with self._pushing:
            hubs = list(filter(_is_hub, self._cluster.links.values()))
            self._at_hub = {link: held for link, held in self._at_hub.items() if link in hubs}
            for link in hubs:
                with suppress(LinkLost):
                    await self._push_to(link)

    async def _repeat(self, work: Callable[[], Awaitable[None]]) -> None:
        while True:
            changed = self._blobs.changed
            try:
                await work()
            except (HiveError, OSError) as error:
                logger.error("Blobs are out of step, which will be tried again: %s", error)
                await trio.sleep(_RETRY_SECONDS)
            else:
                await changed.wait()

    async def _announce(self) -> None:
        if self._announced != self._blobs.arrivals:
            self._announced = self._blobs.arrivals
            for link in self._cluster.links.values():
                link.post(Frame({"t": "blobs.news"}))

    def _linked(self, link: Link) -> None:
        self._lacked = {each: names for each, names in self._lacked.items() if not each.closed}
        if _is_hub(link):
            self._lacked[link] = set()
        link.post(Frame({"t": "blobs.news"}))
        self._blobs.wake()

    async def _heard_news(self, link: Link, frame: Frame) -> None:
        if link not in self._lacked:  # It was still starting when this node greeted it.
            link.post(Frame({"t": "blobs.news"}))
        self._lacked[link] = set()
        self._blobs.wake()

    async def _give(self, link: Link, frame: Frame) -> None:
        names = frame.head["names"][:_MOST_NAMED]
        sizes, body = pack(await self._blobs.read(names))
        lacks = [each for each in names if each not in self._blobs]
        head = {"t": "blobs.reply", "id": frame.head["id"], "sizes": sizes, "lacks": lacks}
        link.post(Frame(head, body))

    async def _pull_from(self, link: Link, names: list[str]) -> None:
        """One request at a time among all links, so that nothing comes twice."""
        while not link.closed:
            async with self._pulling:
                lacked, missing = self._lacked.get(link, set()), self._blobs.missing
                if not (names := [x for x in names if x in missing and x not in lacked]):
                    return
                reply = await self._ask(link, {"t": "blobs.get", "names": names})
                blobs = await trio.to_thread.run_sync(unpack, reply.head["sizes"], reply.body)
                asked_for = [blobs[each] for each in names if each in blobs]
                lacked.update(reply.head["lacks"] if asked_for else names)
                with self._blobs.adding() as add:
                    await add(asked_for)

    async def _push_to(self, link: Link) -> None:
        if link not in self._at_hub:
            listed = orjson.loads((await self._ask(link, {"t": "blobs.list"})).body)
            self._at_hub[link] = defaultdict(_AtHub)
            for name, event in listed:
                self._at_hub[link][event.partition("/")[0]].possible.add((name, event))
        for subject in self._blobs.claims.keys() | self._at_hub[link].keys():
            hub, live = self._at_hub[link][subject], self._blobs.claims.get(subject, set())
            if hub.in_step_with is live:
                continue
            hub.possible |= live
            over = self._over(hub.possible - live)
            for claims in _parts(each for each in live - hub.filled if each[0] in self._blobs):
                await self._fill(link, claims)
                hub.filled.update(claims)
            for claims in _parts(over):
                await self._ask(link, {"t": "blobs.drop", "claims": claims})
                hub.possible.difference_update(claims)
                hub.filled.difference_update(claims)
            hub.in_step_with = live if hub.possible == hub.filled == live else None

    async def _fill(self, link: Link, claims: list[Claim]) -> None:
        names = (await self._ask(link, {"t": "blobs.claim", "claims": claims})).head["lacks"]
        while blobs := await self._blobs.read(names):
            sizes, body = pack(blobs)
            await self._ask(link, {"t": "blobs.put", "sizes": sizes}, body)
            names = [each for each in names if each not in blobs]

    def _over(self, claims: set[Claim]) -> list[Claim]:
        """Only a node that has folded a claim's event can tell that it has ended."""
        versions = self._engine.state.versions
        named = ((each, *each[1].rpartition("@")) for each in claims)
        return [each for each, stream, _, at in named if versions.get(stream, 0) >= int(at)]

    async def _ask(self, link: Link, head: dict[str, Any], body: bytes = b"") -> Frame:
        """It needs no time limit, since a link that falls silent is closed."""
        key, replies, scope = (link, next(self._ids)), list[Frame](), trio.CancelScope()
        self._waiting[key] = replies, scope
        try:
            link.post(Frame(head | {"id": key[1]}, body))
            with scope:
                await self._cluster.until(lambda: link.closed)
        finally:
            del self._waiting[key]
        if not replies:
            raise LinkLost(link.closed or "")
        if "error" in replies[0].head:
            raise Failure(f"{link.name}: {replies[0].head['error']}")
        return replies[0]

    async def _replied(self, link: Link, frame: Frame) -> None:
        if waiting := self._waiting.get((link, frame.head["id"])):
            waiting[0].append(frame)
            waiting[1].cancel()


def _is_hub(link: Link) -> bool:
    return link.peer.startswith("hub-")


def _parts(items: Iterable[T]) -> Iterator[list[T]]:
    listed = list(items)
    return (listed[at : at + _MOST_NAMED] for at in range(0, len(listed), _MOST_NAMED))
