from hive.domain.merge_slots.model import Claim, Slot, slot_key
from hive.domain.subjects import WorkspaceEvent
from hive.domain.workspace import Workspace
from hive.log.events import Record, event
from hive.times import millis


class SlotEvent(WorkspaceEvent):
    project: str
    branch: str
    owner: str

    def apply(self, workspace: Workspace, record: Record) -> None:
        slots, key = workspace.merge_slots, slot_key(self.project, self.branch)
        slots.by_key[key] = slot = slots.get(self.project, self.branch)
        self.change(slot, workspace, millis(record.at))
        if not slot.claims():
            del slots.by_key[key]

    def change(self, slot: Slot, workspace: Workspace, now: int) -> None:
        raise NotImplementedError


@event("slot.queued")
class SlotQueued(SlotEvent):
    """Asking again keeps the owner's place."""

    project: str
    branch: str
    owner: str
    name: str
    cards: list[int]
    until: int | None

    def change(self, slot: Slot, workspace: Workspace, now: int) -> None:
        if claim := slot.claim_of(self.owner):
            claim.cards, claim.until = self.cards, self.until
        else:
            slot.line.append(Claim(self.owner, self.name, self.cards, now, self.until))


@event("slot.granted")
class SlotGranted(SlotEvent):
    """The first in line has its turn, and until `until` to take it."""

    project: str
    branch: str
    owner: str
    until: int | None

    def change(self, slot: Slot, workspace: Workspace, now: int) -> None:
        assert slot.holder is None and slot.line[0].owner == self.owner
        slot.holder = claim = slot.line.pop(0)
        claim.since, claim.until, claim.taken = now, self.until, self.until is None


@event("slot.held")
class SlotHeld(SlotEvent):
    """Its turn was taken, or its hold prolonged."""

    project: str
    branch: str
    owner: str
    cards: list[int]
    until: int

    def change(self, slot: Slot, workspace: Workspace, now: int) -> None:
        assert slot.holder is not None and slot.holder.owner == self.owner
        slot.holder.cards, slot.holder.until, slot.holder.taken = self.cards, self.until, True


@event("slot.left")
class SlotLeft(SlotEvent):
    """`lost` says why, when the holder did not let go itself."""

    project: str
    branch: str
    owner: str
    lost: str | None = None

    def change(self, slot: Slot, workspace: Workspace, now: int) -> None:
        if slot.held_by(self.owner):
            slot.holder = None
        slot.line = [each for each in slot.line if each.owner != self.owner]
        if self.lost:
            loss = {"branch": self.branch, "why": self.lost, "at": now}
            workspace.merge_slots.lost[self.owner] = loss


@event("slot.loss_told")
class LossTold(WorkspaceEvent):
    owner: str

    def apply(self, workspace: Workspace, record: Record) -> None:
        del workspace.merge_slots.lost[self.owner]
