"""Cards, and the indexes that keep any one change from scanning the board."""

from bisect import bisect_left, insort
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, get_args

from hive.domain.board.threads import Thread

Column = Literal["hold", "todo", "doing", "review", "passed", "done"]
Position = Literal["top", "bottom"]

COLUMNS: tuple[Column, ...] = get_args(Column)
TITLES = dict(zip(COLUMNS, ("On Hold", "Todo", "Doing", "Review", "Passed", "Done"), strict=True))
ARCHIVE = "archive"

Pile = list[tuple[float, int]]
"""Ranks and card numbers, top first."""


@dataclass(frozen=True, slots=True)
class Decision:
    text: str
    recorded_by: str
    at: str
    author: str
    """The actor that last wrote it, who needs no notice of it."""
    revision: int


@dataclass(frozen=True, slots=True)
class Review:
    agent: str
    name: str
    since: str


@dataclass(slots=True)
class Card:
    number: int
    id: str
    title: str
    description: str
    project: str | None
    column: Column
    labels: list[str]
    blocked: str | None
    blocked_by: list[int]
    links: list[int]
    created_at: str
    created_by: str
    updated_at: str
    entered_at: str
    """When it entered its column, was returned for review, or left the archive."""
    rank: float = 0
    archived: bool = False
    agent: str | None = None
    agent_name: str | None = None
    review: Review | None = None
    reviewer: str | None = None
    """Who reviewed it last."""
    failures: int = 0
    failures_since_pass: int = 0
    returnable: bool = False
    """It failed its review and has not been offered for another."""
    decisions: tuple[Decision, ...] = ()
    involved: dict[str, int] = field(default_factory=dict)
    """For each agent, the revision at which its work began or it gave its last verdict."""
    comments: Thread = field(default_factory=Thread)
    history: Thread = field(default_factory=Thread)
    journal: Thread = field(default_factory=Thread)

    @property
    def shelf(self) -> str:
        return ARCHIVE if self.archived else self.column


@dataclass(slots=True)
class Board:
    cards: dict[int, Card] = field(default_factory=dict)
    last_number: int = 0
    piles: dict[str, Pile] = field(default_factory=dict)
    """One for each column and the archive, and one for each project's part of those."""
    done: dict[int, str] = field(default_factory=dict)
    """When each card in Done got there, oldest first."""
    decided: set[int] = field(default_factory=set)
    """Cards in Doing or Review that have a decision."""

    def pile(self, shelf: str, project: str | None = None) -> Pile:
        return self.piles.get(_key(shelf, project), [])

    def on(self, shelf: str, project: str | None = None) -> Iterator[Card]:
        return (self.cards[number] for _, number in self.pile(shelf, project))

    def index(self, card: Card, project: str | None = None) -> int:
        return bisect_left(self.pile(card.shelf, project), (card.rank, card.number))

    def has_cards(self, project: str) -> bool:
        return any(self.pile(shelf, project) for shelf in (*COLUMNS, ARCHIVE))

    def lift(self, card: Card) -> None:
        """Take a card out of every index, before changing where it belongs."""
        self._unfile(card)
        self.done.pop(card.number, None)
        self.decided.discard(card.number)

    def put_last(self, card: Card) -> None:
        pile = self.pile(card.shelf)
        card.rank = pile[-1][0] + 1 if pile else 0
        self._file(card)
        if card.shelf == "done":
            self.done[card.number] = card.entered_at
        self.note_decisions(card)

    def transfer(self, card: Card, project: str | None) -> None:
        self._unfile(card)
        card.project = project
        self._file(card)

    def note_decisions(self, card: Card) -> None:
        if card.decisions and card.shelf in ("doing", "review"):
            self.decided.add(card.number)

    def place(self, card: Card, index: int, among: str | None) -> None:
        """Put a card at `index` of its column, or of the project `among`'s cards there."""
        if among is not None:
            self._trade_places(card, index, among)
            return
        self._unfile(card)
        pile = self.pile(card.shelf)
        if not pile:
            card.rank = 0
        elif index == 0:
            card.rank = pile[0][0] - 1
        elif index == len(pile):
            card.rank = pile[-1][0] + 1
        else:
            if pile[index][0] - pile[index - 1][0] < 1e-6:
                self._spread(card.shelf)
            card.rank = (pile[index - 1][0] + pile[index][0]) / 2
        self._file(card)

    def _trade_places(self, card: Card, index: int, project: str) -> None:
        """Shift a project's cards through the places they hold, so no other card moves."""
        own, whole = self.pile(card.shelf, project), self.pile(card.shelf)
        start = self.index(card, project)
        low, high = min(start, index), max(start, index) + 1
        numbers = [number for _, number in own[low:high] if number != card.number]
        numbers.insert(index - low, card.number)
        for at, number in enumerate(numbers, low):
            rank = self.cards[number].rank = own[at][0]
            own[at] = whole[bisect_left(whole, (rank, 0))] = (rank, number)

    def _spread(self, shelf: str) -> None:
        """Halving the gap between two ranks runs out of precision in the end."""
        cards = list(self.on(shelf))
        for project in {None, *(card.project for card in cards)}:
            self.pile(shelf, project).clear()
        for rank, card in enumerate(cards):
            card.rank = rank
            self._file(card)

    def _file(self, card: Card) -> None:
        entry = (card.rank, card.number)
        for key in _keys(card):
            insort(self.piles.setdefault(key, []), entry)

    def _unfile(self, card: Card) -> None:
        for key in _keys(card):
            pile = self.piles[key]
            del pile[bisect_left(pile, (card.rank, card.number))]


def _key(shelf: str, project: str | None) -> str:
    return shelf if project is None else f"{shelf}/{project}"


def _keys(card: Card) -> tuple[str, ...]:
    shelf = card.shelf
    return (shelf,) if card.project is None else (shelf, _key(shelf, card.project))
