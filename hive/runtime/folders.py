"""What the file system says about workspaces and projects."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from hive.domain.callers import HIVE
from hive.domain.projects.decisions import add_project, unlisted
from hive.domain.projects.model import Project
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace
from hive.engine.engine import Engine
from hive.errors import Conflict, Elsewhere, Invalid, NotSaved


def real_path(given: str) -> str:
    if not os.path.isabs(given) or "\0" in given:
        raise Invalid(f'"{given}" is not an absolute path.')
    return os.path.realpath(given)


def create_folder(path: str) -> None:
    try:
        os.mkdir(path)
    except OSError as error:
        raise Conflict(f"Can't create {path}: {error.strerror}.") from error


def existing_folder(given: str) -> str:
    if not os.path.isdir(path := real_path(given)):
        raise Invalid(f"{given} is not a folder.")
    return path


def is_repository(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, ".git"))


def git_directory(folder: str) -> Path | None:
    """A checkout's git directory, from its files: starting git takes longer than a reply."""
    marker = Path(folder, ".git")
    try:
        return marker if marker.is_dir() else marker.parent / marker.read_text()[8:].strip()
    except (OSError, ValueError):
        return None


def current_branch(folder: str) -> str | None:
    try:
        head = (Path(git_directory(folder) or os.devnull) / "HEAD").read_text().strip()
    except (OSError, ValueError):
        return None
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: refs/heads/") else None


def locate(workspaces: Iterable[Workspace], folder: str) -> tuple[Workspace, Project | None] | None:
    """The workspace and project around a folder, also from inside a git worktree."""
    places: dict[str, tuple[Workspace, Project | None]] = {}
    for workspace in workspaces:
        places.setdefault(workspace.path, (workspace, None))
        for project in workspace.projects.values():
            if not project.removed:
                places[project.path] = (workspace, project)
    for each in _upwards(folder):
        if each in places:
            return places[each]
        if (main := _main_checkout(each)) and (known := places.get(main)):
            return known
    return None


def _upwards(folder: str) -> Iterator[str]:
    yield folder
    while folder != (folder := os.path.dirname(folder)):
        yield folder


def _main_checkout(folder: str) -> str | None:
    if not os.path.isfile(os.path.join(folder, ".git")):
        return None
    own = git_directory(folder)
    return str(own.resolve().parents[2]) if own and own.parent.name == "worktrees" else None


class ProjectFinder:
    """Makes each new subfolder of a workspace a project, when a request comes."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._seen: dict[str, tuple[int, int]] = {}

    async def refresh(self) -> None:
        for workspace in self._engine.state.hosted():
            if not workspace.is_project:
                await self._refresh(workspace)

    async def _refresh(self, workspace: Workspace) -> None:
        try:
            status = os.stat(workspace.path)
            # Two changes can share a timestamp; a folder's link count counts its subfolders.
            stamp = (status.st_mtime_ns, status.st_nlink)
            if self._seen.get(workspace.id) == stamp:
                return
            folders = [entry.path for entry in os.scandir(workspace.path) if entry.is_dir()]

            def add(tx: Transaction) -> None:
                present = tx.state.workspaces[workspace.id]
                for path in unlisted(present, map(os.path.realpath, _visible(folders))):
                    add_project(tx, present, path)

            await self._engine.submit(HIVE, add)
            self._seen[workspace.id] = stamp
        except (OSError, NotSaved, Elsewhere):
            return  # The board stays readable when its folder is gone or the disk is full.


def _visible(folders: list[str]) -> list[str]:
    return [each for each in folders if not os.path.basename(each).startswith(".")]
