"""Waiting until this node and all that it can reach are level."""

from contextlib import suppress

import trio

from hive.cluster.cluster import Cluster
from hive.cluster.frames import LinkLost
from hive.domain.cluster.requests import waiting_here
from hive.errors import Unavailable

_DIAL_SECONDS = 4
_START_DIAL_SECONDS, _START_SECONDS = 1, 10


async def dial_all(cluster: Cluster) -> None:
    cluster.dialler.retry_now()
    with trio.move_on_after(_DIAL_SECONDS):
        await cluster.dialler.settled()


async def level_with_links(cluster: Cluster) -> None:
    """Exchange everything with the direct peers, and decide the requests that this brings."""
    engine = cluster.engine
    for _ in range(2):  # The first pass brings what the second passes on.
        for link in list(cluster.links.values()):
            with suppress(LinkLost):
                await link.level(engine.state.position)
        await engine.until(["request", "workspace"], lambda: not waiting_here(engine.state) or None)


async def sync_here(cluster: Cluster) -> None:
    await level_with_links(cluster)
    for step in cluster.sync_steps:
        await step()
    await level_with_links(cluster)


async def sync(cluster: Cluster) -> list[str]:
    """Outwards, back, and out again: a request goes to its home, and its outcome to everyone.

    Gives the peers whose link was lost on the way, and is not back.
    """
    await dial_all(cluster)
    linked = list(cluster.links)
    await sync_here(cluster)
    members = filter(cluster.reachable, cluster.engine.state.cluster.nodes())
    outwards = sorted(members, key=lambda node: len(cluster.path_to(node)))
    for node in [*outwards, *reversed(outwards), *outwards] if len(outwards) > 1 else outwards:
        with suppress(Unavailable):
            await cluster.calls.request(node, "POST", "/v1/cluster/sync", b'{"direct":true}')
        await level_with_links(cluster)
    await sync_here(cluster)
    return [peer for peer in linked if not cluster.reachable(peer)]


async def catch_up(cluster: Cluster) -> None:
    """A starting node may have been deposed or restored, and its first command reads its copy."""
    with trio.move_on_after(_START_DIAL_SECONDS):
        await cluster.dialler.settled()
    with trio.move_on_after(_START_SECONDS):
        for link in list(cluster.links.values()):
            with suppress(LinkLost):
                await link.level(0)
