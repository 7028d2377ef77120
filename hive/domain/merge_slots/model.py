from dataclasses import dataclass, field
from typing import Any


@dataclass(slots=True)
class Claim:
    """A place in line, or at its head the hold. Its owner is an agent, or a lane that Hive runs."""

    owner: str
    name: str
    cards: list[int]
    since: int
    until: int | None
    """When it lapses. A lane's lasts until the lane lets go."""
    taken: bool = False


@dataclass(slots=True)
class Slot:
    project: str
    branch: str
    holder: Claim | None = None
    line: list[Claim] = field(default_factory=list)

    def claims(self) -> list[Claim]:
        return [self.holder, *self.line] if self.holder else list(self.line)

    def claim_of(self, owner: str) -> Claim | None:
        return next((each for each in self.claims() if each.owner == owner), None)

    def held_by(self, owner: str) -> bool:
        return self.holder is not None and self.holder.owner == owner


@dataclass(slots=True)
class MergeSlots:
    by_key: dict[str, Slot] = field(default_factory=dict)
    """Only those that are held or awaited."""
    lost: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For each agent whose hold was ended for it, what to say in its next reply."""

    def get(self, project: str, branch: str) -> Slot:
        return self.by_key.get(slot_key(project, branch)) or Slot(project, branch)

    def involving(self, owner: str) -> list[Slot]:
        return [slot for slot in self.by_key.values() if slot.claim_of(owner)]


def slot_key(project: str, branch: str) -> str:
    return f"{project} {branch}"
