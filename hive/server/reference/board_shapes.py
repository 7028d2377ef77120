"""Replies about cards, waits, lanes and merge slots."""

from typing import Literal

from hive.server.reference.agent_shapes import AgentStatus
from hive.server.reference.shape import OPTIONAL, Named, Ok, Shape

Column = Literal["hold", "todo", "doing", "review", "passed", "done"]


class Comment(Shape):
    at: str
    by: str
    text: str
    length: int = OPTIONAL


class HistoryEntry(Shape):
    at: str
    by: str
    what: str


class Decision(Shape):
    text: str
    decided_by: Literal["user"]
    recorded_by: str
    at: str


class Assignee(Shape):
    id: str = OPTIONAL
    name: str
    status: Literal[AgentStatus, "removed"]
    background_tasks: int


class Review(Shape):
    agent: str
    agent_name: str
    since: str


class Reviewing(Shape):
    name: str
    stalled: str = OPTIONAL


class CardHead(Shape):
    number: int
    title: str
    column: Column
    project: str


class CardFacts(CardHead):
    agent: Assignee | None
    labels: list[str]
    blocked: str | None
    blocked_by: list[int]
    stalled: str | None
    archived: bool
    elsewhere: list[int] = OPTIONAL


class CardRow(CardFacts):
    comments: int
    reviewing: Reviewing = OPTIONAL


class Card(CardFacts):
    decisions: list[Decision] = OPTIONAL
    description: str
    order: int
    links: list[int]
    agent_name: str | None
    comments: list[Comment]
    comments_omitted: int = OPTIONAL
    history: list[HistoryEntry] = OPTIONAL
    history_entries: int = OPTIONAL
    created_at: str
    created_by: str
    updated_at: str
    review: Review = OPTIONAL
    review_stalled: str = OPTIONAL


class CardChanged(CardHead):
    position: int | None
    of: int
    agent: str | None
    changes: list[str]


class LatestComment(Shape):
    number: int
    comment: Comment | None


class RefusedCard(Shape):
    number: int
    error: str


class BatchOutcome(Shape):
    changed: list[Card | CardChanged]
    refused: list[RefusedCard]


class ColumnOrder(Shape):
    column: Column
    top: list[int]
    count: int


class CardStarted(Ok):
    agent: str
    added: bool
    card: Card | CardRow


class CommentLine(Shape):
    by: str
    first_line: str


class WatchedChange(Shape):
    number: int
    column: Literal[Column, "gone"]
    changes: list[str] | Literal["gone"]
    by: str = OPTIONAL
    comment: CommentLine | None = OPTIONAL
    archived: bool = OPTIONAL


class CardsWaited(Shape):
    changes: list[WatchedChange] = OPTIONAL
    timed_out: bool
    since: str


class AlreadyChanged(Shape):
    already: WatchedChange


class WatchStarted(Shape):
    watching: str
    limit_at: str
    replaced: str = OPTIONAL
    events: list[str] = OPTIONAL
    cards: dict[str, list[int] | bool] = OPTIONAL


class WatchCancelled(Shape):
    done: str


class LaneCard(Shape):
    number: int
    title: str | None
    column: Literal[Column, "gone"]
    blocked: str | None
    round: int
    reviewing: bool


class Lane(Shape):
    id: str
    project: str
    name: str | None
    builder: Named
    reviewer: Named | None
    cards: list[LaneCard]
    current: int | None
    state: Literal["active", "paused", "ended", "abandoned"]
    paused_on: int | None
    rounds: int
    wait_minutes: int
    started_by: str
    started_at: str
    updated_at: str
    ended_at: str | None
    merge_commit: str | None


class LaneOutcome(Shape):
    lane: Lane
    did: Literal["started", "updated", "joined"]
    replaced: Lane | None = OPTIONAL
    note: str = OPTIONAL


class SlotWaiter(Shape):
    kind: Literal["agent", "user"]
    name: str
    cards: list[int]
    since: int


class SlotHolder(SlotWaiter):
    until: int
    taken: bool


class SlotLoss(Shape):
    branch: str
    why: str
    at: int


class SlotReply(Shape):
    branch: str
    lost: SlotLoss = OPTIONAL


class MergeSlot(SlotReply):
    project: str
    holder: SlotHolder | None
    waiting: list[SlotWaiter]


class SlotHeld(SlotReply):
    held: Literal[True]
    until: int
    extended: bool
    slot: MergeSlot


class SlotAwaited(SlotReply):
    held: Literal[False]
    position: int
    holder: SlotHolder | None
    slot: MergeSlot


class SlotReleased(SlotReply):
    released: Literal[True]
    next: str | None


class SlotLeft(SlotReply):
    left: Literal[True]


class SlotNotHeld(SlotReply):
    none: Literal[True]
    holder: str | None
