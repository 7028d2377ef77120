"""Starting, pausing and resuming a lane that Hive drives."""

from collections.abc import Iterator
from functools import partial

from hive.domain.board.access import changeable_card
from hive.domain.board.events import CardUnblocked
from hive.domain.conversations.events import TurnEnded
from hive.domain.lanes.decisions import lane_project, plan_lane
from hive.domain.lanes.model import Lane, MergeStyle, Run
from hive.domain.lanes.requests import RunLane
from hive.domain.lanes.run_events import BriefAnswered, RunPaused, RunResumed, RunStarted, Stepped
from hive.domain.lanes.views import live_card
from hive.domain.merge_slots.decisions import leave_all
from hive.domain.notifications import notify
from hive.domain.settings.values import Settings
from hive.domain.state import State
from hive.domain.transaction import Timer, Transaction
from hive.domain.workspace import Workspace
from hive.errors import Conflict, Invalid
from hive.log.events import Record
from hive.times import MINUTE, millis, span


def start_run(tx: Transaction, workspace: Workspace, request: RunLane, branch: str | None) -> str:
    """`branch` is the one that the project's folder is on. Gives the lane's id."""
    project = lane_project(workspace, tx.caller, request)
    builder = workspace.agent(project, request.builder)
    reviewer = workspace.agent(project, request.reviewer)
    cards = [changeable_card(workspace, tx.caller, number) for number in request.cards]
    earlier = workspace.lanes.of_builder(builder.id)
    again = (
        earlier and earlier.run and earlier.run.paused and set(earlier.cards) & set(request.cards)
    )
    if earlier and earlier.driven and not again:
        raise Conflict(
            f"Hive is already running {earlier.id} for {builder.name}. "
            f"See `hive lanes follow {earlier.id}`, or `hive lanes end {earlier.id}`."
        )
    for card in cards:
        other = workspace.lanes.with_card(card.number, project)
        if card.project != project:
            raise Invalid(f"#{card.number} is not a card of {workspace.project_name(project)}.")
        if other and other is not earlier:
            raise Conflict(f"#{card.number} is in {other.id}, with {other.builder['name']}.")
        if card.column == "hold":
            raise Conflict(f"#{card.number} is On Hold. Move it to Todo first.")
    if all(card.column == "done" for card in cards):
        raise Conflict("Those cards are all in Done already.")
    if builder.worktree and not builder.worktree.ready:
        raise Conflict(f"{builder.name}'s worktree is still being set up.")
    base = request.base or (builder.worktree and builder.worktree.base) or branch
    style: MergeStyle | None = None
    if request.merge:
        if builder.worktree is None:
            raise Conflict(
                f"To merge, {builder.name} needs a branch of its own: "
                f"`hive agents edit {builder.name} --worktree`."
            )
        if not base or base == builder.worktree.branch:
            raise Invalid("Say which branch to merge into, with --base.")
        style = "squash" if Settings(tx.state).text("agents.mergeStyle") == "squash" else "merge"
    lane = plan_lane(tx, workspace, builder, reviewer, request.cards, request)
    if lane.run and lane.run.paused:
        _unblock_current(tx, workspace, lane)
    passed = [card.number for card in cards if card.column in ("passed", "done")]
    tx.emit(workspace.id, RunStarted(lane.id, request.check, style, base, passed))
    return lane.id


def pause(tx: Transaction, workspace: Workspace, lane: Lane, reason: str) -> None:
    leave_all(tx, workspace, lane.id)
    tx.emit(workspace.id, RunPaused(lane.id, reason))
    message = f"{reason} Go on with `hive lanes resume {lane.id}`."
    notify(
        tx, f"{lane.id} needs you", message, "warning", workspace=workspace.id, project=lane.project
    )


def resume(tx: Transaction, workspace: Workspace, lane: Lane) -> None:
    """Do the paused step again, with all its rounds."""
    run = lane.run
    if not (run and lane.driven and run.paused):
        raise Conflict(f"{lane.id} is not a paused run.")
    _unblock_current(tx, workspace, lane)
    tx.emit(workspace.id, RunResumed(lane.id))
    if run.step in ("merge", "land"):
        tx.emit(workspace.id, Stepped(lane.id, "queue"))


def resume_when_unblocked(tx: Transaction, record: Record) -> None:
    workspace, event = tx.state.workspaces[record.subject], record.event
    assert isinstance(event, CardUnblocked)
    for lane in list(workspace.lanes.running.values()):
        # Not by the lane's own agents: the round limit is there to reach the user.
        by_outsider = record.actor.get("id") not in lane.members
        if by_outsider and lane.run and lane.run.paused and lane.run.card == event.card:
            resume(tx, workspace, lane)


def note_answer(tx: Transaction, record: Record) -> None:
    event = record.event
    assert isinstance(event, TurnEnded)
    workspace = tx.state.workspaces.get(tx.state.conversations[record.subject].workspace or "")
    for lane in workspace.lanes.running.values() if workspace else ():
        if workspace and lane.run and lane.run.turn == event.turn:
            tx.emit(workspace.id, BriefAnswered(lane.id, event.outcome, event.error))


def patience_timers(state: State, workspace: Workspace) -> Iterator[Timer]:
    for lane in workspace.lanes.running.values():
        run = lane.run
        # Time during which Hive was down is not held against a step.
        waiting = run and run.step in ("build", "review") and run.outcome != "interrupted"
        if run and waiting and lane.driven and not run.paused:
            give_up = partial(pause, workspace=workspace, lane=lane, reason=too_slow(lane, run))
            yield Timer(millis(run.since_at) + lane.wait_minutes * MINUTE, give_up)


def too_slow(lane: Lane, run: Run) -> str:
    return f"The {run.step} step has taken over {span(lane.wait_minutes * MINUTE)}."


def _unblock_current(tx: Transaction, workspace: Workspace, lane: Lane) -> None:
    card = live_card(workspace, lane, (lane.run and lane.run.card) or 0)
    if card and card.blocked:
        tx.emit(workspace.id, CardUnblocked(card.number))
