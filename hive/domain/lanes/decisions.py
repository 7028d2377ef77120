"""Starting, joining and ending a lane. A lane is a record, and never a gate."""

from typing import Any

from hive.domain.agents.model import Agent
from hive.domain.board.access import chosen_project
from hive.domain.callers import Caller
from hive.domain.lanes.events import LaneEnded, LaneHappened, LaneMerged, LanePlanned, LaneStarted
from hive.domain.lanes.model import Lane, Member
from hive.domain.lanes.requests import EndLane, JoinLane, LaneMembers, LaneTerms, StartLane
from hive.domain.lanes.views import FINISHED, lane_cards
from hive.domain.merge_slots.decisions import leave_all
from hive.domain.settings.values import Settings
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace
from hive.errors import Conflict, Forbidden, Invalid, NotFound

Json = dict[str, Any]


def visible_lane(workspace: Workspace, caller: Caller, name: str) -> Lane:
    wanted = name.strip().lower()
    lane = workspace.lanes.get(wanted) or workspace.lanes.get(f"lane-{wanted}")
    if lane is None or not caller.sees(lane.project):
        raise NotFound(f'Unknown lane "{name}".')
    return lane


def lane_project(workspace: Workspace, caller: Caller, members: LaneMembers) -> str:
    if project := chosen_project(workspace, caller, members.project):
        return project
    raise Invalid("Say which project the lane is in.")


def start_lane(tx: Transaction, workspace: Workspace, start: StartLane) -> Json:
    project = lane_project(workspace, tx.caller, start)
    builder = _own_part(tx, workspace, project, start.builder, "builder")
    reviewer = workspace.find_agent(project, start.reviewer) if start.reviewer else None
    earlier = workspace.lanes.of_builder(builder.id)
    if earlier and earlier.driven:
        raise Conflict(
            f"Hive is running {earlier.id} for {builder.name}, so it needs no other lane."
        )
    lane = plan_lane(tx, workspace, builder, reviewer, start.cards, start)
    outcome = {
        "lane": lane.id,
        "did": "updated" if lane is earlier else "started",
        "replaced": earlier.id if earlier and lane is not earlier else None,
    }
    if start.reviewer and reviewer is None:
        outcome["note"] = "Hive knows no such reviewer in the project, so none was set."
    return outcome


def join_lane(tx: Transaction, workspace: Workspace, join: JoinLane) -> Json:
    project = lane_project(workspace, tx.caller, join)
    reviewer = _own_part(tx, workspace, project, join.reviewer, "reviewer")
    builder = workspace.agent(project, join.builder)
    lane = workspace.lanes.of_builder(builder.id)
    if lane and lane.driven:
        raise Conflict(f"Hive is running {lane.id}, so it needs no joining.")
    shares = lane and (not join.cards or set(join.cards) & set(lane.cards))
    cards = lane.cards if lane and shares else join.cards
    if not cards:
        raise NotFound(f"{builder.name} has no running lane. Give its cards to start one.")
    return {"lane": plan_lane(tx, workspace, builder, reviewer, cards, join).id, "did": "joined"}


def plan_lane(
    tx: Transaction,
    workspace: Workspace,
    builder: Agent,
    reviewer: Agent | None,
    cards: list[int],
    terms: LaneTerms,
) -> Lane:
    """Update the builder's running lane if it shares a card; else end that and start another."""
    if reviewer is builder:
        raise Invalid(f"{builder.name} can't be both the builder and the reviewer.")
    lane = workspace.lanes.of_builder(builder.id)
    if lane and not set(cards) & set(lane.cards):
        undone = any(each["column"] not in FINISHED for each in lane_cards(workspace, lane))
        close_lane(tx, workspace, lane, "abandoned (its builder began another)" if undone else None)
        lane = None
    if lane is None:
        tx.emit(
            workspace.id,
            started := LaneStarted(tx.new_id("lane", 6), builder.project, _member(builder)),
        )
        lane = workspace.lanes.running[started.lane]
    settings = Settings(tx.state, workspace, builder.project)
    planned = LanePlanned(
        lane.id,
        terms.name or lane.name,
        _member(reviewer) if reviewer else lane.reviewer,
        list(cards),
        terms.rounds or lane.rounds or settings.number("project.loopRounds"),
        terms.wait_minutes or lane.wait_minutes or 60 * settings.number("project.loopWaitHours"),
    )
    tx.emit(workspace.id, planned)
    return lane


def end_lane(tx: Transaction, workspace: Workspace, lane: Lane, end: EndLane) -> None:
    if tx.caller.agent and (tx.caller.agent not in lane.members or lane.driven):
        who = "the user" if lane.driven else "its builder or reviewer"
        raise Forbidden(f"Only {who} can end {lane.id}.")
    if end.merge_commit and end.abandoned:
        raise Invalid("Give mergeCommit or abandoned, not both.")
    if end.merge_commit and lane.merge_commit is None:
        tx.emit(workspace.id, LaneMerged(lane.id, end.merge_commit))
    if lane.ended_at is None:
        cut_short = end.abandoned or (lane.driven and not end.merge_commit)
        close_lane(tx, workspace, lane, "abandoned" if cut_short else None)


def close_lane(tx: Transaction, workspace: Workspace, lane: Lane, abandoned: str | None) -> None:
    """`abandoned` is the news of that, if it was."""
    cards = lane_cards(workspace, lane)
    merged = lane.merge_commit or all(each["column"] in ("done", "gone") for each in cards)
    text = abandoned or ("ended (merged)" if merged else "ended")
    leave_all(tx, workspace, lane.id)
    tx.emit(
        workspace.id,
        LaneEnded(lane.id, abandoned is not None, cards),
        LaneHappened(lane.id, "abandoned" if abandoned else "ended", text, tx.caller.key),
    )


def _own_part(
    tx: Transaction, workspace: Workspace, project: str, name: str | None, part: str
) -> Agent:
    """An agent takes the part itself; anyone else names who does."""
    own = tx.caller.agent
    if not (name or own):
        raise Invalid(f"Say which agent is the {part}.")
    agent = workspace.agent(project, name or own)
    if own and agent.id != own:
        raise Forbidden(f"An agent can only make itself the {part}.")
    return agent


def _member(agent: Agent) -> Member:
    return {"id": agent.id, "name": agent.name}
