"""Where each version goes on disk. Every node works out the same, so a conflict needs no event."""

import posixpath
from collections.abc import Container, Mapping
from itertools import count

from hive.domain.manifests.model import FOLDER, Item, Version
from hive.domain.manifests.paths import LONGEST_NAME, is_excluded, parents

_LONGEST_ENDING = 30


def layout(versions: Mapping[str, Version]) -> dict[str, Item]:
    """A folder keeps its path, else the latest file does. Other contents go beside it."""
    rivals: dict[str, dict[str | None, Item]] = {}
    for id, version in sorted(versions.items(), key=lambda x: (x[1].clock, x[0]), reverse=True):
        if _is_replicated(version):
            here = rivals.setdefault(version.path, {})
            same = here.get(version.content.blob, Item(version.content))
            here[version.content.blob] = Item(same.content, (*same.versions, id))
    shown = {parent: Item(FOLDER) for path in rivals for parent in parents(path)}
    for path, here in rivals.items():
        if None in here:
            shown[path] = here.pop(None)
        elif path not in shown:
            shown[path] = here.pop(next(iter(here)))
    for path in sorted(rivals):
        for blob, item in rivals[path].items():
            shown[_beside(path, blob or "", shown)] = item
    return shown


def _is_replicated(version: Version) -> bool:
    *folders, name = version.path.split("/")
    return not (
        is_excluded(name, version.content == FOLDER) or any(is_excluded(x, True) for x in folders)
    )


def _beside(path: str, blob: str, taken: Container[str]) -> str:
    folder, name = posixpath.split(path)
    stem, ending = posixpath.splitext(name)
    if len(ending) > _LONGEST_ENDING:
        stem, ending = name, ""

    def numbered(number: int) -> str:
        tail = f".conflict-{blob[:8]}{f'-{number}' if number > 1 else ''}{ending}"
        head = stem.encode()[: LONGEST_NAME - len(tail.encode())].decode(errors="ignore")
        return posixpath.join(folder, head + tail)

    return next(each for each in map(numbered, count(1)) if each not in taken)
