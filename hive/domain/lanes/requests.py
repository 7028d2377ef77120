from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from hive.domain.merge_slots.decisions import Branch
from hive.domain.requests import CardNumber, Distinct, NotBlank, Request

LaneCards = Annotated[list[CardNumber], Field(min_length=1, max_length=50), Distinct]


class LaneMembers(Request):
    project: str | None = None
    builder: str | None = None
    reviewer: str | None = None


class LaneTerms(LaneMembers):
    name: Annotated[str, AfterValidator(lambda name: name.strip()[:80])] | None = None
    rounds: Annotated[int, Field(ge=1, le=50)] | None = None
    wait_minutes: Annotated[int, Field(ge=1, le=1440)] | None = None


class StartLane(LaneTerms):
    cards: LaneCards


class JoinLane(LaneTerms):
    builder: str
    cards: LaneCards | None = None


class RunLane(StartLane):
    builder: str
    reviewer: str
    check: Annotated[str, Field(max_length=4000, pattern=r"^[^\x00]*$"), NotBlank] | None = None
    merge: bool = False
    base: Branch | None = None


class EndLane(Request):
    merge_commit: Annotated[str, StringConstraints(pattern=r"^\w{4,64}$")] | None = None
    abandoned: bool = False


class LaneQuery(Request):
    project: str | None = None
    all: bool = False
