"""Moving a workspace's home, and what a forced move leaves outside its history."""

import os

import orjson
import trio

from hive.cluster.syncing import dial_all, level_with_links
from hive.domain.board.events import CardEvent
from hive.domain.cluster.homes import move_home
from hive.domain.cluster.outside import OutsideCommand, outside_commands, resubmit
from hive.domain.projects.decisions import require_apart
from hive.domain.requests import Request
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace
from hive.errors import Conflict, Invalid, NotFound, Unavailable
from hive.log.codec import to_json
from hive.runtime.folders import existing_folder
from hive.server.call import Call, Json
from hive.server.table import USER_ONLY, route


class Adopt(Request):
    path: str
    force: bool = False


class HandOver(Request):
    home: str
    path: str


class Resubmit(Request):
    commands: list[str] | None = None
    """By default, all that are open."""


@route("POST", "/v1/workspace/adopt", USER_ONLY)
async def adopt(call: Call, request: Adopt) -> Json:
    """Make this node a workspace's home, in a folder of its own."""
    path, cluster = existing_folder(request.path), call.node.cluster
    await dial_all(cluster)
    with trio.move_on_after(10):
        await level_with_links(cluster)
    workspace = _to_adopt(call, path)
    require_apart(call.state, path, besides=workspace.id)
    name, before = call.state.cluster.name_of(workspace.home), workspace.home
    forced = before != cluster.node and not cluster.reachable(before)
    if before != cluster.node and not forced:
        body = orjson.dumps({"home": cluster.node, "path": path})
        route = f"/v1/workspace/hand-over?workspace={workspace.id}"
        (await cluster.calls.request(before, "POST", route, body)).json()
    elif before == cluster.node or request.force:
        await call.write(
            lambda tx: move_home(tx, tx.state.workspaces[workspace.id], cluster.node, path)
        )
    else:
        raise Unavailable(
            f"{name}, the home of {workspace.name}, is away. With --force, whatever it has not "
            "shipped is left outside the board, for `hive workspace resubmit`."
        )
    return {"name": workspace.name, "path": path, "from": name, "forced": forced}


@route("POST", "/v1/workspace/hand-over", USER_ONLY)
async def hand_over(call: Call, request: HandOver) -> Json:
    """Stop a workspace's agents and give it to the node that is adopting it."""

    def give(tx: Transaction) -> None:
        # Checked in the command: of two at once, the second would otherwise be a forced move.
        if not (call.forwarded and tx.state.hosts(call.workspace)):
            raise Conflict(
                "Only a workspace's home hands it over, when asked by `hive workspace adopt`."
            )
        move_home(tx, call.workspace, request.home, request.path)

    await call.write(give)
    return {"ok": True}


@route("GET", "/v1/workspace/outside", USER_ONLY)
async def list_outside(call: Call) -> list[Json]:
    """The commands whose events are in the log but not in the live history."""
    return [
        {
            "command": (first := each.records[0]).command,
            "at": first.at,
            "by": first.actor["name"],
            "node": call.state.cluster.name_of(first.node),
            "state": each.state(call.state),
            "summary": "; ".join(map(_summary, (record.event for record in each.records))),
            "events": list(map(to_json, each.records)),
        }
        for each in await _outside(call)
    ]


@route("POST", "/v1/workspace/resubmit", USER_ONLY)
async def resubmit_outside(call: Call, request: Resubmit) -> Json:
    """Ask the home for card changes that were left outside. A new card gets a new number."""
    found = {each.records[0].command: each for each in await _outside(call)}
    if unknown := set(request.commands or ()) - found.keys():
        raise NotFound(f"No command outside the history is {', '.join(sorted(unknown))}.")
    chosen = [each for name, each in found.items() if name in (request.commands or found)]
    requests = await call.write(lambda tx: resubmit(tx, call.workspace, chosen))

    def waiting() -> list[str]:
        return [each for each in requests if each in call.workspace.requests]

    if call.state.hosts(call.workspace) or call.node.cluster.reachable(call.workspace.home):
        with trio.move_on_after(30):
            await call.node.engine.until(["request"], lambda: not waiting() or None)
    return {"requests": requests, "queued": waiting()}


async def _outside(call: Call) -> list[OutsideCommand]:
    state, workspace = call.state, call.workspace.id
    if not state.outside(workspace):
        return []
    records = call.node.engine.log.read(until=state.position)
    return await trio.to_thread.run_sync(outside_commands, state, workspace, records)


def _to_adopt(call: Call, path: str) -> Workspace:
    if call.named_workspace:
        return call.workspace
    every = call.state.workspaces.values()
    elsewhere = [each for each in every if not call.state.hosts(each)]
    elsewhere += (each for each in call.state.hosted() if not os.path.isdir(each.path))
    named = [each for each in elsewhere if path.endswith(f"/{each.name}")]
    for found in ([each for each in call.state.hosted() if each.path == path], named, elsewhere):
        if len(found) == 1:
            return found[0]
    raise Invalid("Say which workspace to adopt, with --workspace. See `hive workspace list`.")


def _summary(event: object) -> str:
    if isinstance(event, CardEvent):
        return f"#{event.card} {event.what() or event.kind}"
    return str(getattr(event, "kind", "an event of a newer Hive"))
