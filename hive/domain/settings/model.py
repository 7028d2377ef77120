"""What a setting is, and how its values are read and shown."""

import re
from dataclasses import dataclass
from typing import Literal

from hive.domain.settings.prices import price_table
from hive.errors import Invalid

Value = bool | int | str
Scope = Literal["app", "workspace", "project"]

_SWITCH = {"on": True, "true": True, "yes": True, "off": False, "false": False, "no": False}
_LONGEST_TEXT = 4000


@dataclass(frozen=True)
class Setting:
    id: str
    title: str
    desc: str
    default: Value
    limits: tuple[int, int] = (0, 0)
    options: tuple[str, ...] = ()
    inherits: str | None = None
    """For a project's setting: the one that applies while it has no value."""
    restart: str | None = None
    sensitive: bool = False
    """It decides what runs or who gets in, so only the user may ever change it."""

    @property
    def scope(self) -> Scope:
        group = self.id.partition(".")[0]
        return "project" if group == "project" else "workspace" if group == "workspace" else "app"

    @property
    def path(self) -> str:
        group = re.sub("(?=[A-Z])", " ", self.id.partition(".")[0]).title().replace("Api", "API")
        return f"Settings → {group} → {self.title}"

    @property
    def takes(self) -> str:
        if isinstance(self.default, bool):
            return "on or off"
        if isinstance(self.default, int):
            return "a whole number from {} to {}".format(*self.limits)
        return " or ".join(self.options) or f"text of up to {_LONGEST_TEXT} characters"

    def parse(self, given: Value | None) -> Value | None:
        """The value to store, or None to go back to the default."""
        word = str(given).strip().lower()
        if given is None or (self.inherits and word == "inherit"):
            return None
        if isinstance(self.default, bool):
            if word in _SWITCH:
                return _SWITCH[word]
        elif isinstance(self.default, int):
            if (
                word.isdecimal()
                and len(word) < 12
                and self.limits[0] <= int(word) <= self.limits[1]
            ):
                return int(word)
        elif self.options:
            if word in self.options:
                return word
        elif isinstance(given, str) and len(given) <= _LONGEST_TEXT and "\0" not in given:
            if self.id.endswith(".prices"):
                price_table(given)
            return given
        raise Invalid(f"{self.id} takes {self.takes}.")


def shown(value: Value) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return str(value) or "(empty)"
