from typing import Annotated

from pydantic import Field

from hive.domain.requests import NotBlank, Request
from hive.times import DAY

Words = Annotated[str, Field(max_length=120)]


class Report(Request):
    total: Annotated[int, Field(ge=1, le=100_000)] | None = None
    step: Annotated[int, Field(ge=0, le=100_000)] | None = None
    """How many steps are finished."""
    step_name: Words | None = None
    estimate_ms: Annotated[float, Field(ge=0, le=7 * DAY)] | None = None
    """The time left, counted from this report."""
    waiting: Words | None = None
    """What it waits for; empty once it waits no more."""


class NewRun(Report):
    title: Annotated[Words, NotBlank]
    command: Annotated[str, Field(max_length=200)] | None = None
    title_from_command: bool | None = None
    pid: Annotated[int, Field(ge=1, lt=2**31)] | None = None


class Finish(Request):
    ok: bool
    stopped: bool = False
    summary: Annotated[str, Field(max_length=500)] | None = None
    exit_code: Annotated[int, Field(ge=-(2**32), le=2**32)] | None = None
    log_path: Annotated[str, Field(max_length=400)] | None = None
