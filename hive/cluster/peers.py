"""Listening for members and dialling them, as the membership in the log says."""

import logging
import re
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import trio

from hive.cluster import tls
from hive.cluster.cluster import Cluster
from hive.cluster.frames import Frame, LinkLost, StreamWire, Wire
from hive.cluster.identity import client_context, is_certificate, server_context
from hive.domain.callers import HIVE
from hive.domain.cluster.membership import accept_invite
from hive.errors import Forbidden, HiveError, first_cause
from hive.log.events import Record

_MOST_HANDSHAKES = 64

logger = logging.getLogger(__name__)


class Peers:
    def __init__(self, cluster: Cluster) -> None:
        self.listening: str | None = None
        self.problem: str | None = None
        """Why it is not listening, though it should be."""
        self._cluster = cluster
        self._engine = cluster.engine
        self._listener = trio.CancelScope()
        self._handshakes = 0
        self._dialled: set[str] = set()
        self._engine.listen(self._committed, foreign=True)

    async def start(self) -> None:
        if self._cluster.joined and (address := self._engine.state.local.cluster.listen):
            try:
                self.listen(tls.bind(address), address)
                # The machine may have other addresses than when it last ran.
                advertised = self._engine.state.local.cluster.advertise
                await self._cluster.enrol(addresses=advertised or tls.public_addresses(address))
            except HiveError as error:
                self.problem = str(error)
        self._follow_membership()

    def listen(self, bound: socket.socket, address: str) -> None:
        self.stop_listening()
        self._listener, self.listening, self.problem = trio.CancelScope(), address, None
        self._cluster.spawn(self._accept, bound, self._listener)

    def stop_listening(self) -> None:
        self._listener.cancel()
        self.listening = None

    def disconnect(self) -> None:
        self.stop_listening()
        for link in self._cluster.links.values():
            link.close("This node has left.")
        self._follow_membership()

    def _committed(self, records: list[Record]) -> None:
        if any(record.event.kind.startswith("member.") for record in records):
            self._follow_membership()

    def _follow_membership(self) -> None:
        cluster, members = self._cluster, self._engine.state.cluster
        nodes = set(members.nodes()) - {cluster.node}
        for peer, link in cluster.links.items():
            if peer.startswith("n-") and peer not in nodes:
                link.close("It was removed from the cluster.")
        wanted = {each for each in nodes if cluster.joined and self._addresses(each)}
        # A link that is up stays, so that a node which leaves can say so.
        for gone in self._dialled - wanted - cluster.links.keys():
            cluster.dialler.stop_linking(gone)
            self._dialled.remove(gone)
        for node in wanted:
            cluster.dialler.keep_linked(node, partial(self._dial, node))
            self._dialled.add(node)

    def _addresses(self, node: str) -> list[str]:
        known = self._engine.state.cluster.announced.get(node)
        return known.addresses if known else []

    @asynccontextmanager
    async def _dial(self, node: str) -> AsyncIterator[tuple[Wire, str]]:
        cluster, certificates = self._cluster, self._engine.state.cluster.certificates()
        if cluster.identity is None or not cluster.joined or node not in certificates.values():
            self._dialled.discard(node)
            cluster.dialler.stop_linking(node)
            raise LinkLost("One of the two is no longer a member.")
        context = client_context(cluster.identity, cluster.home.path)
        async with tls.dial(
            self._addresses(node), context, lambda each: certificates.get(each) == node
        ) as found:
            yield StreamWire(found[0]), node

    async def _accept(self, bound: socket.socket, scope: trio.CancelScope) -> None:
        with scope:
            await trio.serve_listeners(
                self._greet, [trio.SocketListener(trio.socket.from_stdlib_socket(bound))]
            )

    async def _greet(self, stream: trio.SocketStream) -> None:
        cluster, peer = self._cluster, None
        try:
            async with stream:
                if cluster.identity is None or self._handshakes >= _MOST_HANDSHAKES:
                    return
                secured, certificate = await self._handshake(stream)
                if peer := self._engine.state.cluster.certificates().get(certificate):
                    await cluster.serve(StreamWire(secured), peer, dialled=False)
                else:
                    await self._admit(StreamWire(secured, largest_body=0), certificate)
        except Exception as error:
            if peer:
                await cluster.failed(peer, error)
            elif not isinstance(first_cause(error), HiveError):
                logger.exception("A peer's connection failed")

    async def _handshake(self, stream: trio.SocketStream) -> tuple[tls.Secured, str]:
        state, identity = self._engine.state, self._cluster.identity
        assert identity is not None
        invites = (
            each
            for each, until in state.local.cluster.invites.items()
            if until > self._engine.now()
        )
        trusted = frozenset((*state.cluster.certificates(), *invites))
        self._handshakes += 1
        try:
            return await tls.secure(
                stream, server_context(identity, self._cluster.home.path, trusted), server=True
            )
        finally:
            self._handshakes -= 1

    async def _admit(self, wire: StreamWire, invite: str) -> None:
        """An invite's certificate is good for this one exchange, and for nothing else."""
        asked = (await wire.receive()).head
        try:
            member, certificate = require_applicant(asked)
            await self._engine.submit(
                HIVE, lambda tx: accept_invite(tx, invite, member, certificate)
            )
        except HiveError as refusal:
            await wire.send(Frame({"t": "refused", "why": str(refusal)}))
        else:
            await wire.send(Frame({"t": "welcome", "node": self._cluster.node}))


def require_applicant(asked: dict[str, object]) -> tuple[str, str]:
    match asked:
        case {"t": "join", "node": str(member), "certificate": str(certificate)}:
            if re.fullmatch(r"n-[0-9a-f]{8,32}", member) and is_certificate(certificate):
                return member, certificate
    raise Forbidden("That is not a request to join.")
