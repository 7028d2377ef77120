"""The board as a caller sees it, in the Agent API's shapes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from hive.domain.agents.status import status_of
from hive.domain.board import threads
from hive.domain.board.access import chosen_project
from hive.domain.board.events import CardEvent
from hive.domain.board.model import ARCHIVE, COLUMNS, Card
from hive.domain.board.requests import CardOptions, CardQuery
from hive.domain.board.stalls import review_stalled, stalled
from hive.domain.callers import Caller
from hive.domain.wording import first_line
from hive.domain.workspace import Workspace
from hive.log.events import Record

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class BoardView:
    workspace: Workspace
    caller: Caller
    now: int

    def select(self, query: CardQuery) -> tuple[int, Iterable[Card]]:
        """How many cards match, and the page of them that was asked for, in board order."""
        board = self.workspace.board
        project = chosen_project(self.workspace, self.caller, query.project or None)
        shelves = [ARCHIVE] if query.archived else [query.column] if query.column else [*COLUMNS]
        cards: Iterable[Card] = (card for shelf in shelves for card in board.on(shelf, project))
        if query.label or (query.archived and query.column):
            cards = list(_matching(cards, query))
            total = len(cards)
        else:
            total = sum(len(board.pile(shelf, project)) for shelf in shelves)
        return total, islice(cards, query.offset, query.limit and query.offset + query.limit)

    def card(self, card: Card, options: CardOptions | None = None) -> Json:
        view: Json = {"number": card.number, "title": card.title}
        if card.decisions:
            view["decisions"] = [
                {
                    "text": each.text,
                    "decidedBy": "user",
                    "recordedBy": each.recorded_by,
                    "at": each.at,
                }
                for each in card.decisions
            ]
        agent = self._agent(card)
        view |= {
            "description": card.description,
            "project": self.workspace.project_name(card.project),
            "column": card.column,
            "order": self.workspace.board.index(card, self.caller.project) + 1,
            "labels": card.labels,
            "blocked": card.blocked,
            "blockedBy": self._existing(card.blocked_by),
            "links": self._existing(card.links),
            "agent": agent and {"id": card.agent, **agent},
            "agentName": agent and agent["name"],
            **_threads(card, options),
            "archived": card.archived,
            "createdAt": card.created_at,
            "createdBy": card.created_by,
            "updatedAt": card.updated_at,
            "stalled": stalled(self.workspace, card, self.now),
        }
        if review := card.review:
            view["review"] = {
                "agent": review.agent,
                "agentName": review.name,
                "since": review.since,
            }
            if why := review_stalled(self.workspace, card):
                view["reviewStalled"] = why
        return self._with_elsewhere(view, view["blockedBy"] + view["links"])

    def row(self, card: Card) -> Json:
        row: Json = {
            "number": card.number,
            "title": card.title,
            "column": card.column,
            "project": self.workspace.project_name(card.project),
            "agent": self._agent(card),
            "labels": card.labels,
            "blocked": card.blocked,
            "blockedBy": self._existing(card.blocked_by),
            "stalled": stalled(self.workspace, card, self.now),
            "comments": threads.count(card.comments),
            "archived": card.archived,
        }
        if card.review:
            row["reviewing"] = {"name": card.review.name}
            if why := review_stalled(self.workspace, card):
                row["reviewing"]["stalled"] = why
        return self._with_elsewhere(row, row["blockedBy"])

    def changed(self, card: Card, changes: list[str], *, short: bool) -> Json:
        if not short:
            return self.card(card)
        board, among = self.workspace.board, self.caller.project
        return {
            "number": card.number,
            "title": card.title,
            "column": card.column,
            "position": None if card.archived else board.index(card, among) + 1,
            "of": len(board.pile(card.column, among)),
            "project": self.workspace.project_name(card.project),
            "agent": (agent := self._agent(card)) and agent["name"],
            "changes": changes,
        }

    def _agent(self, card: Card) -> Json | None:
        if card.agent is None:
            return None
        agent = self.workspace.agents.get(card.agent)
        if agent is None:
            return {"name": card.agent_name, "status": "removed", "backgroundTasks": 0}
        return {
            "name": agent.name,
            "status": status_of(self.workspace, agent),
            "backgroundTasks": agent.background_tasks,
        }

    def _existing(self, numbers: list[int]) -> list[int]:
        return numbers and [each for each in numbers if each in self.workspace.board.cards]

    def _with_elsewhere(self, view: Json, numbers: list[int]) -> Json:
        if numbers and self.caller.project:
            cards = self.workspace.board.cards
            if hidden := {each for each in numbers if not self.caller.sees(cards[each].project)}:
                view["elsewhere"] = sorted(hidden)
        return view


def changes_by_card(records: Iterable[Record]) -> dict[int, list[str]]:
    """What a command itself did to each card, leaving out what that triggered."""
    changes: dict[int, list[str]] = {}
    for record in records:
        event = record.event
        if isinstance(event, CardEvent) and record.cause is None and (what := event.what()):
            changes.setdefault(event.card, []).append(what)
    return changes


def latest_comment(card: Card, *, summary: bool = False) -> Json | None:
    comment: Json | None = next(threads.newest_first(card.comments), None)
    return _summarised(comment) if comment and summary else comment


def _matching(cards: Iterable[Card], query: CardQuery) -> Iterator[Card]:
    wanted = {label.strip().casefold() for label in query.label}
    for card in cards:
        if query.column in (None, card.column) and wanted <= set(map(str.casefold, card.labels)):
            yield card


def _threads(card: Card, options: CardOptions | None) -> Json:
    view: Json = {}
    if options and (options.comments or options.summary):
        kept = list(islice(threads.newest_first(card.comments), options.comments))[::-1]
        view["comments"] = list(map(_summarised, kept)) if options.summary else kept
        if options.comments:
            view["commentsOmitted"] = threads.count(card.comments) - len(kept)
    else:
        view["comments"] = threads.as_json(card.comments)
    if options is None or options.history:
        view["history"] = threads.as_json(card.history)
    else:
        view["historyEntries"] = threads.count(card.history)
    return view


def _summarised(comment: Json) -> Json:
    text = comment["text"]
    line = first_line(text, 300)
    return comment | (
        {"text": line} if line == text.strip() else {"text": line, "length": len(text)}
    )
