"""Bringing a folder and its manifest in step.

`base` is what this node last knew to be on its disk. Only a difference from that is an edit, so
a file that never arrived is not missed, and an edit replaces only the version that it began from.
"""

from collections.abc import Container, Mapping
from dataclasses import dataclass

from hive.domain.manifests.events import FolderChanged
from hive.domain.manifests.layout import layout
from hive.domain.manifests.model import FOLDER, Content, Entry, Item, Manifest, event_of
from hive.domain.manifests.paths import is_inside, parents
from hive.domain.state import State
from hive.domain.transaction import Transaction

_MOST_IN_AN_EVENT = 1000


def is_replicated(state: State, folder: str) -> bool:
    """While it is listed: a named folder always, any other while a chat uses it."""
    chats = state.chats
    return folder in state.manifests and (
        folder in chats.in_folder or chats.folders[folder].kind == "named"
    )


def claims(manifest: Manifest) -> set[tuple[str, str]]:
    """Each blob that it needs, with the event that refers to it."""
    versions = manifest.versions.items()
    return {(each.content.blob, event_of(id)) for id, each in versions if each.content.blob}


def record_edits(
    tx: Transaction, folder: str, base: Mapping[str, Item], edits: Mapping[str, Content | None]
) -> dict[str, Item]:
    """`edits` says what now is at the paths that differ from `base`. Gives the new base."""
    after = {path: item for path, item in base.items() if path not in edits}
    if (manifest := tx.state.manifests.get(folder)) is None:
        return after
    shown = layout(manifest.versions)
    added: dict[str, Content] = {}
    removed: set[str] = set()
    for path, content in edits.items():
        removed.update(base[path].versions if path in base else ())
        if content is not None:
            added[path] = content
    for path in added.keys() & shown.keys():
        # Another node made the same edit, or a crash kept this one from noting its own.
        if shown[path].content == added[path] and removed.isdisjoint(shown[path].versions):
            after[path] = shown[path]
            del added[path]
    for path, item in base.items():
        # A conflict's copy would take the name of a deleted file, so it is fixed where it is.
        live = [each for each in item.versions if each in manifest.versions]
        origin = manifest.versions[live[0]].path if live else path
        if path not in edits and origin in edits and edits[origin] is None and is_inside(path):
            removed.update(live)
            added[path] = item.content
    return after | _emit(tx, folder, added, sorted(removed & manifest.versions.keys()))


def _emit(
    tx: Transaction, folder: str, added: Mapping[str, Content], removed: list[str]
) -> dict[str, Item]:
    items, paths = {}, sorted(added)
    clock = tx.state.manifests[folder].clock + 1
    for start in range(0, max(len(paths), len(removed)), _MOST_IN_AN_EVENT):
        part = slice(start, start + _MOST_IN_AN_EVENT)
        entries = [
            Entry(path=path, blob=added[path].blob, executable=added[path].executable)
            for path in paths[part]
        ]
        tx.emit(folder, FolderChanged(clock, entries, removed[part]))
        for at, path in enumerate(paths[part]):
            items[path] = Item(added[path], (f"{tx.records[-1].id}#{at}",))
    return items


@dataclass(frozen=True, slots=True)
class Step:
    """It is taken only if `before` is still what the path holds."""

    path: str
    before: Content | None
    after: Content | None


def steps(base: Mapping[str, Item], shown: Mapping[str, Item]) -> list[Step]:
    """Removals, the deepest first, then the rest, each folder before what is in it."""
    gone = {
        path
        for path, item in base.items()
        if path not in shown or (shown[path].content == FOLDER) != (item.content == FOLDER)
    }
    found = [Step(path, base[path].content, None) for path in sorted(gone, reverse=True)]
    for path in sorted(shown):
        before = base[path].content if path in base and path not in gone else None
        if before != shown[path].content:
            found.append(Step(path, before, shown[path].content))
    return found


def settled(
    base: Mapping[str, Item], shown: Mapping[str, Item], taken: list[Step]
) -> dict[str, Item]:
    """The base after these steps."""
    after = dict(base)
    for step in taken:
        if step.after is None:
            del after[step.path]
        else:
            after[step.path] = shown[step.path]
    return {
        path: shown[path] if path in shown and shown[path].content == item.content else item
        for path, item in after.items()
    }


def edits_of(
    base: Mapping[str, Item], found: Mapping[str, Content], unknown: Container[str]
) -> dict[str, Content | None]:
    """What could not be looked at is `unknown`. Neither that nor anything in it is deleted."""
    edits: dict[str, Content | None] = {
        path: None
        for path in base.keys() - found.keys()
        if not any(each in unknown for each in (path, *parents(path)))
    }
    return edits | {
        path: content
        for path, content in found.items()
        if path not in base or base[path].content != content
    }
