"""Each card's changes in the terms that waits use, so that "since then" has an exact answer."""

from itertools import takewhile
from typing import Literal, NamedTuple

from hive.domain.board import threads
from hive.domain.board.model import Card

Kind = Literal["column", "comment", "verdict", "agent", "blocked", "review"]
Mark = tuple[Kind, str | None]


class Entry(NamedTuple):
    revision: int
    at: str
    kind: Kind
    detail: str | None
    """The column that it entered, or the verdict."""
    actor: str
    by: str


def entries_since(card: Card, since: int | str) -> list[Entry]:
    """Oldest first. `since` is a revision of the workspace, or a time."""
    field = 0 if isinstance(since, int) else 1
    newer = takewhile(lambda entry: entry[field] > since, threads.newest_first(card.journal))
    return [Entry(*entry) for entry in newer][::-1]


def latest_entry(card: Card) -> Entry:
    return Entry(*next(threads.newest_first(card.journal)))
