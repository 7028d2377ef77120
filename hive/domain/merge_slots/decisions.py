"""Claiming, holding and leaving a merge slot. Turns go in order of arrival."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any

from pydantic import Field, StringConstraints

from hive.domain.agents.model import Agent
from hive.domain.merge_slots.events import LossTold, SlotGranted, SlotHeld, SlotLeft, SlotQueued
from hive.domain.merge_slots.model import Claim, Slot
from hive.domain.notifications import notify
from hive.domain.requests import CardNumber, Request
from hive.domain.state import State
from hive.domain.transaction import Timer, Transaction
from hive.domain.workspace import Workspace
from hive.errors import Conflict
from hive.times import MINUTE, SECOND

Json = dict[str, Any]

HOLD = 60 * MINUTE
PLACE_KEPT = 2 * MINUTE
AFTER_A_REPORT = 15 * MINUTE
LONGEST_CLAIM_SECONDS = 290

Branch = Annotated[
    str, StringConstraints(min_length=1, max_length=200, pattern=r"^[^-\s\p{Cc}][^\s\p{Cc}]*$")
]


class SlotRequest(Request):
    branch: Branch | None = None


class SlotClaim(SlotRequest):
    cards: Annotated[list[CardNumber], Field(max_length=20)] | None = None
    timeout_seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 240

    @property
    def seconds(self) -> float:
        return min(self.timeout_seconds, LONGEST_CLAIM_SECONDS)


def claim(
    tx: Transaction,
    workspace: Workspace,
    agent: Agent,
    branch: str,
    cards: list[int] | None,
    seconds: float,
) -> bool:
    """Take the slot or a place in its line. Gives whether a hold was extended."""
    slot = workspace.merge_slots.get(agent.project, branch)
    earlier = slot.claim_of(agent.id)
    extended = bool(earlier and earlier.taken)
    cards = (earlier.cards if earlier else []) if cards is None else cards
    if not slot.held_by(agent.id):
        until = tx.now + round(seconds * SECOND) + PLACE_KEPT
        queue(tx, workspace, SlotQueued(agent.project, branch, agent.id, agent.name, cards, until))
    if workspace.merge_slots.get(agent.project, branch).held_by(agent.id):
        tx.emit(workspace.id, SlotHeld(agent.project, branch, agent.id, cards, tx.now + HOLD))
    return extended


def queue(tx: Transaction, workspace: Workspace, queued: SlotQueued) -> None:
    tx.emit(workspace.id, queued)
    _grant_next(tx, workspace, workspace.merge_slots.get(queued.project, queued.branch))


def release(tx: Transaction, workspace: Workspace, slot: Slot) -> Json:
    """An agent lets go of its own claim. The user ends whoever's hold it is."""
    holder, own = slot.holder, slot.claim_of(tx.caller.agent or "")
    if tx.caller.role == "user" and holder:
        if holder.owner not in workspace.agents:
            raise Conflict(f"{holder.name} is merging. `hive lanes end` would stop it.")
        leave(tx, workspace, slot, holder.owner, "the user released it")
    elif own is None:
        return {"none": True, "holder": holder and holder.name}
    else:
        leave(tx, workspace, slot, own.owner)
        if own is not holder:
            return {"left": True}
    return {"released": True, "next": slot.holder and slot.holder.name}


def leave(
    tx: Transaction, workspace: Workspace, slot: Slot, owner: str, lost: str | None = None
) -> None:
    tx.emit(workspace.id, SlotLeft(slot.project, slot.branch, owner, lost))
    _grant_next(tx, workspace, slot)


def leave_all(tx: Transaction, workspace: Workspace, owner: str) -> None:
    for slot in workspace.merge_slots.involving(owner):
        leave(tx, workspace, slot, owner)


def take_loss(tx: Transaction, workspace: Workspace) -> Json:
    """`lost` for the calling agent's reply, once."""
    owner = tx.caller.agent or ""
    if (loss := workspace.merge_slots.lost.get(owner)) is None:
        return {}
    tx.emit(workspace.id, LossTold(owner))
    return {"lost": loss}


def slot_timers(state: State, workspace: Workspace) -> Iterator[Timer]:
    for slot in workspace.merge_slots.by_key.values():
        for each in slot.claims():
            if each.until is not None:
                yield Timer(each.until, partial(_lapse, workspace, slot, each))


def _lapse(workspace: Workspace, slot: Slot, lapsed: Claim, tx: Transaction) -> None:
    prolonged = workspace.progress.reported.get(lapsed.owner, 0) + AFTER_A_REPORT
    if lapsed.taken and prolonged > tx.now:
        tx.emit(
            workspace.id, SlotHeld(slot.project, slot.branch, lapsed.owner, lapsed.cards, prolonged)
        )
        return
    leave(tx, workspace, slot, lapsed.owner, "its hold ran out" if lapsed.taken else None)
    if lapsed.taken:
        title = f"{lapsed.name}'s hold on the merge slot for {slot.branch} ran out"
        notify(tx, title, None, "warning", workspace=workspace.id, project=slot.project)


def _grant_next(tx: Transaction, workspace: Workspace, slot: Slot) -> None:
    if slot.holder is None and slot.line:
        first = slot.line[0]
        until = first.until and min(first.until, tx.now + PLACE_KEPT)
        tx.emit(workspace.id, SlotGranted(slot.project, slot.branch, first.owner, until))
