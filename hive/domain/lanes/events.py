from hive.domain.lanes.model import Happening, Lane, LaneCard, Member, News
from hive.domain.subjects import WorkspaceEvent
from hive.domain.workspace import Workspace
from hive.log.events import Record, event
from hive.times import DAY, millis


class LaneEvent(WorkspaceEvent):
    lane: str

    def apply(self, workspace: Workspace, record: Record) -> None:
        lane = workspace.lanes.get(self.lane)
        assert lane is not None
        lane.updated_at = record.at
        self.change(lane, workspace, record)

    def change(self, lane: Lane, workspace: Workspace, record: Record) -> None:
        raise NotImplementedError


@event("lane.started")
class LaneStarted(LaneEvent):
    lane: str
    project: str
    builder: Member

    def apply(self, workspace: Workspace, record: Record) -> None:
        lanes, now = workspace.lanes, millis(record.at)
        for old in list(lanes.ended.values()):
            old.superseded |= old.builder["id"] == self.builder["id"]
            if millis(old.ended_at or record.at) + DAY < now:
                del lanes.ended[old.id]
        lanes.running[self.lane] = Lane(
            self.lane, self.project, self.builder, record.actor["name"], record.at, record.at
        )


@event("lane.planned", text=("name",))
class LanePlanned(LaneEvent):
    lane: str
    name: str | None
    reviewer: Member | None
    cards: list[int]
    rounds: int
    wait_minutes: int

    def change(self, lane: Lane, workspace: Workspace, record: Record) -> None:
        lane.name, lane.reviewer, lane.cards = self.name, self.reviewer, self.cards
        lane.rounds, lane.wait_minutes = self.rounds, self.wait_minutes


@event("lane.happened", text=("text",))
class LaneHappened(LaneEvent):
    """News for lane watches. With `standing`, it is not told again while it holds."""

    lane: str
    what: Happening
    text: str
    by: str
    standing: str | None = None

    def change(self, lane: Lane, workspace: Workspace, record: Record) -> None:
        lane.news.append(News(workspace.revision, self.what, self.text, self.by))
        if self.standing:
            lane.standing.append(self.standing)


@event("lane.recovered")
class LaneRecovered(LaneEvent):
    lane: str
    standing: str

    def change(self, lane: Lane, workspace: Workspace, record: Record) -> None:
        lane.standing.remove(self.standing)


@event("lane.ended")
class LaneEnded(LaneEvent):
    """`cards` are as they were then, since another lane may go on to work them."""

    lane: str
    abandoned: bool
    cards: list[LaneCard]

    def change(self, lane: Lane, workspace: Workspace, record: Record) -> None:
        lane.ended_at, lane.abandoned, lane.final = record.at, self.abandoned, self.cards
        workspace.lanes.ended[lane.id] = workspace.lanes.running.pop(lane.id)


@event("lane.merged")
class LaneMerged(LaneEvent):
    lane: str
    commit: str

    def change(self, lane: Lane, workspace: Workspace, record: Record) -> None:
        lane.merge_commit = self.commit
        workspace.lanes.approved.pop(lane.builder["id"], None)
        if lane.run:
            line = f"Merged into {lane.run.base} as {self.commit[:10]}"
            lane.run.story.append((record.at, self.kind, line))
