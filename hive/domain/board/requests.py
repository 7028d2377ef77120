"""What can be asked of the board, with the limits on each field."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, StringConstraints

from hive.domain.board.model import COLUMNS, Column, Position
from hive.domain.requests import AnyCase, CardNumber, Distinct, NotBlank, Request

MOST_LABELS = 12
MOST_DECISIONS = 100


def _column(value: object) -> object:
    if not isinstance(value, str):
        return value
    name = value.strip().lower()
    name = {"on hold": "hold", "on-hold": "hold", "to do": "todo"}.get(name, name)
    if name not in COLUMNS:
        raise ValueError(f'"{value[:40]}" is not a column; use {", ".join(COLUMNS)}')
    return name


def _labels(labels: list[str]) -> list[str]:
    kept: dict[str, str] = {}
    for label in labels:
        if label := label.strip()[:40].rstrip():
            kept.setdefault(label.casefold(), label)
    if len(kept) > MOST_LABELS:
        raise ValueError(f"a card takes at most {MOST_LABELS} labels")
    return list(kept.values())


ColumnName = Annotated[Column, BeforeValidator(_column)]
Place = Annotated[Position, AnyCase]
Title = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
LongText = Annotated[str, Field(max_length=20_000)]
Reason = Annotated[str, StringConstraints(strip_whitespace=True, max_length=1000)]
DecisionText = Annotated[str, StringConstraints(strip_whitespace=True, max_length=4000), NotBlank]
Labels = Annotated[list[str], AfterValidator(_labels)]
References = Annotated[list[CardNumber], Field(max_length=1000)]


class BoardRequest(Request):
    reply: Literal["short", "full"] | None = None

    @property
    def short(self) -> bool:
        return self.reply == "short"


class CardFields(BoardRequest):
    description: LongText | None = None
    project: str | None = None
    agent: str | None = None
    column: ColumnName | None = None
    labels: Labels | None = None
    blocked: Reason | None = None
    blocked_by: References | None = None
    links: References | None = None


class NewCard(CardFields):
    title: Title


class CardChange(CardFields):
    title: Title | None = None
    position: Place | None = None
    before: CardNumber | None = None
    review: Annotated[Literal["start", "passed", "failed"], AnyCase] | None = None
    decision: DecisionText | None = None
    comment: LongText | None = None
    add_labels: Labels | None = None
    remove_labels: Labels | None = None
    archived: Any = None


class NewComment(BoardRequest):
    text: Annotated[LongText, NotBlank]


class Batch(BoardRequest):
    model_config = ConfigDict(extra="forbid")

    numbers: Annotated[list[CardNumber], Field(min_length=1, max_length=100), Distinct]
    column: ColumnName | None = None
    position: Place | None = None
    blocked: Reason | None = None
    labels: Labels | None = None
    agent: str | None = None

    def each(self) -> CardChange:
        fields = self.model_fields_set - {"numbers", "reply"}
        return CardChange(**{name: getattr(self, name) for name in fields})


class Reorder(BoardRequest):
    column: ColumnName
    cards: Annotated[list[CardNumber], Field(min_length=1, max_length=500), Distinct]


class CardList(BoardRequest):
    numbers: Annotated[list[CardNumber], Field(min_length=1, max_length=10_000), Distinct]


class DecisionEdit(BoardRequest):
    text: DecisionText


class CardQuery(Request):
    project: str | None = None
    column: ColumnName | None = None
    label: list[str] = Field(default_factory=list)
    archived: bool = False
    view: Literal["short", "full"] = "full"
    offset: Annotated[int, Field(ge=0, lt=10**15)] = 0
    limit: Annotated[int, Field(ge=1, lt=10**15)] | None = None


class CardOptions(Request):
    history: bool = True
    comments: Annotated[int, Field(ge=1, lt=10**15)] | None = None
    summary: bool = False
