"""Whether a card has changed in a way that someone waits for. Waits and watches share it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hive.domain.board.access import find_card, visible_card
from hive.domain.board.journal import Entry, entries_since, latest_entry
from hive.domain.board.model import Card, Column
from hive.domain.board.views import latest_comment
from hive.domain.callers import Caller
from hive.domain.watches.requests import MOST_CARDS, CardWait
from hive.domain.wording import first_line
from hive.domain.workspace import Workspace
from hive.errors import Invalid
from hive.times import iso, millis

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Condition:
    cards: Sequence[int]
    changes: Sequence[str]
    column: Column | None
    fresh: bool
    since: int | str

    def counted(self, entries: list[Entry]) -> list[Entry]:
        return [
            entry
            for entry in entries
            if entry.kind in self.changes
            and (entry.kind != "column" or self.column in (None, entry.detail))
        ]

    def already_met(self, card: Card) -> bool:
        return not self.fresh and card.shelf == self.column


def condition_of(workspace: Workspace, caller: Caller, wait: CardWait) -> Condition:
    if wait.lanes or wait.events:
        raise Invalid("lanes and events make a lane watch, which needs wake: true.")
    if not wait.cards:
        raise Invalid(f"cards must name 1 to {MOST_CARDS} cards.")
    if wait.fresh and not wait.column:
        raise Invalid("fresh needs a column.")
    if wait.column and wait.changes and "column" not in wait.changes:
        raise Invalid('With a column, changes must include "column".')
    since = _since(workspace, wait.since)
    for number in wait.cards:
        visible_card(workspace, caller, number)
    usual = ["column"] if wait.column else ["column", "comment", "verdict", "agent"]
    return Condition(wait.cards, wait.changes or usual, wait.column, wait.fresh, since)


def since_token(workspace: Workspace) -> str:
    """Two changes can share a millisecond, so a wait takes up from a revision."""
    return f"r{workspace.revision}"


def changes_for(workspace: Workspace, caller: Caller, condition: Condition) -> list[Json]:
    found = []
    for number in condition.cards:
        card = find_card(workspace, caller, number)
        if card is None or card.archived:
            gone: Json = {"number": number, "column": "gone", "changes": "gone"}
            found.append(gone | {"archived": True} if card else gone)
            continue
        entries = condition.counted(entries_since(card, condition.since))
        if entries or condition.already_met(card):
            found.append(change_view(card, entries, condition.already_met(card)))
    return found


def change_view(card: Card, entries: list[Entry], in_column: bool) -> Json:
    kinds = dict.fromkeys(["column"] * in_column + [entry.kind for entry in entries])
    comment = latest_comment(card)
    return {
        "number": card.number,
        "column": card.column,
        "changes": list(kinds),
        "by": latest_entry(card).by,
        "comment": comment and {"by": comment["by"], "firstLine": first_line(comment["text"], 200)},
    }


def _since(workspace: Workspace, given: str | None) -> int | str:
    if given is None:
        return workspace.revision
    if re.fullmatch(r"r[0-9]{1,18}", given) and int(given[1:]) <= workspace.revision:
        return int(given[1:])
    try:
        return iso(millis(given))
    except (ValueError, OverflowError):
        raise Invalid("since must be what an earlier wait on this board gave, or a time.") from None
