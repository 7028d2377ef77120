from dataclasses import dataclass, field

from typing_extensions import TypedDict


class Entry(TypedDict):
    """A file, or with no blob a folder."""

    path: str
    blob: str | None
    executable: bool


@dataclass(frozen=True, slots=True)
class Content:
    blob: str | None
    executable: bool = False


FOLDER = Content(None)


@dataclass(frozen=True, slots=True)
class Version:
    path: str
    content: Content
    clock: int


@dataclass(slots=True)
class Manifest:
    """A change removes only the versions that its node had on disk, so changes commute."""

    origin: str
    """The node on which the folder was created or chosen."""
    versions: dict[str, Version] = field(default_factory=dict)
    """By id: that of the event which added it, `#`, and its place there."""
    clock: int = 0


@dataclass(frozen=True, slots=True)
class Item:
    """What is, or should be, at one path on disk, and the versions that it stands for."""

    content: Content
    versions: tuple[str, ...] = ()


def event_of(version: str) -> str:
    return version.rpartition("#")[0]
