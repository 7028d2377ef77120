from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["subagent", "skill", "command"]


@dataclass(slots=True)
class Asset:
    provider: str
    kind: Kind
    name: str
    description: str = ""
    text: str | None = None
    """Its file. None once it is removed."""
    digests: list[str] = field(default_factory=list)
    """Of every text that it has had. A file with any other is the user's, and is left alone."""
    clock: int = 0
    stream: str = ""
    """With the logical `clock`, it says which change is the last, however they arrived."""

    @property
    def key(self) -> str:
        return f"{self.provider}/{self.kind}/{self.name}"


@dataclass(slots=True)
class Assets:
    by_key: dict[str, Asset] = field(default_factory=dict)
    changes: dict[str, int] = field(default_factory=dict)
    """How many were made from each chat, whose provider restarts to load them."""
