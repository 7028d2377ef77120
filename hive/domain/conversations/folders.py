"""Chat folders. One may serve several chats, and it outlives them."""

import os
from collections.abc import Iterator
from pathlib import PurePath

from hive.domain.conversations.events import FolderPlaced, bury
from hive.domain.conversations.index import NOTES, Folder, FolderKind
from hive.domain.manifests.model import Manifest
from hive.domain.settings.values import Settings
from hive.domain.state import Local, State
from hive.domain.subjects import LOCAL, LocalEvent
from hive.domain.transaction import Transaction
from hive.errors import Conflict, NotFound
from hive.log.events import Event, Record, event

VAULT_SETTING = "chat.notesVault"


@event("folder.created")
class FolderCreated(Event):
    origin: FolderKind
    name: str

    def fold(self, state: State, record: Record) -> None:
        state.chats.add_folder(Folder(record.subject, self.origin, self.name))
        state.manifests[record.subject] = Manifest(record.node)


@event("folder.deleted")
class FolderDeleted(Event):
    """It takes with it the chats that other nodes made there before they heard of it."""

    def fold(self, state: State, record: Record) -> None:
        for chat in list(state.chats.in_folder.get(record.subject, ())):
            bury(state, state.conversations[chat], record)
        folder = state.chats.folders.get(record.subject)
        manifest = state.manifests.pop(record.subject, None)
        state.local.erasing[record.subject] = record.id
        state.chats.remove_folder(record.subject)
        if path := state.local.chats.folders.pop(record.subject, None):
            del state.local.chats.folder_at[path]
            assert folder and manifest
            by_hand = folder.kind == "external" and manifest.origin == state.local.node
            if record.node != state.local.node and not by_hand:
                state.local.leaving[record.subject] = path


@event("folder.left")
class FolderLeft(LocalEvent):
    """This node has dealt with its copy of a folder that another node deleted."""

    folder: str

    def apply(self, local: Local, record: Record) -> None:
        local.leaving.pop(self.folder, None)


def folder_path(state: State, folder: str | None) -> str | None:
    """Where it is on this node."""
    if folder == NOTES:
        # A relative setting counts from home, since a daemon's own folder means nothing.
        vault = os.path.expanduser(Settings(state).text(VAULT_SETTING).strip() or "hive-notes")
        return os.path.normpath(os.path.join(os.path.expanduser("~"), vault))
    return state.local.chats.folders.get(folder or "")


def use_folder(tx: Transaction, path: str, kind: FolderKind) -> str:
    """The id of the folder at `path`, which becomes known as a `kind` if it is new."""
    if kind == "notes":
        return NOTES
    if known := tx.state.local.chats.folder_at.get(path):
        return known
    tx.emit(folder := tx.new_id("f"), FolderCreated(kind, PurePath(path).name or path))
    tx.emit(LOCAL, FolderPlaced(folder, path))
    return folder


def place_replica(tx: Transaction, folder: str, path: str) -> None:
    if folder not in tx.state.chats.folders:
        raise NotFound("That chat folder was deleted.")
    tx.emit(LOCAL, FolderPlaced(folder, path))


def listed_groups(state: State) -> Iterator[Folder]:
    return (state.chats.folders[group] for _, _, group in state.chats.groups)


def find_folder(state: State, name: str) -> Folder:
    """By its id, its path on this node, or its name."""
    index = state.chats
    if found := index.folders.get(state.local.chats.folder_at.get(name, name)):
        return found
    wanted = name.strip().casefold()
    matches = [index.folders[each] for each in index.groups_named(wanted)]
    if not matches and (wanted == NOTES or name == folder_path(state, NOTES)):
        return index.folders[NOTES]
    # A generated folder is no group, so it is not indexed by its name.
    in_use = map(index.folders.__getitem__, index.in_folder)
    matches = matches or [each for each in in_use if each.name == wanted]
    if not matches:
        raise NotFound(f'Unknown chat folder "{name}". `hive chat folders` shows them all.')
    if len(matches) > 1:
        paths = ", ".join(folder_path(state, each.id) or each.id for each in matches[:10])
        raise Conflict(f'Several chat folders are named "{name}". Name one by its path: {paths}.')
    return matches[0]


def require_deletable(state: State, folder: Folder, kept: dict[str, str]) -> str:
    """Gives its path. `kept` says what each path is that no deletion may take with it."""
    if folder.kind == "notes":
        raise Conflict("The Notes vault can't be deleted. Its chats can, one by one.")
    if (path := folder_path(state, folder.id)) is None:
        raise Conflict(f'"{folder.name}" is not one folder on this machine.')
    if held := held_within(state, folder.id, path, kept):
        raise Conflict(
            f"Hive won't delete {path}: it {held}. "
            "`hive chat delete` removes a chat and leaves its folder."
        )
    return path


def held_within(state: State, folder: str, path: str, kept: dict[str, str]) -> str | None:
    """What else a deletion of `path` would take with it, if anything."""
    kept = dict(kept)
    for workspace in state.hosted():
        kept[workspace.path] = f"the workspace {workspace.name}"
        kept |= {each.path: f"the project {each.name}" for each in workspace.listed_projects()}
    for other in state.chats.in_folder.keys() | {each.id for each in listed_groups(state)}:
        if other != folder and (at := folder_path(state, other)):
            kept.setdefault(at, "another chat folder")
    for at, what in kept.items():
        if PurePath(at).is_relative_to(path):
            return f"{'is' if at == path else 'holds'} {what}"
    return None


def forget_folder(tx: Transaction, folder: str) -> None:
    """Unless a chat was created in it meanwhile."""
    if folder in tx.state.chats.folders and folder not in tx.state.chats.in_folder:
        tx.emit(folder, FolderDeleted())
