"""What a workspace keeps about its sessions, beside their conversations."""

from dataclasses import dataclass
from typing import Literal


@dataclass(slots=True)
class SessionRecord:
    name: str | None = None
    handed_over_from: str | None = None
    model: str | None = None
    """The one that last answered."""
    context_window: int | None = None
    cost: float | None = None
    estimated: bool = False


@dataclass(frozen=True, slots=True)
class Handover:
    """An agent has been asked for a handover note, which then goes to the agent `to`."""

    to: str
    project: str
    conversation: str | None
    delivery: str
    began: int
    """The workspace's revision."""
    due: int


@dataclass(frozen=True, slots=True)
class Clash:
    """Another agent holds the file."""

    action: Literal["block", "ask", "warn"]
    reason: str
