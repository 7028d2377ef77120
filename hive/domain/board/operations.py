"""Every change to cards, in a form that can also be stored and carried to a workspace's home."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import orjson

from hive.domain.board import bulk, editing
from hive.domain.board.events import CardEvent
from hive.domain.board.requests import (
    Batch,
    BoardRequest,
    CardChange,
    CardList,
    DecisionEdit,
    NewCard,
    Reorder,
)
from hive.domain.requests import from_json
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace

Name = Literal["create", "change", "decision", "batch", "reorder", "archive", "restore", "delete"]
Json = dict[str, Any]

_REQUESTS: dict[str, type[BoardRequest]] = {
    "create": NewCard,
    "change": CardChange,
    "decision": DecisionEdit,
    "batch": Batch,
    "reorder": Reorder,
    "archive": CardList,
    "restore": CardList,
    "delete": CardList,
}
_CARD_FIELDS = ("number", "numbers", "cards", "before", "blockedBy", "links")


@dataclass(frozen=True, slots=True)
class Operation:
    name: Name
    request: BoardRequest | None
    """None only to remove a decision."""
    number: int = 0
    place: int = 0

    def arguments(self) -> Json:
        request = self.request and self.request.model_dump(by_alias=True, exclude_unset=True)
        return {"request": request, "number": self.number, "place": self.place}


def stored_operation(name: Any, arguments: Json) -> Operation:
    given = arguments["request"]
    request = None if given is None else from_json(_REQUESTS[name], orjson.dumps(given))
    return Operation(name, request, arguments["number"], arguments["place"])


def renumbered(arguments: Json, number_of: Callable[[int], int]) -> Json:
    """The arguments, with `number_of` applied to each card that they name."""
    changed = dict(arguments)
    for name, value in arguments.items():
        if isinstance(value, dict):
            changed[name] = renumbered(value, number_of)
        elif value and name in _CARD_FIELDS:
            changed[name] = (
                list(map(number_of, value)) if isinstance(value, list) else number_of(value)
            )
    return changed


def perform(
    tx: Transaction, workspace: Workspace, operation: Operation, new_id: str | None = None
) -> Any:
    """Gives a new card's number, a batch's refusals, or None."""
    caller, number, result = tx.caller, operation.number, None
    events: list[CardEvent]
    match operation.request:
        case NewCard() as new:
            events = editing.create_card(workspace, caller, new, new_id or tx.new_id("k"))
            result = events[0].card
        case CardChange() as change:
            events = editing.change_card(workspace, caller, number, change)
        case Batch() as batch:
            return bulk.change_cards(tx, workspace, batch)
        case Reorder() as order:
            events = bulk.reorder(workspace, caller, order)
        case CardList(numbers=numbers):
            decide = {"archive": bulk.archive, "restore": bulk.restore, "delete": bulk.delete}
            events = decide[operation.name](workspace, caller, numbers)
        case edit:
            text = edit.text if isinstance(edit, DecisionEdit) else None
            events = editing.edit_decision(workspace, caller, number, operation.place, text)
    tx.emit(workspace.id, *events)
    return result
