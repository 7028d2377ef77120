from dataclasses import dataclass, field
from typing import Any

from hive.domain.settings.model import Value

NAME = "Assistant"
MOST_CHANGES = 30
# How many stay in the state. The log keeps them all.
KEPT_ACTIONS, KEPT_REPLIES = 200, 50


@dataclass(slots=True)
class SettingChange:
    """The stored values, where None is the default."""

    setting: str
    project: str | None
    old: Value | None
    new: Value | None


@dataclass(slots=True)
class Action:
    id: str
    at: str
    kind: str
    text: str
    targets: dict[str, Any]
    error: str | None
    detail: str | None
    """For the user alone, since it can quote the Assistant or a setting."""
    revert_of: str | None
    change: SettingChange | None = None
    reverted: bool = False


@dataclass(slots=True)
class Reply:
    agent: str
    cards: list[int]
    line: str
    revision: int


@dataclass(slots=True)
class Assistance:
    agent: str | None = None
    changes: int = 0
    """Made since the user's last message."""
    actions: dict[str, Action] = field(default_factory=dict)
    replies: list[Reply] = field(default_factory=list)
