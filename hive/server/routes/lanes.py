from typing import Any, TypeVar

from hive.domain.board.access import chosen_project
from hive.domain.lanes import decisions, run_control
from hive.domain.lanes.model import Lane
from hive.domain.lanes.requests import EndLane, JoinLane, LaneMembers, LaneQuery, RunLane, StartLane
from hive.domain.lanes.views import lane_view, listed_lanes
from hive.domain.transaction import Transaction
from hive.log.events import Record
from hive.runtime.folders import current_branch
from hive.runtime.lane_runs import lane_topics
from hive.server.call import HERE, Call, Json
from hive.server.http import Send, Stream
from hive.server.streams import json_lines, lines
from hive.server.table import READERS, USER_ONLY, WRITERS, route

M = TypeVar("M", bound=LaneMembers)


@route("GET", "/v1/lanes", READERS)
async def list_lanes(call: Call, query: LaneQuery) -> list[Json]:
    """The lanes that are running or recently ended, oldest first."""
    workspace = call.workspace
    project = chosen_project(workspace, call.caller, query.project)
    lanes = listed_lanes(workspace, project, query.all, call.now)
    return [lane_view(workspace, call.caller, each) for each in lanes]


@route("GET", "/v1/lanes/{lane}", READERS)
async def read_lane(call: Call) -> Json:
    """One lane."""
    return _view(call, call.params["lane"])


@route("POST", "/v1/lanes", WRITERS)
async def start_lane(call: Call, request: StartLane) -> Any:
    """Record a builder's lane, or update its running one."""
    request = _placed(call, request)
    started = await call.write(
        lambda tx: decisions.start_lane(tx, call.workspace, request), _with_views(call)
    )
    watch, last = call.workspace.watches.by_agent.get(call.caller.key), request.cards[-1]
    if call.caller.role == "assistant" and not (watch and (watch.lanes or last in watch.cards)):
        advice = f"Watch #{last}, or the lane, to hear when it is through."
        started["note"] = f"{started.get('note', '')} {advice}".strip()
    return started


@route("POST", "/v1/lanes/join", WRITERS)
async def join_lane(call: Call, request: JoinLane) -> Any:
    """Join a builder's lane as its reviewer."""
    request = _placed(call, request)
    return await call.write(
        lambda tx: decisions.join_lane(tx, call.workspace, request), _with_views(call)
    )


@route("POST", "/v1/lanes/{lane}/end", WRITERS)
async def end_lane(call: Call, request: EndLane) -> Json:
    """End a lane after its merge, or abandon it."""
    await call.write(lambda tx: decisions.end_lane(tx, call.workspace, _lane(call), request))
    return await read_lane(call)


@route("POST", "/v1/lanes/run", USER_ONLY)
async def run_lane(call: Call, request: RunLane) -> Json:
    """Have Hive drive a builder and a reviewer through cards, and merge them if asked."""
    request = _placed(call, request)

    def start(tx: Transaction) -> str:
        workspace = call.workspace
        project = decisions.lane_project(workspace, call.caller, request)
        for name in (request.builder, request.reviewer):
            if not (agent := workspace.agent(project, name)).external:
                call.node.providers.runnable(tx.state, agent.provider, workspace.id, project)
        branch = current_branch(workspace.projects[project].path)
        return run_control.start_run(tx, workspace, request, branch)

    return _view(call, await call.write(start))


@route("POST", "/v1/lanes/{lane}/resume", USER_ONLY)
async def resume_lane(call: Call) -> Json:
    """Go on with a run that paused for the user."""
    await call.write(lambda tx: run_control.resume(tx, call.workspace, _lane(call)))
    return await read_lane(call)


@route("GET", "/v1/lanes/{lane}/live", USER_ONLY)
async def follow_lane(call: Call) -> Stream:
    """The lane now and after each change, as JSON Lines, until it ends."""
    lane = _lane(call).id

    async def write(send: Send) -> None:
        sent: Json = {}

        def changed() -> Json | None:
            return view if (view := _view(call, lane)) != sent else None

        while not sent.get("endedAt"):
            sent = await call.node.engine.until(lane_topics(_lane(call)), changed)
            await send(lines([sent]))

    return json_lines(write)


def _lane(call: Call) -> Lane:
    return decisions.visible_lane(call.workspace, call.caller, call.params["lane"])


def _view(call: Call, lane: str) -> Json:
    return lane_view(
        call.workspace, call.caller, decisions.visible_lane(call.workspace, call.caller, lane)
    )


def _with_views(call: Call) -> Any:
    def reply(outcome: Json, records: list[Record]) -> Json:
        return outcome | {
            name: _view(call, lane) for name in ("lane", "replaced") if (lane := outcome.get(name))
        }

    return reply


def _placed(call: Call, request: M) -> M:
    """Under HERE, the project is the builder's."""
    if request.project != HERE:
        return request
    call.params["project"] = HERE
    project = call.agent(request.builder).project if request.builder else call.project().id
    return request.model_copy(update={"project": project})
