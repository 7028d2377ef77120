"""Changes to several cards: batch, reorder, archive and delete."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from hive.domain.board import reviews
from hive.domain.board.access import referenced_card, visible_card
from hive.domain.board.editing import change_card, require_in_column
from hive.domain.board.events import CardEvent
from hive.domain.board.moves import CardArchived, CardDeleted, CardReordered, CardRestored
from hive.domain.board.requests import Batch, Reorder
from hive.domain.callers import Caller
from hive.domain.settings.values import Settings
from hive.domain.state import State
from hive.domain.transaction import Timer, Transaction
from hive.domain.workspace import Workspace
from hive.errors import HiveError, Invalid
from hive.times import DAY, millis

# Keeps one commit short when a great many cards fall due together.
_ARCHIVED_AT_ONCE = 100


def change_cards(tx: Transaction, workspace: Workspace, batch: Batch) -> list[dict[str, Any]]:
    """Change each card that can be changed, and give the refusals of the others."""
    change, refused = batch.each(), []
    if not change.model_fields_set:
        raise Invalid("Say what to change: column, position, blocked, labels or agent.")
    for number in batch.numbers:
        try:
            events = change_card(workspace, tx.caller, number, change)
        except HiveError as refusal:
            refused.append({"number": number, "error": str(refusal)})
        else:
            tx.emit(workspace.id, *events)
    return refused


def reorder(workspace: Workspace, caller: Caller, order: Reorder) -> list[CardEvent]:
    if order.column == "done":
        caller.require_user("put Done in order")
    events = []
    for place, number in enumerate(order.cards, 1):
        card = referenced_card(workspace, caller, number)
        require_in_column(card, order.column)
        was = workspace.board.index(card, caller.project) + 1
        events.append(CardReordered(number, order.column, was, place, caller.project))
    return [*events] if any(each.was != each.place for each in events) else []


def archive(workspace: Workspace, caller: Caller, numbers: list[int]) -> list[CardEvent]:
    caller.require_user("archive cards")
    cards = [visible_card(workspace, caller, number) for number in numbers]
    return [
        each
        for card in cards
        if not card.archived
        for each in (*reviews.stopped(card), CardArchived(card.number))
    ]


def restore(workspace: Workspace, caller: Caller, numbers: list[int]) -> list[CardEvent]:
    caller.require_user("bring cards back from the archive")
    return [
        CardRestored(each) for each in numbers if visible_card(workspace, caller, each).archived
    ]


def delete(workspace: Workspace, caller: Caller, numbers: list[int]) -> list[CardEvent]:
    caller.require_user("delete cards")
    return [CardDeleted(visible_card(workspace, caller, each).number) for each in numbers]


def archive_timer(state: State, workspace: Workspace) -> Iterator[Timer]:
    days = Settings(state).number("board.archiveDoneDays")
    done = workspace.board.done

    def fire(tx: Transaction) -> None:
        oldest = islice(done.items(), _ARCHIVED_AT_ONCE)
        due = [number for number, at in oldest if millis(at) + days * DAY <= tx.now]
        tx.emit(workspace.id, *(CardArchived(number, days) for number in due))

    if days and done:
        yield Timer(millis(next(iter(done.values()))) + days * DAY, fire)
