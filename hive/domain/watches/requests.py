from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from hive.domain.board.requests import ColumnName
from hive.domain.requests import AnyCase, CardNumber, Request

MOST_CARDS = 20
MOST_AGENTS = 32

Change = Annotated[Literal["column", "comment", "verdict", "agent"], AnyCase]
LaneEvent = Annotated[
    Literal[
        "failed",
        "blocked",
        "stalled",
        "merge-due",
        "ended",
        "abandoned",
        "waiting",
        "passed",
        "moved",
    ],
    AnyCase,
]
Cards = Annotated[
    list[CardNumber],
    Field(max_length=MOST_CARDS),
    AfterValidator(lambda numbers: list(dict.fromkeys(numbers))),
]


class Wait(Request):
    wake: bool = False
    cancel: bool = False
    limit_minutes: Annotated[int, Field(ge=1, le=1440)] = 120
    timeout_seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 300


class CardWait(Wait):
    cards: Cards | None = None
    changes: list[Change] | None = None
    column: ColumnName | None = None
    fresh: bool = False
    since: str | None = None
    lanes: Annotated[list[str], Field(min_length=1, max_length=100)] | None = None
    events: Annotated[list[LaneEvent], Field(min_length=1)] | None = None


class AgentName(Request):
    project: str | None = None
    agent: str | None = None


class AgentWait(Wait):
    agents: Annotated[list[AgentName], Field(max_length=MOST_AGENTS)] | None = None
    ignore_background: bool = False
