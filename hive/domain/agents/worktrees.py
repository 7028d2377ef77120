"""Giving an agent a git worktree, so that agents never edit each other's files or the user's."""

import re

from hive.domain.agents.events import WorktreeAssigned, WorktreeDropped
from hive.domain.agents.model import Agent
from hive.domain.merge_slots.decisions import Branch
from hive.domain.requests import Request
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace
from hive.errors import Conflict, Invalid


class WorktreeChoice(Request):
    worktree: bool | None = None
    branch: Branch | None = None
    base: Branch | None = None
    existing_worktree: str | None = None
    """The folder or branch of one that no agent works in. It is taken as it is."""

    @property
    def wanted(self) -> bool:
        return bool(self.worktree or self.branch or self.base or self.existing_worktree)


def planned_place(
    workspace: Workspace, project: str, name: str, choice: WorktreeChoice
) -> tuple[str, str]:
    """The folder and branch for an agent of that name."""
    space, own, agent = map(_slug, (workspace.name, workspace.project_name(project), name))
    return (
        f"{workspace.path}.worktrees/{own}/{agent}",
        choice.branch or f"hive/{space}/{own}/{agent}",
    )


def require_unused(workspace: Workspace, path: str, branch: str, project: str) -> None:
    for other in workspace.agents.values():
        taken = other.worktree
        if taken and (taken.path == path or (taken.branch == branch and other.project == project)):
            raise Conflict(f"{other.name} works in {taken.path}, on {taken.branch}.")


def assign_worktree(tx: Transaction, workspace: Workspace, assigned: WorktreeAssigned) -> None:
    agent = workspace.agents[assigned.agent]
    _require_stopped(workspace, agent)
    if agent.worktree:
        raise Conflict(f"{agent.name} already works in {agent.worktree.path}.")
    tx.emit(workspace.id, assigned)


def drop_worktree(tx: Transaction, workspace: Workspace, agent: Agent) -> None:
    """The agent goes back to the project's folder. The worktree stays on disk."""
    if agent.worktree:
        _require_stopped(workspace, agent)
        tx.emit(workspace.id, WorktreeDropped(agent.id))


def _require_stopped(workspace: Workspace, agent: Agent) -> None:
    lane = workspace.lanes.of_builder(agent.id)
    if agent.session or (lane and lane.driven):
        raise Conflict(
            f"Stop {agent.name}, and end any lane it runs in, before changing its folder."
        )


def _slug(name: str) -> str:
    if slug := re.sub(r"\W+", "-", name.lower()).strip("-"):
        return slug
    raise Invalid(f'"{name}" has no letters or digits to name a branch with.')
