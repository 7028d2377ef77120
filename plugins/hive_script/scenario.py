"""The scenario file: which steps answer which prompt."""

import re
import tomllib
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from hive.plugin import Failure


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Step(_Strict):
    say: str | None = None
    think: str | None = None
    run: str | None = None
    ask: str | None = None
    sleep: Annotated[float, Field(ge=0)] | None = None
    fail: str | None = None
    approve: bool = False
    options: list[str] = Field(default_factory=list)
    multiple: bool = False
    pace: Annotated[float, Field(ge=0)] = 0

    @model_validator(mode="after")
    def _does_one_thing(self) -> "Step":
        if len(self.model_fields_set - {"approve", "options", "multiple", "pace"}) != 1:
            raise ValueError("a step has exactly one of say, think, run, ask, sleep and fail")
        return self


class Rule(_Strict):
    match: re.Pattern[str] = re.compile("")
    steps: list[Step]


class Scenario(_Strict):
    turn: list[Rule] = Field(default_factory=lambda: [Rule(steps=[Step(say="$prompt")])])

    def steps_for(self, prompt: str) -> tuple[list[Step], dict[str, str]]:
        """The steps of the first rule that matches, and its named groups."""
        for rule in self.turn:
            if found := rule.match.search(prompt):
                return rule.steps, found.groupdict("")
        raise Failure("No rule of the scenario matches this prompt.")


def load_scenario(path: Path) -> Scenario:
    try:
        return Scenario.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except OSError as error:
        raise Failure(f"Can't read the scenario {path}: {error.strerror}.") from error
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise Failure(f"The scenario {path} is wrong at {where}: {problem['msg']}.") from error
    except ValueError as error:
        raise Failure(f"The scenario {path} is not TOML: {error}.") from error
