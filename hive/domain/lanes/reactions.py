"""What the board means for a lane: its news, its stalls, and ending by itself."""

from collections.abc import Iterator
from functools import partial

from hive.domain.agents.events import AgentRemoved
from hive.domain.agents.status import is_idle
from hive.domain.board.events import CardBlocked, CardEvent, ReviewDecided
from hive.domain.board.model import TITLES
from hive.domain.board.moves import CardMoved
from hive.domain.board.stalls import Stall, stall_of
from hive.domain.callers import actor_key
from hive.domain.lanes.decisions import close_lane
from hive.domain.lanes.events import LaneHappened, LanePlanned, LaneRecovered
from hive.domain.lanes.model import Happening, Lane
from hive.domain.lanes.views import lane_cards, live_card
from hive.domain.state import State
from hive.domain.transaction import Timer, Transaction
from hive.domain.wording import cut
from hive.domain.workspace import Workspace
from hive.log.events import Record
from hive.times import MINUTE, millis

MERGE_STALLS_AFTER = 10 * MINUTE
_MERGE_DUE = "merge-due"


def card_changed(tx: Transaction, record: Record) -> None:
    workspace, event = tx.state.workspaces[record.subject], record.event
    assert isinstance(event, CardEvent)
    for lane in [each for each in workspace.lanes.running.values() if event.card in each.cards]:
        by = actor_key(record.actor)
        if live_card(workspace, lane, event.card) and (found := _news(event, record.actor["name"])):
            tx.emit(workspace.id, LaneHappened(lane.id, *found, by))
        _note_merge_due(tx, workspace, lane, by)
        if _columns(workspace, lane) == {"done"} and not lane.driven:
            close_lane(tx, workspace, lane, None)


def lane_planned(tx: Transaction, record: Record) -> None:
    workspace, event = tx.state.workspaces[record.subject], record.event
    assert isinstance(event, LanePlanned)
    if lane := workspace.lanes.running.get(event.lane):
        _note_merge_due(tx, workspace, lane, actor_key(record.actor))


def member_removed(tx: Transaction, record: Record) -> None:
    workspace, event = tx.state.workspaces[record.subject], record.event
    assert isinstance(event, AgentRemoved)
    for lane in [each for each in workspace.lanes.running.values() if event.agent in each.members]:
        close_lane(tx, workspace, lane, f"abandoned ({event.name} was removed)")


def stall_timers(state: State, workspace: Workspace) -> Iterator[Timer]:
    """Each stall is told once, and again only if it ends and comes back."""
    for lane in workspace.lanes.running.values():
        stalls = dict(_stalls(workspace, lane))
        for key, stall in stalls.items():
            if key not in lane.standing:
                yield Timer(stall.due, partial(_tell, workspace, lane, key, stall))
        for key in lane.standing:
            if key != _MERGE_DUE and key not in stalls:
                yield Timer(0, partial(_forget, workspace, lane, key))


def _columns(workspace: Workspace, lane: Lane) -> set[str]:
    return {each["column"] for each in lane_cards(workspace, lane)} - {"gone"}


def _note_merge_due(tx: Transaction, workspace: Workspace, lane: Lane, by: str) -> None:
    due = _columns(workspace, lane) - {"done"} == {"passed"}
    if due and _MERGE_DUE not in lane.standing:
        text = "all its cards passed: its merge is due"
        tx.emit(workspace.id, LaneHappened(lane.id, "merge-due", text, by, _MERGE_DUE))
    elif not due and _MERGE_DUE in lane.standing:
        tx.emit(workspace.id, LaneRecovered(lane.id, _MERGE_DUE))


def _news(event: CardEvent, by: str) -> tuple[Happening, str] | None:
    if isinstance(event, ReviewDecided):
        verdict: Happening = "passed" if event.passed else "failed"
        return verdict, f"#{event.card} {verdict} review ({by})"
    if isinstance(event, CardBlocked):
        return "blocked", f"#{event.card} is blocked: {cut(event.reason, 200)}"
    if isinstance(event, CardMoved) and event.origin != event.column:
        return "moved", f"#{event.card} moved to {TITLES[event.column]}"
    return None


def _stalls(workspace: Workspace, lane: Lane) -> Iterator[tuple[str, Stall]]:
    if lane.run and lane.driven:
        # Hive restarts these agents itself, so only its giving up is a stall.
        if reason := lane.run.paused:
            yield "its run", Stall(0, lambda now: reason)
        return
    cards = [card for number in lane.cards if (card := live_card(workspace, lane, number))]
    for card in cards:
        if stall := stall_of(workspace, card):
            yield f"#{card.number}", stall
    builder = workspace.agents.get(lane.builder["id"])
    if _MERGE_DUE not in lane.standing or builder is None or any(card.blocked for card in cards):
        return
    if builder.session is None:
        why, since = f"{builder.name} isn't running", builder.stopped_at or lane.started_at
    elif is_idle(builder) and not workspace.merge_slots.involving(builder.id):
        why, since = (
            f"{builder.name} is idle, with no place at the merge slot",
            builder.session.status_since,
        )
    else:
        return
    since = max([since, *(card.entered_at for card in cards)])
    yield "its merge", Stall(millis(since) + MERGE_STALLS_AFTER, lambda now: why)


def _tell(workspace: Workspace, lane: Lane, key: str, stall: Stall, tx: Transaction) -> None:
    text = f"{key} is stalled: {stall.why(tx.now).rstrip('.')}"
    tx.emit(workspace.id, LaneHappened(lane.id, "stalled", text, tx.caller.key, key))


def _forget(workspace: Workspace, lane: Lane, key: str, tx: Transaction) -> None:
    tx.emit(workspace.id, LaneRecovered(lane.id, key))
