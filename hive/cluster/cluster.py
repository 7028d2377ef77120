"""This node's links, and the routes that they give to every other node."""

import logging
import socket
from collections.abc import Awaitable, Callable
from typing import Any

import trio

from hive.cluster.calls import Calls
from hive.cluster.dialling import Dialler
from hive.cluster.frames import BadPeer, Frame, Wire
from hive.cluster.greeting import check_hello, exchange_hellos, refuse, require_replaceable
from hive.cluster.identity import Identity, load_identity, save_identity
from hive.cluster.link import Link
from hive.cluster.node_store import NodeStore
from hive.cluster.shipping import Shipping
from hive.domain.callers import USER
from hive.domain.cluster.membership import admit, announce, is_member
from hive.domain.subjects import LOCAL
from hive.domain.transaction import Transaction
from hive.engine.engine import Engine
from hive.errors import HiveError, Unavailable, first_cause
from hive.home import Home
from hive.log.events import Record

FrameHandler = Callable[[Link, Frame], Awaitable[None]]

_MOST_HOPS = 16
_SEEK_SECONDS = 1

logger = logging.getLogger(__name__)


class Cluster:
    def __init__(self, home: Home, engine: Engine, nursery: trio.Nursery) -> None:
        self.home = home
        self.engine = engine
        self.node = engine.writer.node
        self.identity = load_identity(home)
        self.calls = Calls(self)
        self.links: dict[str, Link] = {}
        self.errors: dict[str, str] = {}
        """Why each peer's last link or attempt ended."""
        self.dialler = Dialler(self)
        self.last_written: tuple[str, int] | None = None
        self.on_alarm: Callable[[str, str], Awaitable[None]] | None = None
        self.sync_steps: list[Callable[[], Awaitable[None]]] = []
        self._nursery = nursery
        self._store = NodeStore(engine.writer, engine.arrived)
        self._paths: dict[str, list[str]] = {}
        self._handlers: dict[str, FrameHandler] = {}
        self._on_link: list[Callable[[Link], object]] = []
        self._changed = trio.Event()
        engine.listen(self._written)
        engine.listen(self._grown, foreign=True)

    @property
    def name(self) -> str:
        known = self.engine.state.cluster.announced.get(self.node)
        return known.name if known else socket.gethostname().partition(".")[0]

    @property
    def joined(self) -> bool:
        return self.identity is not None and is_member(self.engine.state)

    def spawn(self, task: Callable[..., Awaitable[object]], *arguments: Any) -> None:
        """A peer's trouble must never end the daemon."""

        async def guarded() -> None:
            try:
                await task(*arguments)
            except Exception as error:
                if not isinstance(first_cause(error), HiveError):
                    logger.exception("A cluster task failed")

        self._nursery.start_soon(guarded)

    def on(self, kind: str, handler: FrameHandler) -> None:
        self._handlers[kind] = handler

    def on_link(self, callback: Callable[[Link], object]) -> None:
        self._on_link.append(callback)
        for link in list(self.links.values()):
            callback(link)

    def on_sync(self, step: Callable[[], Awaitable[None]]) -> None:
        self.sync_steps.append(step)

    async def enrol(self, name: str | None = None, addresses: list[str] | None = None) -> Identity:
        """Make this node a member, with a new key if it has none that counts."""
        identity = self.usable_identity()

        def record(tx: Transaction) -> None:
            known = tx.state.cluster.announced.get(self.node)
            admit(tx, self.node, identity.certificate)
            announce(
                tx,
                name or self.name,
                (known.addresses if known else []) if addresses is None else addresses,
            )

        await self.engine.submit(USER, record)
        return identity

    def usable_identity(self) -> Identity:
        if self.identity is None or self.identity.certificate in self.engine.state.cluster.removed:
            return self.take_identity(Identity.new())
        return self.identity

    def take_identity(self, identity: Identity) -> Identity:
        save_identity(self.home, identity)
        self.identity = identity
        return identity

    def reachable(self, node: str) -> bool:
        return node in self._paths

    def path_to(self, node: str) -> list[str]:
        return self._paths.get(node, [])

    async def seek(self, node: str) -> None:
        """A node that has just come back should not have to wait out the backoff."""
        if not self.reachable(node):
            self.dialler.retry_now()
            with trio.move_on_after(_SEEK_SECONDS):
                await self.until(lambda: self.reachable(node) or not self.dialler.pending)

    def require_reachable(self, node: str) -> None:
        if not self.reachable(node):
            self.dialler.retry_now()
            name = self.engine.state.cluster.name_of(node)
            raise Unavailable(
                f"That needs the node {name}, which is away. See `hive cluster status`."
            )

    def link_towards(self, node: str) -> Link | None:
        return self.links.get(path[0]) if (path := self.path_to(node)) else None

    def route(self, frame: Frame) -> None:
        hops = frame.head["hops"] = frame.head.get("hops", 0) + 1
        if hops <= _MOST_HOPS and (link := self.link_towards(frame.head["to"])):
            link.post(frame)

    async def until(self, done: Callable[[], object]) -> None:
        """Tried again whenever a link, a route or an attempt to dial changes."""
        while not done():
            await self._changed.wait()

    async def serve(self, wire: Wire, peer: str, *, dialled: bool) -> None:
        """Run a link until it is lost. `peer` is who the wire has been shown to lead to."""
        own = {"node": self.node, "run": self.engine.writer.run, "name": self.name}
        hello = await exchange_hellos(wire, own, dialled=dialled)
        try:
            check_hello(hello, peer, self.node)
            link = Link(wire, Shipping(self._store, peer), hello, dialled=dialled)
            while earlier := self.links.get(peer):
                await require_replaceable(earlier, link, self.node)
                earlier.close("A newer link took its place.")
                self._forget(earlier)
        except BadPeer as error:
            await refuse(wire, str(error))
            raise
        self.links[peer] = link
        try:
            self._reroute(greet=link)
            for callback in self._on_link:
                callback(link)
            await link.run(self._handle)
        finally:
            self._forget(link)

    async def failed(self, peer: str, error: BaseException) -> None:
        cause = first_cause(error)
        if not isinstance(cause, HiveError):
            logger.error("The link to %s failed", peer, exc_info=error)
        why = str(cause) if isinstance(cause, HiveError) else f"Unexpected fault: {cause!r}."
        is_news = why != self.errors.get(peer)
        if isinstance(cause, BadPeer) or peer not in self.links:
            self.errors[peer] = why
        self.dialler.pending.discard(peer)
        self._announce_change()
        if isinstance(cause, BadPeer) and is_news and self.on_alarm:
            await self.on_alarm(peer, why)

    def _forget(self, link: Link) -> None:
        if self.links.get(link.peer) is link:
            del self.links[link.peer]
            self._reroute()

    def _handle(self, link: Link, frame: Frame) -> None:
        head = frame.head
        if head["t"] == "refused":
            raise BadPeer(f"It refused this node: {head.get('why')}")
        if head["t"] == "reach":
            # The first of these shows that the peer has accepted the link too.
            self.errors.pop(link.peer, None)
            self.dialler.pending.discard(link.peer)
            link.paths = {node: list(path) for node, path in head["paths"].items()}
            self._reroute()
        elif head.get("to", self.node) != self.node:
            self.route(frame)
        elif head["t"] in Calls.TYPES:
            if head["from"] in self.engine.state.cluster.nodes():
                self.calls.received(frame)
            elif head["t"] == "call":
                refused = {"t": "end", "id": head["id"], "to": head["from"], "from": self.node}
                self.route(Frame(refused))
        elif handler := self._handlers.get(head["t"]):
            self.spawn(handler, link, frame)

    def _reroute(self, greet: Link | None = None) -> None:
        """Whole paths are passed around, so a loop is seen at once."""
        paths = {peer: [peer] for peer in self.links}
        for peer, link in sorted(self.links.items()):
            for node, onward in link.paths.items():
                if self.node not in onward and len(onward) + 1 < len(
                    paths.get(node, range(_MOST_HOPS))
                ):
                    paths[node] = [peer, *onward]
        before, self._paths = self._paths, paths
        for node in before:
            if paths.get(node) != before[node] and not self._still_leads(before[node]):
                self.calls.lost(node)
        for link in self.links.values():
            if paths != before or link is greet:
                link.post(Frame({"t": "reach", "paths": paths}))
        self._announce_change()

    def _still_leads(self, path: list[str]) -> bool:
        link = self.links.get(path[0])
        return link is not None and (len(path) == 1 or link.paths.get(path[-1]) == path[1:])

    def _announce_change(self) -> None:
        self._changed.set()
        self._changed = trio.Event()

    def _written(self, records: list[Record]) -> None:
        if self.links and (
            last := next((e for e in reversed(records) if e.subject != LOCAL), None)
        ):
            self.last_written = (last.stream, last.version)

    def _grown(self, records: list[Record]) -> None:
        for link in self.links.values():
            link.poke()
