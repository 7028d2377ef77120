"""Inviting, joining and leaving."""

import base64
from contextlib import suppress
from dataclasses import dataclass

import orjson
import trio

from hive.cluster import tls
from hive.cluster.cluster import Cluster
from hive.cluster.frames import Frame, LinkLost, StreamWire
from hive.cluster.hub.joining import leave_hub
from hive.cluster.identity import Identity, client_context, forget_identity, pin_of
from hive.cluster.peers import Peers
from hive.domain.callers import USER
from hive.domain.cluster.membership import ClusterLeft, InviteIssued, admit, remove_member
from hive.domain.subjects import LOCAL
from hive.errors import Conflict, Forbidden, Invalid, Unavailable

_PREFIX = "hive-"
_FAREWELL_SECONDS = 5


@dataclass(frozen=True)
class Invite:
    """The seed of a key that the inviter trusts once, and what the inviter's own must hash to."""

    addresses: list[str]
    pin: str
    seed: bytes

    @property
    def code(self) -> str:
        packed = self.seed + orjson.dumps([self.pin, self.addresses])
        return _PREFIX + base64.urlsafe_b64encode(packed).decode().rstrip("=")

    @classmethod
    def parse(cls, code: str) -> "Invite":
        try:
            packed = base64.urlsafe_b64decode("".join(code.split()).removeprefix(_PREFIX) + "==")
            pin, addresses = orjson.loads(packed[32:])
            return cls(list(map(str, addresses)), str(pin), packed[:32])
        except (ValueError, TypeError):
            raise Invalid("That is not a whole code from `hive cluster invite`.") from None


async def invite(
    cluster: Cluster,
    peers: Peers,
    listen: str | None,
    advertise: list[str],
    name: str | None,
    expires: int,
) -> Invite:
    local = cluster.engine.state.local.cluster
    advertised = [tls.join_address(*tls.split_address(each)) for each in advertise]
    address = _listen(peers, listen or peers.listening or local.listen)
    advertised = advertised or (local.advertise if address == local.listen else [])
    addresses = advertised or tls.public_addresses(address)
    own, key = await cluster.enrol(name, addresses), Identity.new()
    issued = InviteIssued(key.certificate, expires, address, advertised)
    await cluster.engine.submit(USER, lambda tx: tx.emit(LOCAL, issued))
    return Invite(addresses, pin_of(own.certificate), key.seed)


async def join(cluster: Cluster, peers: Peers, code: str, name: str | None) -> str:
    """Gives the inviter's id."""
    given = Invite.parse(code)
    context = client_context(Identity(given.seed), cluster.home.path)
    # A node is not told of its removal, so one that knows the inviter comes with a new key.
    members = cluster.engine.state.cluster
    afresh = not cluster.joined or given.pin in map(pin_of, members.admitted)
    own, reached = Identity.new() if afresh else cluster.usable_identity(), False
    try:
        async with tls.dial(
            given.addresses, context, lambda each: pin_of(each) == given.pin
        ) as found:
            wire, reached = StreamWire(found[0]), True
            await wire.send(
                Frame({"t": "join", "node": cluster.node, "certificate": own.certificate})
            )
            answer = (await wire.receive()).head
    except LinkLost as error:
        if reached:
            raise Forbidden(
                "That invite has been used, or has expired. Ask for another."
            ) from error
        raise Unavailable(f"Can't reach the node that made the invite: {error}") from error
    if answer["t"] != "welcome":
        raise Forbidden(str(answer.get("why")))
    inviter: str = answer["node"]
    cluster.take_identity(own)
    await cluster.enrol(name)
    await cluster.engine.submit(USER, lambda tx: admit(tx, inviter, found[1], given.addresses))
    cluster.dialler.retry_now()
    return inviter


async def leave(cluster: Cluster, peers: Peers) -> bool:
    """Gives whether another node has heard of it. This one keeps its copy of everything."""
    if cluster.identity is None:
        raise Conflict("This node is in no cluster.")
    engine, links = cluster.engine, list(cluster.links.values())
    await engine.submit(USER, lambda tx: remove_member(tx, cluster.node))
    for link in links:
        # A node that hears of it hangs up, which is as good as its acknowledgement.
        with trio.move_on_after(_FAREWELL_SECONDS), suppress(LinkLost):
            await link.level(engine.state.position)
    await engine.submit(USER, lambda tx: tx.emit(LOCAL, ClusterLeft()))
    leave_hub(cluster)
    forget_identity(cluster.home)
    cluster.identity = None
    peers.disconnect()
    return bool(links)


def _listen(peers: Peers, wanted: str | None) -> str:
    if wanted:
        host, port = tls.split_address(wanted)
        present = peers.listening and tls.split_address(peers.listening)
        if peers.listening and present in ((host, port), (host, port or (present and present[1]))):
            return peers.listening
        bound = tls.bind(wanted)
    else:
        host = "0.0.0.0"
        try:
            bound = tls.bind(host)
        except Conflict:
            bound = tls.bind(f"{host}:0")
    peers.listen(bound, address := tls.join_address(host, bound.getsockname()[1]))
    return address
