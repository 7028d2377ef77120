"""Telling an agent of decisions made on its card since it last read it."""

from collections.abc import Iterable

from hive.domain.board.model import Card, Decision
from hive.domain.callers import Caller
from hive.domain.state import Local, State
from hive.domain.subjects import LocalEvent
from hive.domain.wording import counted, first_line
from hive.domain.workspace import Workspace
from hive.log.events import Record, event
from hive.log.filters import card_tag

# The notice travels in a header, which clients limit.
_MOST_CARDS = 5


@event("card.read")
class CardRead(LocalEvent):
    card: int
    agent: str
    revision: int

    def tag(self, subject: str) -> str:
        return card_tag(self.card)

    def apply(self, local: Local, record: Record) -> None:
        local.cards_read[f"{self.agent}#{self.card}"] = self.revision


def read_marker(state: State, workspace: Workspace, agent: str, card: Card) -> CardRead | None:
    """The event to record for this read, unless it would change no notice."""
    if f"{agent}#{card.number}" in state.local.cards_read and not _unseen(state, agent, card):
        return None
    return CardRead(card.number, agent, workspace.revision)


def concerns(workspace: Workspace, caller: Caller) -> list[int]:
    """The cards with decisions that the calling agent works on or reviews."""
    cards = (workspace.board.cards[number] for number in workspace.board.decided)
    return [
        card.number
        for card in cards
        if caller.agent == {"doing": card.agent, "review": card.reviewer}.get(card.shelf)
    ]


def notice(state: State, workspace: Workspace, caller: Caller, began: Iterable[int]) -> str | None:
    """`began` is what concerned the agent when its call began."""
    assert caller.agent is not None
    lines = []
    for number in sorted({*began, *concerns(workspace, caller)}):
        card = workspace.board.cards.get(number)
        if card and caller.sees(card.project) and (new := _unseen(state, caller.agent, card)):
            lines.append(
                f"#{number} has {counted(len(new), 'new decision')} since you last read it: "
                f'"{first_line(new[-1].text, 120)}".'
            )
    if not lines:
        return None
    return f"[Hive] {' '.join(lines[:_MOST_CARDS])} Read the card before you go on."


def _unseen(state: State, agent: str, card: Card) -> list[Decision]:
    seen = state.local.cards_read.get(f"{agent}#{card.number}", card.involved.get(agent, 0))
    return [each for each in card.decisions if each.revision > seen and each.author != agent]
