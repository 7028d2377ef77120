"""Creating and changing one card. Each function gives events, or refuses and gives none."""

from collections.abc import Iterator
from dataclasses import replace

from hive.domain.board import reviews
from hive.domain.board.access import changeable_card, chosen_project, referenced_card
from hive.domain.board.events import (
    CardBlocked,
    CardCommented,
    CardCreated,
    CardDescribed,
    CardEvent,
    CardGiven,
    CardLabelled,
    CardRenamed,
    CardTaken,
    CardUnblocked,
    DecisionChanged,
    DecisionRecorded,
    DecisionRemoved,
    DependenciesSet,
    LinksSet,
)
from hive.domain.board.model import TITLES, Card, Column
from hive.domain.board.moves import CardMoved, CardTransferred, target_index
from hive.domain.board.requests import MOST_DECISIONS, MOST_LABELS, CardChange, NewCard
from hive.domain.callers import Caller
from hive.domain.workspace import Workspace
from hive.errors import Conflict, Forbidden, Invalid, NotFound

Events = Iterator[CardEvent]


def create_card(workspace: Workspace, caller: Caller, new: NewCard, uid: str) -> list[CardEvent]:
    number, column = workspace.board.last_number + 1, new.column or "todo"
    project = chosen_project(workspace, caller, new.project)
    _require_may_enter(caller, column)
    if column == "done":
        caller.require_user("create a card in Done")
    created = CardCreated(
        number,
        uid,
        new.title,
        new.description or "",
        project,
        column,
        new.labels or [],
        new.blocked or None,
        _references(workspace, caller, number, new.blocked_by or [], []),
        _references(workspace, caller, number, new.links or [], []),
    )
    name = caller.agent if new.agent is None and column == "doing" else new.agent
    return [created, _given(workspace, number, project, name)] if name else [created]


def change_card(
    workspace: Workspace, caller: Caller, number: int, change: CardChange
) -> list[CardEvent]:
    card = changeable_card(workspace, caller, number)
    if change.given("archived"):
        raise Forbidden("Only the user can archive a card, with `hive tasks archive`.")
    project = card.project
    if change.project is not None:
        project = chosen_project(workspace, caller, change.project)
    return [
        *_text(card, change),
        *_ownership(workspace, caller, card, change, project),
        *reviews.decide(workspace, caller, card, change, leaves_project=project != card.project),
        *_move(workspace, caller, card, change),
        *_details(workspace, caller, card, change),
    ]


def edit_decision(
    workspace: Workspace, caller: Caller, number: int, place: int, text: str | None
) -> list[CardEvent]:
    """Change a card's decision, counted from 1, or with no text remove it."""
    caller.require_user("change or remove a decision")
    decisions = changeable_card(workspace, caller, number).decisions
    if not 1 <= place <= len(decisions):
        raise NotFound(f"#{number} has no decision {place}; it has {len(decisions)}.")
    if text is None:
        return [DecisionRemoved(number, place - 1)]
    return [DecisionChanged(number, place - 1, text)] if text != decisions[place - 1].text else []


def _text(card: Card, change: CardChange) -> Events:
    if change.title is not None and change.title != card.title:
        yield CardRenamed(card.number, change.title)
    if change.description is not None and change.description != card.description:
        yield CardDescribed(card.number, change.description)


def _ownership(
    workspace: Workspace, caller: Caller, card: Card, change: CardChange, project: str | None
) -> Events:
    if project != card.project:
        if change.agent:
            raise Invalid("Move the card to its new project first, then give it to an agent there.")
        yield CardTransferred(card.number, project, workspace.project_name(project))
        yield from taken(card, of=workspace.project_name(card.project))
        return
    name = change.agent
    if not change.given("agent"):
        if not (caller.agent and change.column == "doing" != card.column):
            return
        name = caller.agent
    if not name:
        yield from taken(card)
    elif (given := _given(workspace, card.number, project, name)).agent != card.agent:
        yield replace(given, previous=card.agent)


def taken(card: Card, of: str | None = None) -> Events:
    if card.agent and card.agent_name:
        yield CardTaken(card.number, card.agent, card.agent_name, of)


def _given(workspace: Workspace, number: int, project: str | None, name: str) -> CardGiven:
    if project is None:
        raise Invalid("A card needs a project before it can be given to an agent.")
    agent = workspace.agent(project, name)
    return CardGiven(number, agent.id, agent.name)


def _move(workspace: Workspace, caller: Caller, card: Card, change: CardChange) -> Events:
    column = change.column or card.column
    if column != card.column:
        _require_may_enter(caller, column)
        _require_no_newer_work(workspace, caller, card, column)
    if change.position is None and not change.given("before"):
        if column != card.column:
            yield CardMoved(card.number, card.column, column)
        return
    if change.position and change.given("before"):
        raise Invalid("Give position or before, not both.")
    if column == "done":
        caller.require_user("put Done in order")
    before = change.before
    if before is not None:
        if before == card.number:
            raise Invalid("A card can't go before itself.")
        require_in_column(referenced_card(workspace, caller, before), column)
    position = None if before else change.position or "bottom"
    board, among = workspace.board, caller.project
    if column != card.column or (
        target_index(board, card, position, before, among) != board.index(card, among)
    ):
        yield CardMoved(card.number, card.column, column, position, before, among)


def require_in_column(card: Card, column: Column) -> None:
    if card.archived:
        raise Conflict(f"#{card.number} is archived.")
    if card.column != column:
        raise Invalid(f"#{card.number} is in {TITLES[card.column]}, not in {TITLES[column]}.")


def _require_may_enter(caller: Caller, column: Column) -> None:
    if column == "hold" and caller.agent:
        raise Forbidden("Putting a card On Hold is up to the user. Mark it blocked instead.")


def _require_no_newer_work(
    workspace: Workspace, caller: Caller, card: Card, column: Column
) -> None:
    if (
        caller.agent
        and card.column == "doing"
        and column in ("review", "passed", "done")
        and card.agent != caller.agent
        and card.agent in workspace.agents
    ):
        raise Conflict(
            f"#{card.number} is in Doing with {card.agent_name}, who is working on it: newer work "
            f"is in progress, so leave the move to {TITLES[column]} to them."
        )


def _details(workspace: Workspace, caller: Caller, card: Card, change: CardChange) -> Events:
    number = card.number
    if change.decision is not None:
        if len(card.decisions) >= MOST_DECISIONS:
            raise Invalid(f"A card takes at most {MOST_DECISIONS} decisions.")
        yield DecisionRecorded(number, change.decision)
    if change.labels is not None or change.add_labels or change.remove_labels:
        yield CardLabelled(number, _labels(card, change))
    if change.given("blocked") and (change.blocked or None) != card.blocked:
        yield CardBlocked(number, change.blocked) if change.blocked else CardUnblocked(number)
    if change.blocked_by is not None:
        cards = _references(workspace, caller, number, change.blocked_by, card.blocked_by)
        yield DependenciesSet(number, cards)
    if change.links is not None:
        yield LinksSet(number, _references(workspace, caller, number, change.links, card.links))
    if change.comment and change.comment.strip():
        yield CardCommented(number, change.comment)


def _labels(card: Card, change: CardChange) -> list[str]:
    labels: dict[str, str] = {}
    for label in [
        *(card.labels if change.labels is None else change.labels),
        *(change.add_labels or []),
    ]:
        labels.setdefault(label.casefold(), label)
    for label in change.remove_labels or []:
        labels.pop(label.casefold(), None)
    if len(labels) > MOST_LABELS:
        raise Invalid(f"A card takes at most {MOST_LABELS} labels.")
    return list(labels.values())


def _references(
    workspace: Workspace, caller: Caller, own: int, wanted: list[int], present: list[int]
) -> list[int]:
    """The new list, keeping the cards in the old one that the caller can't see."""
    cards = workspace.board.cards
    hidden = [each for each in present if each in cards and not caller.sees(cards[each].project)]
    for number in wanted:
        if number == own:
            raise Invalid(f"#{own} can't refer to itself.")
        if number not in hidden:
            referenced_card(workspace, caller, number)
    return list(dict.fromkeys(wanted + hidden))
