"""What happens to a card's content and people, each with its line of history."""

from dataclasses import replace

from hive.domain.board import threads
from hive.domain.board.journal import Mark
from hive.domain.board.model import TITLES, Card, Column, Decision, Review
from hive.domain.callers import actor_key
from hive.domain.subjects import WorkspaceEvent
from hive.domain.wording import cut, numbers
from hive.domain.workspace import Workspace
from hive.log.events import Record, event
from hive.log.filters import card_tag


class CardEvent(WorkspaceEvent):
    card: int

    def tag(self, subject: str) -> str:
        return card_tag(self.card)

    def what(self) -> str | None:
        """The change in the words of the card's history."""
        raise NotImplementedError

    def mark(self) -> Mark | None:
        """How the card's journal has it, if it is a change that can be waited for."""
        return None

    def change(self, card: Card, workspace: Workspace, record: Record) -> None:
        """Most events change the card; some only add to its history."""

    def apply(self, workspace: Workspace, record: Record) -> None:
        card = workspace.board.cards[self.card]
        self.change(card, workspace, record)
        if what := self.what():
            card.updated_at = record.at
            self.write_down(card, what, record)
        if mark := self.mark():
            actor = record.actor
            entry = (workspace.revision, record.at, *mark, actor_key(actor), actor["name"])
            threads.append(card.journal, entry)

    def write_down(self, card: Card, what: str, record: Record) -> None:
        threads.append(card.history, {"at": record.at, "by": record.actor["name"], "what": what})


@event("card.created", text=("title", "description", "blocked"))
class CardCreated(CardEvent):
    card: int
    id: str
    title: str
    description: str
    project: str | None
    column: Column
    labels: list[str]
    blocked: str | None
    blocked_by: list[int]
    links: list[int]

    def mark(self) -> Mark:
        return "column", self.column

    def what(self) -> str:
        return f"Created in {TITLES[self.column]}"

    def apply(self, workspace: Workspace, record: Record) -> None:
        board = workspace.board
        board.last_number = self.card
        board.cards[self.card] = card = Card(
            self.card,
            self.id,
            self.title,
            self.description,
            self.project,
            self.column,
            self.labels,
            self.blocked,
            self.blocked_by,
            self.links,
            created_at=record.at,
            created_by=record.actor["name"],
            updated_at=record.at,
            entered_at=record.at,
        )
        board.put_last(card)
        super().apply(workspace, record)


@event("card.renamed", text=("title",))
class CardRenamed(CardEvent):
    card: int
    title: str

    def what(self) -> str:
        return f'Renamed to "{self.title}"'

    def change(self, card: Card, workspace: Workspace, record: Record) -> None:
        card.title = self.title


@event("card.described", text=("description",))
class CardDescribed(CardEvent):
    card: int
    description: str

    def what(self) -> str:
        return "Changed the description"

    def change(self, card: Card, workspace: Workspace, record: Record) -> None:
        card.description = self.description


@event("card.commented", text=("text",))
class CardCommented(CardEvent):
    card: int
    text: str

    def mark(self) -> Mark:
        return "comment", None

    def what(self) -> str:
        return "Commented"

    def write_down(self, card: Card, what: str, record: Record) -> None:
        comment = {"at": record.at, "by": record.actor["name"], "text": self.text}
        threads.append(card.comments, comment)


@event("card.labelled")
class CardLabelled(CardEvent):
    card: int
    labels: list[str]

    def what(self) -> str:
        return f"Labels: {', '.join(self.labels)}" if self.labels else "Removed the labels"

    def change(self, card: Card, workspace: Workspace, record: Record) -> None:
        card.labels = self.labels


@event("card.blocked", text=("reason",))
class CardBlocked(CardEvent):
    card: int
    reason: str

    def mark(self) -> Mark:
        return "blocked", None

    def what(self) -> str:
        return f"Blocked: {self.reason}"

    def change(self, card: Card, workspace: Workspace, record: Record) -> None:
        card.blocked = self.reason


@event("card.unblocked")
class CardUnblocked(CardEvent):
    card: int

    def what(self) -> str:
        return "No longer blocked"

    def change(self, card: Card, workspace: Workspace, record: Record) -> None:
        card.blocked = None


@event("card.dependencies_set")
class DependenciesSet(CardEvent):
    card: int
    cards: list[int]

    def what(self) -> str:
        if not self.cards:
            return "No longer depends on other cards"
        return f"Depends on {numbers(self.cards)}"

    def change(self, card: Card, workspace: Workspace, record: Record) -> None:
        card.blocked_by = self.cards


@event("card.links_set")
class LinksSet(CardEvent):
    card: int
    cards: list[int]

    def what(self) -> str:
        return f"Linked to {numbers(self.cards)}" if self.cards else "Removed the links"

    def change(self, card: Card, workspace: Workspace, record: Record) -> None:
        card.links = self.cards


@event("card.given")
class CardGiven(CardEvent):
    card: int
    agent: str
    name: str
    previous: str | None = None

    def mark(self) -> Mark:
        return "agent", None

    def what(self) -> str:
        return f"Given to {self.name}"

    def change(self, card: Card, workspace: Workspace, record: Record) -> None:
        card.agent, card.agent_name = self.agent, self.name
        card.involved[self.agent] = workspace.revision


@event("card.taken")
class CardTaken(CardEvent):
    """`of` names the agent's project when the card has left it."""

    card: int
    agent: str
    name: str
    of: str | None = None

    def mark(self) -> Mark:
        return "agent", None

    def what(self) -> str:
        return f"Taken from {self.name} of {self.of}" if self.of else f"Taken from {self.name}"

    def change(self, card: Card, workspace: Workspace, record: Record) -> None:
        card.agent = card.agent_name = None


@event("review.started")
class ReviewStarted(CardEvent):
    card: int
    agent: str
    name: str
    previous: str | None = None

    def mark(self) -> Mark:
        return "review", None

    def what(self) -> str:
        return "Started reviewing"

    def change(self, card: Card, workspace: Workspace, record: Record) -> None:
        card.review, card.reviewer = Review(self.agent, self.name, record.at), self.agent
        card.involved.setdefault(self.agent, workspace.revision)


@event("review.decided")
class ReviewDecided(CardEvent):
    card: int
    agent: str
    passed: bool

    def mark(self) -> Mark:
        return "verdict", "passed" if self.passed else "failed"

    def what(self) -> str:
        return "Review passed" if self.passed else "Review failed"

    def change(self, card: Card, workspace: Workspace, record: Record) -> None:
        card.review, card.returnable = None, not self.passed
        card.failures += not self.passed
        card.failures_since_pass = 0 if self.passed else card.failures_since_pass + 1
        card.involved[self.agent] = workspace.revision


@event("review.stopped")
class ReviewStopped(CardEvent):
    card: int
    name: str
    why: str | None = None

    def what(self) -> str:
        return f"Review by {self.name} stopped" + (f": {self.why}" if self.why else "")

    def change(self, card: Card, workspace: Workspace, record: Record) -> None:
        card.review = None


@event("review.requested_again")
class CardReturned(CardEvent):
    card: int
    round: int

    def mark(self) -> Mark:
        return "column", "review"

    def what(self) -> str:
        return f"Returned for review, round {self.round}"

    def change(self, card: Card, workspace: Workspace, record: Record) -> None:
        card.returnable, card.entered_at = False, record.at


@event("decision.recorded", text=("text",))
class DecisionRecorded(CardEvent):
    card: int
    text: str

    def what(self) -> str:
        return f'Recorded a decision: "{cut(self.text, 80)}"'

    def change(self, card: Card, workspace: Workspace, record: Record) -> None:
        actor = record.actor
        card.decisions += (
            Decision(self.text, actor["name"], record.at, actor_key(actor), workspace.revision),
        )
        workspace.board.note_decisions(card)


@event("decision.changed", text=("text",))
class DecisionChanged(CardEvent):
    card: int
    index: int
    text: str

    def what(self) -> str:
        return f'Changed a decision: "{cut(self.text, 80)}"'

    def change(self, card: Card, workspace: Workspace, record: Record) -> None:
        decisions = list(card.decisions)
        decisions[self.index] = replace(
            decisions[self.index],
            text=self.text,
            author=actor_key(record.actor),
            revision=workspace.revision,
        )
        card.decisions = tuple(decisions)


@event("decision.removed")
class DecisionRemoved(CardEvent):
    card: int
    index: int

    def what(self) -> str:
        return "Removed a decision"

    def change(self, card: Card, workspace: Workspace, record: Record) -> None:
        card.decisions = card.decisions[: self.index] + card.decisions[self.index + 1 :]
