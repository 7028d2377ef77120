"""What the stream says about a commit, and who may hear it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from hive.domain.agents.events import AgentAdded, SessionEnded
from hive.domain.callers import Caller
from hive.domain.notifications.notices import NoticePosted
from hive.domain.state import State
from hive.domain.workspace import Workspace
from hive.log.events import Record

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Item:
    type: str
    fields: Json
    project: str | None = None
    """The one project whose agents hear it."""
    to_all: bool = False

    def reaches(self, caller: Caller) -> bool:
        return self.to_all or caller.sees(self.project)


def changes(workspace: Workspace, subjects: set[str]) -> Iterator[Item]:
    """What to read again, given the first words of the names of a workspace's new events."""
    path = {"workspacePath": workspace.path}
    if subjects & {"workspace", "project", "agent"}:
        yield Item("workspace-changed", {"workspace": workspace.path}, to_all=True)
    if subjects & {"card", "review", "decision"}:
        yield Item("tasks-changed", path, to_all=True)
    if "note" in subjects:
        yield Item("notes-changed", {}, to_all=True)


def notice(state: State, posted: NoticePosted) -> Item:
    workspace = state.workspaces.get(posted.workspace or "")
    project = workspace.projects.get(posted.project or "") if workspace else None
    shown = {
        "id": posted.notice,
        "kind": posted.occasion,
        "title": posted.title,
        "projectPath": project and project.path,
    }
    if posted.agent:
        shown["agentId"] = posted.agent
    return Item("notice", {"notice": shown}, posted.project)


def about_agent(kind: str, workspace: Workspace, project: str, agent: str, **more: Any) -> Item:
    path = workspace.projects[project].path
    return Item(kind, {"projectPath": path, "agentId": agent, **more}, project)


def session_exit(workspace: Workspace, project: str, ended: SessionEnded, began: bool) -> Item:
    facts: Json = {"sessionId": ended.conversation, "exitCode": ended.exit_code}
    if ended.problem and not began:
        facts["failedToStart"] = True
    return about_agent("session-exit", workspace, project, ended.agent, **facts)


def addition(workspace: Workspace, record: Record) -> Iterator[Item]:
    if isinstance(added := record.event, AgentAdded) and record.actor["role"] == "assistant":
        yield about_agent("agent-added", workspace, added.project, added.agent)
