"""Events that change where a card is: its project, column and place, the archive, or gone."""

from hive.domain.board.events import CardEvent
from hive.domain.board.journal import Mark
from hive.domain.board.model import TITLES, Board, Card, Column, Position
from hive.domain.wording import counted, ordinal
from hive.domain.workspace import Workspace
from hive.log.events import Record, event


def target_index(
    board: Board, card: Card, position: Position | None, before: int | None, among: str | None
) -> int:
    """Where in its present column a card would end up."""
    if before is not None:
        other = board.index(board.cards[before], among)
        return other - 1 if board.index(card, among) < other else other
    return 0 if position == "top" else len(board.pile(card.column, among)) - 1


@event("card.moved")
class CardMoved(CardEvent):
    """`among` is the project within whose cards it was placed, when an agent placed it."""

    card: int
    origin: Column
    column: Column
    position: Position | None = None
    before: int | None = None
    among: str | None = None

    def mark(self) -> Mark | None:
        return ("column", self.column) if self.origin != self.column else None

    def what(self) -> str:
        title = TITLES[self.column]
        if self.before is None:
            return (
                f"Moved to the {self.position} of {title}" if self.position else f"Moved to {title}"
            )
        if self.origin == self.column:
            return f"Moved before #{self.before} in {title}"
        return f"Moved to {title}, before #{self.before}"

    def change(self, card: Card, workspace: Workspace, record: Record) -> None:
        board = workspace.board
        if self.origin != self.column:
            board.lift(card)
            card.column, card.entered_at, card.returnable = self.column, record.at, False
            board.put_last(card)
            if self.column == "doing" and card.agent:
                card.involved[card.agent] = workspace.revision
        if self.position or self.before:
            index = target_index(board, card, self.position, self.before, self.among)
            board.place(card, index, self.among)


@event("card.reordered")
class CardReordered(CardEvent):
    """Places count from 1. A card that ends where it was gets no line of history."""

    card: int
    column: Column
    was: int
    place: int
    among: str | None

    def what(self) -> str | None:
        if self.place == self.was:
            return None
        if self.place == 1:
            return f"Moved to the top of {TITLES[self.column]}"
        return f"Placed {ordinal(self.place)} in {TITLES[self.column]}"

    def change(self, card: Card, workspace: Workspace, record: Record) -> None:
        workspace.board.place(card, self.place - 1, self.among)


@event("card.transferred")
class CardTransferred(CardEvent):
    card: int
    project: str | None
    name: str

    def what(self) -> str:
        return f"Moved to {self.name or 'the workspace'}"

    def change(self, card: Card, workspace: Workspace, record: Record) -> None:
        workspace.board.transfer(card, self.project)


@event("card.archived")
class CardArchived(CardEvent):
    card: int
    after_days: int | None = None

    def what(self) -> str:
        if self.after_days is None:
            return "Archived"
        return f"Archived after {counted(self.after_days, 'day')} in Done"

    def change(self, card: Card, workspace: Workspace, record: Record) -> None:
        workspace.board.lift(card)
        card.archived = True
        workspace.board.put_last(card)


@event("card.restored")
class CardRestored(CardEvent):
    card: int

    def what(self) -> str:
        return "Brought back from the archive"

    def change(self, card: Card, workspace: Workspace, record: Record) -> None:
        workspace.board.lift(card)
        card.archived, card.entered_at = False, record.at
        workspace.board.put_last(card)


@event("card.deleted")
class CardDeleted(CardEvent):
    card: int

    def what(self) -> str:
        return "Deleted"

    def apply(self, workspace: Workspace, record: Record) -> None:
        workspace.board.lift(workspace.board.cards.pop(self.card))
