from hive.domain.board.events import CardEvent
from hive.domain.board.model import Card, Column
from hive.domain.subjects import WorkspaceEvent
from hive.domain.watches.model import Watch, WatchKind
from hive.domain.workspace import Workspace
from hive.log.events import Record, event
from hive.times import MINUTE, millis


@event("watch.started")
class WatchStarted(WorkspaceEvent):
    agent: str
    watching: WatchKind
    label: str
    since: int
    minutes: int
    cards: list[int]
    changes: list[str]
    column: Column | None
    fresh: bool
    lanes: list[str]
    events: list[str]
    agents: list[str]
    ignore_background: bool

    def apply(self, workspace: Workspace, record: Record) -> None:
        watches = workspace.watches
        watches.by_agent[self.agent] = Watch(
            self.agent,
            self.watching,
            self.label,
            self.since,
            workspace.revision,
            record.at,
            self.minutes,
            millis(record.at) + self.minutes * MINUTE,
            self.cards,
            self.changes,
            self.column,
            self.fresh,
            self.lanes,
            self.events,
            self.agents,
            self.ignore_background,
        )
        for number in self.cards:
            watches.by_card.setdefault(number, set()).add(self.agent)
        if self.watching != "card":
            watches.wide.add(self.agent)
        if self.watching == "lane":
            watches.lane_cards[self.agent] = self.cards


@event("watch.noted", text=("note",))
class WatchNoted(WorkspaceEvent):
    agent: str
    note: str

    def apply(self, workspace: Workspace, record: Record) -> None:
        workspace.watches.by_agent[self.agent].notes.append(self.note)


@event("watch.released")
class WatchReleased(CardEvent):
    """The watcher's part in the card is over, so the card leaves its watch."""

    card: int
    agent: str
    name: str
    why: str

    def what(self) -> str:
        return f"{self.name}'s watch on it ended: it {self.why}"

    def change(self, card: Card, workspace: Workspace, record: Record) -> None:
        watch = workspace.watches.by_agent[self.agent]
        watch.cards = [number for number in watch.cards if number != self.card]
        watch.notes.append(f"#{self.card} {self.why} (your watch on it ended)")
        workspace.watches.unindex(self.agent, self.card)


@event("watch.triggered")
class WatchTriggered(WorkspaceEvent):
    """The wake is made at `wake_at`. Null means that what triggered it has passed."""

    agent: str
    wake_at: int | None

    def apply(self, workspace: Workspace, record: Record) -> None:
        workspace.watches.by_agent[self.agent].wake_at = self.wake_at


@event("watch.fired")
class WatchFired(WorkspaceEvent):
    agent: str
    delivery: str

    def apply(self, workspace: Workspace, record: Record) -> None:
        workspace.watches.by_agent[self.agent].delivery = self.delivery


@event("watch.ended")
class WatchEnded(WorkspaceEvent):
    agent: str
    why: str

    def apply(self, workspace: Workspace, record: Record) -> None:
        watches = workspace.watches
        for number in watches.by_agent.pop(self.agent).cards:
            watches.unindex(self.agent, number)
        watches.wide.discard(self.agent)


@event("watch.caught_up")
class CaughtUp(WorkspaceEvent):
    """The agent has been told all up to here. Without `told`, its next watch starts afresh."""

    agent: str
    told: bool

    def apply(self, workspace: Workspace, record: Record) -> None:
        if self.told:
            workspace.watches.told[self.agent] = workspace.revision
        else:
            del workspace.watches.told[self.agent]
