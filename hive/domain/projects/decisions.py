"""Rules for workspaces and projects. Paths arrive absolute, with links resolved."""

import re
from collections.abc import Iterable
from pathlib import PurePath

from hive.domain.projects.events import (
    ProjectActivitySet,
    ProjectAdded,
    ProjectRelocated,
    ProjectRemoved,
    WorkspaceCreated,
)
from hive.domain.projects.model import Project
from hive.domain.state import State
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace
from hive.errors import Conflict, Invalid

_BAD_NAME = re.compile(r'^\.|\.$|^$|[\x00-\x1f\x7f-\x9f\ud800-\udfff|<>:"/\\?*]')
_NOT_UTF8 = re.compile(r"[\ud800-\udfff]")


def create_workspace(tx: Transaction, path: str, *, is_repository: bool) -> str:
    """Gives the workspace's id. Doing it twice changes nothing."""
    folder = PurePath(path)
    if same := next((each for each in tx.state.hosted() if each.path == path), None):
        return same.id
    require_apart(tx.state, path)
    workspace = tx.new_id("w")
    tx.emit(workspace, WorkspaceCreated(folder.name, path, is_repository))
    if is_repository:
        name = _BAD_NAME.sub("_", folder.name)
        tx.emit(workspace, ProjectAdded(tx.new_id("p"), name, path))
    return workspace


def require_apart(state: State, path: str, besides: str | None = None) -> None:
    for other in state.hosted():
        nested = PurePath(path).is_relative_to(other.path) or PurePath(other.path).is_relative_to(
            path
        )
        if nested and other.id != besides:
            raise Conflict(f"Workspaces can't be nested, and {other.path} is one already.")


def unlisted(workspace: Workspace, subfolders: Iterable[str]) -> list[str]:
    """The subfolders that should become projects."""
    known = {project.path for project in workspace.projects.values()}
    names = {project.name.casefold() for project in workspace.listed_projects()}
    found = []
    for path in sorted(subfolders):
        name = PurePath(path).name
        usable = not (_BAD_NAME.search(name) or _NOT_UTF8.search(path))
        if usable and path not in known and name.casefold() not in names:
            names.add(name.casefold())
            found.append(path)
    return found


def add_project(tx: Transaction, workspace: Workspace, path: str, name: str | None = None) -> str:
    """Gives the project's id. A folder that was removed comes back with its cards."""
    known = next((each for each in workspace.projects.values() if each.path == path), None)
    if known is not None:
        if known.removed or (name and name != known.name):
            relocate_project(tx, workspace, known, path, name)
        return known.id
    added = ProjectAdded(tx.new_id("p"), _free_name(workspace, name or PurePath(path).name), path)
    tx.emit(workspace.id, added)
    return added.project


def new_project_folder(workspace: Workspace, name: str) -> str:
    if workspace.is_project:
        raise Conflict(f"{workspace.name} is one git repository, so it has no room for projects.")
    return str(PurePath(workspace.path, _free_name(workspace, name)))


def relocate_project(
    tx: Transaction, workspace: Workspace, project: Project, path: str, name: str | None
) -> None:
    """Follow a renamed folder, replacing the empty project that was found under its new name."""
    _require_stopped(workspace, project)
    found = [each for each in workspace.listed_projects() if each.path == path and each != project]
    for other in found:
        if workspace.agents_of(other.id) or workspace.board.has_cards(other.id):
            raise Conflict(f"{path} is the project {other.name}, which has cards or agents.")
    name = _free_name(workspace, name or PurePath(path).name, [project, *found])
    removals = (ProjectRemoved(other.id) for other in found)
    tx.emit(workspace.id, *removals, ProjectRelocated(project.id, name, path))


def remove_project(tx: Transaction, workspace: Workspace, project: Project) -> None:
    _require_stopped(workspace, project)
    tx.emit(workspace.id, ProjectRemoved(project.id))


def set_active(tx: Transaction, workspace: Workspace, project: Project, active: bool) -> None:
    if not active:
        _require_stopped(workspace, project)
    if project.active != active:
        tx.emit(workspace.id, ProjectActivitySet(project.id, active))


def _free_name(workspace: Workspace, name: str, besides: Iterable[Project] = ()) -> str:
    if _BAD_NAME.search(name) or len(name) > 255:
        raise Invalid(
            f'"{name}" can\'t name a project: no leading or trailing dot, control characters '
            'or any of |<>:"/\\?*. Choose another with --name.'
        )
    if (other := workspace.find_project(name)) and other not in besides:
        raise Conflict(f"{other.path} is the project {other.name}. Choose another --name.")
    return name


def _require_stopped(workspace: Workspace, project: Project) -> None:
    for agent in workspace.agents_of(project.id):
        if agent.session:
            raise Conflict(f"{agent.name} is running in {project.name}. Stop it first.")
