from dataclasses import dataclass, field
from typing import Literal

from typing_extensions import TypedDict

from hive.domain.conversations.model import Outcome

Happening = Literal[
    "failed", "blocked", "stalled", "merge-due", "ended", "abandoned", "passed", "moved"
]
Step = Literal["prepare", "build", "check", "review", "queue", "merge", "land", "finished"]
MergeStyle = Literal["merge", "squash"]


class Member(TypedDict):
    id: str
    name: str


class LaneCard(TypedDict):
    number: int
    title: str | None
    column: str
    blocked: str | None
    round: int
    reviewing: bool


@dataclass(frozen=True, slots=True)
class News:
    revision: int
    what: Happening
    text: str
    actor: str


@dataclass(slots=True)
class Run:
    """Where Hive is in driving a lane. After a restart it carries on from here."""

    check: str | None
    merge: MergeStyle | None
    base: str | None
    passed: list[int]
    step: Step = "prepare"
    card: int | None = None
    since: int = 0
    """The revision at which the step began."""
    since_at: str = ""
    paused: str | None = None
    feedback: str | None = None
    """Why the card is back with its builder."""
    briefings: int = 0
    """How often this step's agent has been asked."""
    turn: str | None = None
    outcome: Outcome | None = None
    error: str | None = None
    started: list[str] = field(default_factory=list)
    """The agents that it has briefed, whose conversations it resumes."""
    setbacks: dict[int, int] = field(default_factory=dict)
    checked: str | None = None
    approved: str | None = None
    """The newest commit that passed review. Nothing later is merged."""
    leftovers: list[str] = field(default_factory=list)
    """Files that the check made, which are not the builder's to commit."""
    candidate: str | None = None
    """The merge commit, recorded before the base moves so that it lands only once."""
    story: list[tuple[str, str, str]] = field(default_factory=list)
    """Each line's time, the name of its event, and its words."""


@dataclass(slots=True)
class Lane:
    id: str
    project: str
    builder: Member
    started_by: str
    started_at: str
    updated_at: str
    name: str | None = None
    reviewer: Member | None = None
    cards: list[int] = field(default_factory=list)
    rounds: int = 0
    wait_minutes: int = 0
    ended_at: str | None = None
    abandoned: bool = False
    superseded: bool = False
    merge_commit: str | None = None
    final: list[LaneCard] = field(default_factory=list)
    news: list[News] = field(default_factory=list)
    standing: list[str] = field(default_factory=list)
    """Conditions that have been told and still hold, such as a card's stall."""
    run: Run | None = None

    @property
    def title(self) -> str:
        return f'{self.id} "{self.name}"' if self.name else self.id

    @property
    def driven(self) -> bool:
        return self.run is not None and self.run.step != "finished" and not self.ended_at

    @property
    def members(self) -> list[str]:
        return [each["id"] for each in (self.builder, self.reviewer) if each]


@dataclass(slots=True)
class Lanes:
    running: dict[str, Lane] = field(default_factory=dict)
    ended: dict[str, Lane] = field(default_factory=dict)
    approved: dict[str, str] = field(default_factory=dict)
    """Each builder's newest commit that passed review and is not merged, whatever its lane."""

    def get(self, lane: str) -> Lane | None:
        return self.running.get(lane) or self.ended.get(lane)

    def every(self) -> list[Lane]:
        return sorted(
            [*self.ended.values(), *self.running.values()], key=lambda each: each.started_at
        )

    def of_builder(self, agent: str) -> Lane | None:
        return next((each for each in self.running.values() if each.builder["id"] == agent), None)

    def with_card(self, number: int, project: str | None) -> Lane | None:
        lanes = (each for each in reversed(self.running.values()) if number in each.cards)
        return next((each for each in lanes if each.project == project), None)
