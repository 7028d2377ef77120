from dataclasses import dataclass, field
from typing import Literal

from hive.domain.board.model import Column

WatchKind = Literal["card", "lane", "agent"]
ALL_LANES = "all"


@dataclass(slots=True)
class Watch:
    """An agent's one watch. It lasts until the agent has read its wake."""

    agent: str
    kind: WatchKind
    label: str
    since: int
    """Changes after this revision count."""
    began: int
    began_at: str
    minutes: int
    limit_at: int
    cards: list[int]
    changes: list[str]
    column: Column | None
    fresh: bool
    lanes: list[str]
    events: list[str]
    agents: list[str]
    ignore_background: bool
    notes: list[str] = field(default_factory=list)
    """What to tell that the state would no longer show."""
    wake_at: int | None = None
    delivery: str | None = None


@dataclass(slots=True)
class Watches:
    by_agent: dict[str, Watch] = field(default_factory=dict)
    by_card: dict[int, set[str]] = field(default_factory=dict)
    wide: set[str] = field(default_factory=set)
    """The agents that watch lanes or other agents."""
    told: dict[str, int] = field(default_factory=dict)
    """The revision of each agent's last wake, where its next watch takes up."""
    lane_cards: dict[str, list[int]] = field(default_factory=dict)
    """The cards beside each agent's last lane watch."""

    def on_card(self, number: int) -> list[Watch]:
        return [self.by_agent[agent] for agent in sorted(self.by_card.get(number, ()))]

    def of_kind(self, kind: WatchKind) -> list[Watch]:
        watches = (self.by_agent[agent] for agent in sorted(self.wide))
        return [watch for watch in watches if watch.kind == kind]

    def unindex(self, agent: str, number: int) -> None:
        self.by_card[number].remove(agent)
        if not self.by_card[number]:
            del self.by_card[number]
