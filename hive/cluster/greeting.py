"""How a link begins: each side says who it is, and may refuse the other."""

from contextlib import suppress
from typing import Any

import trio

from hive.cluster.frames import BadPeer, Frame, LinkLost, Wire
from hive.cluster.link import Link
from hive.log.store import FORMAT

_ANSWER_SECONDS = 3


async def exchange_hellos(wire: Wire, own: dict[str, str], *, dialled: bool) -> dict[str, Any]:
    try:
        await wire.send(Frame({"t": "hello", "format": FORMAT, **own}))
        return (await wire.receive()).head
    except LinkLost as error:
        # In TLS 1.3, this is when a client learns that its certificate was not accepted.
        if dialled and isinstance(error.__cause__, trio.BrokenResourceError):
            raise LinkLost("It hung up at once: this node may not be a member there.") from error
        raise


def check_hello(hello: dict[str, Any], peer: str, own: str) -> None:
    named = all(isinstance(hello.get(each), str) for each in ("run", "name"))
    if hello["t"] != "hello" or not named:
        raise BadPeer("It did not begin with a hello.")
    if (theirs := hello.get("format")) != FORMAT:
        raise BadPeer(f"The two log formats differ ({FORMAT} and {theirs}). Upgrade the older.")
    if hello.get("node") != peer:
        raise BadPeer("Its certificate is another node's.")
    if peer == own:
        raise _twins(peer)


async def require_replaceable(earlier: Link, link: Link, own: str) -> None:
    """For a second link to one peer. Both sides come to the same answer."""
    if earlier.run_id != link.run_id:
        # Either the peer has restarted, or a copy of its HIVE_HOME is running too.
        with trio.move_on_after(_ANSWER_SECONDS), suppress(LinkLost):
            await earlier.ping()
            raise _twins(link.peer)
    elif earlier.dialled != link.dialled and earlier.dialled == (own < link.peer):
        raise LinkLost("Both sides dialled, and the other link was kept.")


async def refuse(wire: Wire, why: str) -> None:
    """Reads on until the peer hangs up, since closing on unread frames would lose this one."""
    with trio.move_on_after(_ANSWER_SECONDS), suppress(LinkLost):
        await wire.send(Frame({"t": "refused", "why": why}))
        while (await wire.receive()).head["t"] != "refused":
            pass


def _twins(node: str) -> BadPeer:
    return BadPeer(f"Two running nodes have the identity {node}. Stop the one that is a copy.")
