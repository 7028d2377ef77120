"""Changing a note, through the API or by changing its file."""

from pathlib import PurePosixPath

from hive.domain.notes.events import FileSynced, NoteAppended, NoteDeleted, NoteWritten, files_key
from hive.domain.notes.model import Note, revision_of
from hive.domain.notes.ownership import owner_of
from hive.domain.notes.paths import FOLDER
from hive.domain.notifications import notify
from hive.domain.state import State
from hive.domain.subjects import LOCAL
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace
from hive.errors import Conflict, Invalid, NotFound, TooLarge

LARGEST_NOTE = 2 * 2**20
MOST_NOTES = 5000
MOST_TEXT = 64 * 2**20


def existing_note(workspace: Workspace, path: str) -> Note:
    if (note := workspace.notes.get(path)) is None:
        raise NotFound(f'There is no shared note "{path}".')
    return note


def current_revision(workspace: Workspace, path: str) -> str | None:
    note = workspace.notes.get(path)
    return revision_of(note.content) if note else None


def synced_revisions(state: State, workspace: str, folder: str) -> dict[str, str]:
    return state.local.note_files.get(files_key(workspace, folder), {})


def write_note(
    tx: Transaction,
    workspace: Workspace,
    path: str,
    content: str,
    *,
    append: bool = False,
    expected: str | None = None,
    project: str | None = None,
) -> str:
    """Gives the note's new revision."""
    note, content = workspace.notes.get(path), content.lstrip("\ufeff")
    if expected is not None and expected != (revision := current_revision(workspace, path)):
        became = f"is at revision {revision}" if revision else "does not exist"
        raise Conflict(
            f"{path} {became}, so nothing was written. Read it again, merge, and retry.",
            revision=revision,
        )
    if "\0" in content:
        raise Invalid("A note is text, so it can't hold a NUL character.")
    if note and append:
        if note.content and not note.content.endswith("\n"):
            content = f"\n{content}"
        _require_room(workspace, path, note.content + content)
        if content:
            tx.emit(workspace.id, NoteAppended(path, content))
    elif note is None or note.content != content:
        _store(tx, workspace, path, content, project=project)
    return revision_of(workspace.notes[path].content)


def delete_note(tx: Transaction, workspace: Workspace, path: str) -> None:
    existing_note(workspace, path)
    tx.emit(workspace.id, NoteDeleted(path, outside=False))


def take_in(tx: Transaction, workspace: Workspace, path: str, found: str | None) -> None:
    """Record what a note's file holds (None: it is gone), so that it may then be written over."""
    on_disk = None if found is None else revision_of(found)
    synced, wanted = (
        synced_revisions(tx.state, workspace.id, workspace.path).get(path),
        current_revision(workspace, path),
    )
    if on_disk == synced:
        return
    if on_disk == wanted:
        pass  # Hive wrote it, and stopped before it could say so.
    elif found is None:
        if wanted == synced:
            tx.emit(workspace.id, NoteDeleted(path, outside=True))
    elif wanted in (synced, None):
        _store(tx, workspace, path, found, outside=True)
    else:
        _keep_both(tx, workspace, path, found)
    tx.emit(LOCAL, FileSynced(workspace.id, workspace.path, path, on_disk))


def _keep_both(tx: Transaction, workspace: Workspace, path: str, found: str) -> None:
    name = PurePosixPath(path)
    copy = str(name.with_name(f"{name.stem[:50]}.conflict-{revision_of(found)}{name.suffix[:8]}"))
    _store(tx, workspace, copy, found, outside=True)
    message = f"{FOLDER}/{path} was edited while Hive was changing it. That edit is in {copy}."
    notify(tx, "A shared note has two versions", message, "warning", workspace=workspace.id)


def _store(
    tx: Transaction,
    workspace: Workspace,
    path: str,
    content: str,
    *,
    project: str | None = None,
    outside: bool = False,
) -> None:
    _require_room(workspace, path, content)
    if note := workspace.notes.get(path):
        project = note.project
    else:
        _require_free(workspace, path)
    owner = project or owner_of(workspace, path, content)
    tx.emit(workspace.id, NoteWritten(path, content, owner, outside))


def _require_room(workspace: Workspace, path: str, content: str) -> None:
    if len(content.encode()) > LARGEST_NOTE:
        raise TooLarge(f"{path} would be over a note's limit of {LARGEST_NOTE >> 20} MB.")
    others = [len(note.content) for name, note in workspace.notes.items() if name != path]
    if len(others) >= MOST_NOTES or sum(others) + len(content) > MOST_TEXT:
        raise TooLarge(
            f"A workspace keeps at most {MOST_NOTES} notes, of {MOST_TEXT >> 20} MB in all. "
            "Delete some with `hive notes delete`."
        )


def _require_free(workspace: Workspace, path: str) -> None:
    inside = f"{path}/"
    if any(other.startswith(inside) for other in workspace.notes):
        raise Conflict(f"{path} is a folder of notes.")
    for folder in map(str, PurePosixPath(path).parents):
        if folder in workspace.notes:
            raise Conflict(f"{folder} is a note, so it can't be a folder.")
