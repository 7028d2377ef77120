"""Review rounds: starting one, its verdict, a return after a failure, and stopping short."""

from collections.abc import Iterator

from hive.domain.board.events import (
    CardEvent,
    CardReturned,
    ReviewDecided,
    ReviewStarted,
    ReviewStopped,
)
from hive.domain.board.model import TITLES, Card
from hive.domain.board.requests import CardChange
from hive.domain.callers import Caller
from hive.domain.workspace import Workspace
from hive.errors import Forbidden, Invalid


def decide(
    workspace: Workspace, caller: Caller, card: Card, change: CardChange, *, leaves_project: bool
) -> Iterator[CardEvent]:
    if change.review is None:
        if leaves_project or change.column not in (None, "review"):
            yield from stopped(card)
        elif change.column and card.returnable and caller.agent and caller.agent == card.agent:
            yield CardReturned(card.number, card.failures_since_pass + 1)
    elif caller.agent is None:
        raise Forbidden(
            "Only an agent of the card's project reviews it, with its own token. "
            "Anyone else moves the card and comments."
        )
    elif change.review == "start":
        yield from _start(workspace, caller.agent, card, change)
    else:
        yield _verdict(caller.agent, card, change)


def stopped(card: Card, why: str | None = None) -> Iterator[CardEvent]:
    if card.review:
        yield ReviewStopped(card.number, card.review.name, why)


def _start(workspace: Workspace, agent: str, card: Card, change: CardChange) -> Iterator[CardEvent]:
    if change.column or change.given("agent"):
        raise Invalid("Start a review on its own, without column or agent.")
    if card.column != "review":
        raise Invalid(f"#{card.number} is in {TITLES[card.column]}, not in Review.")
    if card.review is None:
        yield ReviewStarted(card.number, agent, workspace.agents[agent].name, card.reviewer)
    elif card.review.agent != agent:
        raise Invalid(f"{card.review.name} is already reviewing #{card.number}.")


def _verdict(agent: str, card: Card, change: CardChange) -> CardEvent:
    if card.review is None:
        raise Invalid(f'#{card.number} has no review going on. Begin one with review: "start".')
    if card.review.agent != agent:
        raise Invalid(f"{card.review.name} is reviewing #{card.number}, so the verdict is theirs.")
    if change.review == "failed" and change.column not in (None, "review"):
        raise Invalid("A card that fails its review stays in Review.")
    return ReviewDecided(card.number, agent, change.review == "passed")
