"""A note's path: relative to the shared folder, with `/` between its parts."""

import posixpath
import re

from hive.domain.wording import cut
from hive.domain.workspace import Workspace
from hive.errors import Invalid

FOLDER = ".hive/shared"
DEEPEST = 12
_LONGEST_NAME, _LONGEST_PATH = 255, 700
_BAD_NAME = re.compile(r"^\.|~$|[\\\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def is_note_path(path: str) -> bool:
    names = path.split("/")
    return (
        len(names) <= DEEPEST
        and all(name and not _BAD_NAME.search(name) for name in names)
        and all(len(name.encode()) <= _LONGEST_NAME for name in names)
        and len(path.encode()) <= _LONGEST_PATH
    )


def note_path(workspace: Workspace, given: str) -> str:
    """The checked path, spelt as the existing note's is if only letter case differs."""
    path = posixpath.normpath(given.strip().replace("\\", "/"))
    if re.match(r"/|[A-Za-z]:/|\.\.(/|$)", path):
        raise Invalid(f'"{cut(given, 200)}" is outside {FOLDER}. Give a path relative to it.')
    if not is_note_path(path) or given.endswith("/"):
        raise Invalid(
            f'"{cut(given, 200)}" can\'t name a note. No name in it may start with a dot, end with '
            f"~, hold control characters or pass {_LONGEST_NAME} bytes, and the path takes "
            f"{DEEPEST} names and {_LONGEST_PATH} bytes at most."
        )
    if path in workspace.notes:
        return path
    wanted = path.casefold()
    return next((each for each in workspace.notes if each.casefold() == wanted), path)
