from contextlib import suppress
from typing import Any

from hive.domain.board import notices
from hive.domain.board.access import visible_card
from hive.domain.board.operations import Name, Operation
from hive.domain.board.requests import (
    Batch,
    BoardRequest,
    CardChange,
    CardList,
    CardOptions,
    CardQuery,
    DecisionEdit,
    NewCard,
    NewComment,
    Reorder,
)
from hive.domain.board.views import BoardView, changes_by_card, latest_comment
from hive.domain.requests import card_number
from hive.domain.subjects import LOCAL
from hive.errors import Invalid, NotSaved
from hive.log.events import Record
from hive.server.call import HERE, Call, Json
from hive.server.card_writes import write_cards
from hive.server.table import READERS, USER_ONLY, WRITERS, route


def board_view(call: Call) -> BoardView:
    return BoardView(call.workspace, call.caller, call.now)


def path_number(call: Call) -> int:
    return card_number(call.params["number"])


@route("GET", "/v1/tasks", READERS)
async def list_cards(call: Call, query: CardQuery) -> list[Json]:
    """The cards in board order. X-Total-Count says how many match, whatever the limit."""
    view = board_view(call)
    if query.project == HERE:
        # With one project there is nothing to narrow, and cards with none should still show.
        around = call.project_around() if len(view.workspace.listed_projects()) > 1 else None
        query = query.model_copy(update={"project": around and around.id})
    total, cards = view.select(query)
    call.headers.append((b"X-Total-Count", b"%d" % total))
    return list(map(view.row if query.view == "short" else view.card, cards))


@route("GET", "/v1/tasks/{number}", READERS)
async def read_card(call: Call, options: CardOptions) -> Json:
    """One card."""
    view, agent = board_view(call), call.caller.agent
    card = visible_card(view.workspace, call.caller, path_number(call))
    shown = view.card(card, options)
    if agent and (marker := notices.read_marker(call.state, view.workspace, agent, card)):
        with suppress(NotSaved):  # The agent is only told once more.
            await call.write(lambda tx: tx.emit(LOCAL, marker))
    return shown


@route("GET", "/v1/tasks/{number}/comments/latest", READERS)
async def read_latest_comment(call: Call, options: CardOptions) -> Json:
    """Only a card's newest comment."""
    card = visible_card(call.workspace, call.caller, path_number(call))
    return {"number": card.number, "comment": latest_comment(card, summary=options.summary)}


@route("POST", "/v1/tasks", WRITERS)
async def create_card(call: Call, new: NewCard) -> Any:
    """Add a card."""
    if new.project == HERE:
        here = call.project_here()
        new = new.model_copy(update={"project": here and here.id})

    return await write_cards(
        call,
        Operation("create", new),
        lambda number, records: _changed(call, new, [number], records)[0],
    )


@route("PATCH", "/v1/tasks/{number}", WRITERS)
async def change_card(call: Call, change: CardChange) -> Any:
    """Change a card and comment on it, all or nothing."""
    return await _change(call, change, Operation("change", change, path_number(call)))


@route("POST", "/v1/tasks/{number}/comments", WRITERS)
async def comment(call: Call, new: NewComment) -> Any:
    """Add a comment."""
    change = CardChange(comment=new.text)
    return await _change(call, new, Operation("change", change, path_number(call)))


@route("PATCH", "/v1/tasks/{number}/decisions/{place}", USER_ONLY)
async def change_decision(call: Call, edit: DecisionEdit) -> Any:
    """Reword a decision. Decisions count from 1."""
    return await _change(call, edit, Operation("decision", edit, path_number(call), _place(call)))


@route("DELETE", "/v1/tasks/{number}/decisions/{place}", USER_ONLY)
async def remove_decision(call: Call, request: BoardRequest) -> Any:
    """Remove a decision."""
    return await _change(
        call, request, Operation("decision", None, path_number(call), _place(call))
    )


@route("POST", "/v1/tasks/batch", WRITERS)
async def change_cards(call: Call, batch: Batch) -> Any:
    """Make one change to up to 100 cards. Each is changed or refused by itself."""

    def reply(refused: list[Json], records: list[Record]) -> Json:
        left = {each["number"] for each in refused}
        changed = [number for number in batch.numbers if number not in left]
        return {"changed": _changed(call, batch, changed, records), "refused": refused}

    return await write_cards(call, Operation("batch", batch), reply)


@route("POST", "/v1/tasks/reorder", WRITERS)
async def reorder(call: Call, order: Reorder) -> Any:
    """Put the listed cards at the top of their column, in that order."""

    def reply(_: None, records: list[Record]) -> Any:
        view = board_view(call)
        count, cards = view.select(CardQuery(column=order.column))
        if order.short:
            return {"column": order.column, "top": order.cards, "count": count}
        return list(map(view.card, cards))

    return await write_cards(call, Operation("reorder", order), reply)


@route("POST", "/v1/tasks/archive", USER_ONLY)
async def archive(call: Call, cards: CardList) -> Any:
    """Archive cards, all or none."""
    return await _change_all(call, cards, "archive")


@route("POST", "/v1/tasks/restore", USER_ONLY)
async def restore(call: Call, cards: CardList) -> Any:
    """Bring cards back from the archive, all or none."""
    return await _change_all(call, cards, "restore")


@route("POST", "/v1/tasks/delete", USER_ONLY)
async def delete(call: Call, cards: CardList) -> Json:
    """Delete cards, all or none. Their events stay in the log."""
    await write_cards(call, Operation("delete", cards), lambda _, records: None)
    return {"deleted": cards.numbers}


async def _change(call: Call, request: BoardRequest, operation: Operation) -> Any:
    return await write_cards(
        call, operation, lambda _, records: _changed(call, request, [operation.number], records)[0]
    )


async def _change_all(call: Call, cards: CardList, name: Name) -> Any:
    return await write_cards(
        call,
        Operation(name, cards),
        lambda _, records: {"changed": _changed(call, cards, cards.numbers, records)},
    )


def _changed(
    call: Call, request: BoardRequest, numbers: list[int], records: list[Record]
) -> list[Json]:
    view, changes = board_view(call), changes_by_card(records)
    cards = (visible_card(view.workspace, call.caller, number) for number in numbers)
    return [view.changed(card, changes.get(card.number, []), short=request.short) for card in cards]


def _place(call: Call) -> int:
    if not (place := call.params["place"]).isdecimal() or len(place) > 9:
        raise Invalid(f'"{place[:40]}" is not the number of a decision.')
    return int(place)
