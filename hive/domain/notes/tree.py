from collections.abc import Iterator
from typing import Any


def notes_in(tree: list[Any]) -> Iterator[Any]:
    """The files of a notes tree, in its order."""
    for entry in tree:
        yield from notes_in(entry["children"]) if entry["isDir"] else [entry]
