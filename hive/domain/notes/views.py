"""Notes in the Agent API's shapes, and a note's past from its events."""

from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import Any

from hive.domain.notes.events import NoteAppended, NoteWritten
from hive.domain.notes.model import REVISION_DIGITS
from hive.domain.notes.paths import FOLDER
from hive.domain.workspace import Workspace
from hive.errors import NotFound
from hive.log.events import Record

Json = dict[str, Any]


def absolute(workspace: Workspace, path: str) -> str:
    return f"{workspace.path}/{FOLDER}/{path}"


def tree(workspace: Workspace) -> list[Json]:
    """Folders first, then by name."""
    levels: dict[str, list[Json]] = {"": []}

    def add(path: str, **facts: Any) -> None:
        folder, _, name = path.rpartition("/")
        if folder not in levels:
            add(folder, isDir=True, children=levels.setdefault(folder, []))
        levels[folder].append(
            {"path": absolute(workspace, path), "relPath": path, "name": name, **facts}
        )

    for path, note in workspace.notes.items():
        add(path, isDir=False, modified=note.modified)
    for entries in levels.values():
        entries.sort(key=lambda entry: (not entry["isDir"], entry["name"].casefold()))
    return levels[""]


def history(records: Iterable[Record]) -> list[Json]:
    """One note's changes, oldest first."""
    return [
        {
            "position": record.position,
            "at": record.at,
            "by": "a file edit"
            if getattr(record.event, "outside", False)
            else record.actor["name"],
            "change": record.event.kind.removeprefix("note."),
            "revision": revision,
        }
        for record, revision, _ in _versions(records)
    ]


def content_at(records: Iterable[Record], path: str, wanted: str) -> str:
    for _, revision, pieces in _versions(records):
        if revision == wanted:
            return "".join(pieces)
    raise NotFound(f"{path} never had the revision {wanted}. See `hive notes history`.")


def _versions(records: Iterable[Record]) -> Iterator[tuple[Record, str | None, list[str]]]:
    # The hash carries on over appends, so a long journal is read once.
    digest, pieces = sha256(), list[str]()
    for record in records:
        event = record.event
        if not isinstance(event, NoteAppended):
            digest, pieces = sha256(), []
        if isinstance(event, NoteWritten | NoteAppended):
            digest.update(event.content.encode())
            pieces.append(event.content)
        yield record, digest.hexdigest()[:REVISION_DIGITS] if pieces else None, pieces
