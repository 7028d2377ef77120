"""Moving a workspace's home."""

from pathlib import PurePath

from hive.domain.agents.events import WorktreeDropped
from hive.domain.agents.sessions import end_session
from hive.domain.conversations.turns import abandon_turns
from hive.domain.lanes.run_control import pause
from hive.domain.progress.runs import stop_run
from hive.domain.subjects import WorkspaceEvent
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace
from hive.errors import Conflict
from hive.log.events import Record, event


@event("workspace.moved")
class WorkspaceMoved(WorkspaceEvent):
    """The old home's last event or, when it was `forced`, written by the new one."""

    home: str
    path: str
    forced: bool

    def apply(self, workspace: Workspace, record: Record) -> None:
        for project in workspace.projects.values():
            if (folder := PurePath(project.path)).is_relative_to(workspace.path):
                project.path = str(self.path / folder.relative_to(workspace.path))
        workspace.home, workspace.path = self.home, self.path


def move_home(tx: Transaction, workspace: Workspace, home: str, path: str) -> None:
    """On the present home, hand the workspace over. On any other node, take it by force."""
    if (workspace.home, workspace.path) == (home, path):
        return
    if forced := not tx.state.hosts(workspace):
        if newer := tx.state.unreadable.get(workspace.home):
            raise Conflict(
                f"Its home wrote events of a newer Hive ({newer}). Upgrade this one first."
            )
        tx.open_term(workspace.id)
    end_work(tx, workspace, "The workspace moved.")
    with_worktrees = (each for each in workspace.agents.values() if each.worktree)
    tx.emit(workspace.id, *[WorktreeDropped(each.id) for each in with_worktrees])
    tx.emit(workspace.id, WorkspaceMoved(home, path, forced))


def end_work(tx: Transaction, workspace: Workspace, why: str) -> None:
    """End what this node runs for a workspace and, if it is the home, what the log says runs."""
    for conversation in tx.state.conversations.values():
        if conversation.agent and conversation.workspace == workspace.id:
            abandon_turns(tx, conversation, "interrupted", why)
    if not tx.state.hosts(workspace):
        return
    for agent in workspace.agents.values():
        end_session(tx, workspace, agent)
    for lane in list(workspace.lanes.running.values()):
        if lane.run and lane.driven and not lane.run.paused:
            pause(tx, workspace, lane, why)
    for run in workspace.progress.open_runs():
        stop_run(tx, workspace, run, None, "hive-stopped")
