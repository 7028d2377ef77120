from typing import Annotated

import trio
from pydantic import Field, StringConstraints

from hive.cluster import joining, syncing
from hive.cluster.hub.joining import hub_of, is_hub_url, join_hub
from hive.domain.cluster.membership import remove_member
from hive.domain.requests import Request
from hive.errors import Invalid
from hive.server.call import Call, Json
from hive.server.table import USER_ONLY, route
from hive.times import MINUTE, iso

NodeName = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60, pattern=r"^\P{Cc}*$")
]


class NewInvite(Request):
    listen: str | None = None
    advertise: list[str] = Field(default_factory=list, max_length=16)
    name: NodeName | None = None
    minutes: Annotated[float, Field(gt=0, le=7 * 24 * 60)] = 15


class Join(Request):
    code: str
    name: NodeName | None = None


class Sync(Request):
    timeout_seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    direct: bool = False
    """Only with this node's own links, as one step of another node's sync."""


@route("GET", "/v1/cluster", USER_ONLY)
async def status(call: Call) -> Json:
    """This node, each peer's link and lag, and the requests that wait."""
    cluster, state = call.node.cluster, call.state
    hub = hub_of(cluster)
    others = {
        *([hub.id] if hub else []),
        *state.cluster.nodes(),
        *cluster.links,
        *(each for each in cluster.errors if not each.startswith("n-")),
    }
    return {
        "node": cluster.node,
        "name": cluster.name,
        "member": cluster.joined,
        "listening": call.node.peers.listening,
        "problem": call.node.peers.problem,
        "hub": hub and hub.address,
        "events": state.position,
        "peers": [_peer(call, each) for each in sorted(others - {cluster.node}) if cluster.joined],
        "outside": {
            each.name: count
            for each in state.workspaces.values()
            if (count := state.outside(each.id))
        },
        "requests": [
            {"id": each.id, "workspace": workspace.name, "operation": each.operation, "at": each.at}
            | {
                "from": state.cluster.name_of(each.node),
                "home": state.cluster.name_of(workspace.home),
            }
            for workspace in state.workspaces.values()
            for each in workspace.requests.values()
        ],
    }


@route("POST", "/v1/cluster/invite", USER_ONLY)
async def invite(call: Call, new: NewInvite) -> Json:
    """Listen for peers, and make a code that lets one node join."""
    node, expires = call.node, call.now + round(new.minutes * MINUTE)
    made = await joining.invite(
        node.cluster, node.peers, new.listen, new.advertise, new.name, expires
    )
    return {"code": made.code, "addresses": made.addresses, "expiresAt": iso(expires)}


@route("POST", "/v1/cluster/join", USER_ONLY)
async def join(call: Call, request: Join) -> Json:
    """Join a cluster by an invite's code or a hub's URL. Catching up goes on after the reply."""
    if is_hub_url(request.code):
        await join_hub(call.node.cluster, request.code, request.name)
    else:
        await joining.join(call.node.cluster, call.node.peers, request.code, request.name)
    return await status(call)


@route("POST", "/v1/cluster/sync", USER_ONLY, waits=True)
async def sync(call: Call, request: Sync) -> Json:
    """Wait until this node and each that it can reach hold all of each other's events."""
    seconds, cluster, lost = request.timeout_seconds, call.node.cluster, []
    with trio.move_on_after(float("inf") if seconds is None else seconds) as scope:
        if request.direct:
            await syncing.sync_here(cluster)
        else:
            lost = await syncing.sync(cluster)
    return {"timedOut": scope.cancelled_caught, "lost": lost} | await status(call)


@route("DELETE", "/v1/cluster/nodes/{node}", USER_ONLY)
async def remove(call: Call) -> Json:
    """Remove a node. Each member refuses it from when it hears of this."""
    members = call.state.cluster
    if (node := members.find(call.params["node"])) == call.node.cluster.node:
        raise Invalid("That is this node. Use `hive cluster leave`.")
    await call.write(lambda tx: remove_member(tx, node))
    return {"removed": node, "name": members.name_of(node)}


@route("POST", "/v1/cluster/leave", USER_ONLY)
async def leave(call: Call) -> Json:
    """Leave the cluster, keeping this node's copy of its data."""
    return {"ok": True, "told": await joining.leave(call.node.cluster, call.node.peers)}


def _name(call: Call, peer: str) -> str:
    return "hub" if peer.startswith("hub-") else call.state.cluster.name_of(peer)


def _peer(call: Call, peer: str) -> Json:
    cluster = call.node.cluster
    link, path = cluster.links.get(peer), cluster.path_to(peer)
    lag = link.shipping.lag if link else None
    return {
        "node": peer,
        "name": link.name if link else _name(call, peer),
        "state": "connected" if link else "relayed" if path else "away",
        "via": _name(call, path[0]) if path and not link else None,
        "toReceive": lag and lag.to_receive,
        "toSend": lag and lag.to_send,
        "lastError": cluster.errors.get(peer),
    }
