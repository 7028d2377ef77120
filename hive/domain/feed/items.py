"""What the stream says about a commit, and who may hear it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from hive.domain.agents.events import AgentAdded, SessionEnded
from hive.domain.assistant.activity import public_view
from hive.domain.assistant.events import AssistantActed
from hive.domain.board.events import CardEvent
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


def subjects_of(records: list[Record]) -> set[str]:
    """The first words of their events' names."""
    return {record.event.kind.partition(".")[0] for record in records}


def changes(workspace: Workspace, records: list[Record]) -> Iterator[Item]:
    """What to read again."""
    subjects = subjects_of(records)
    cards = {each.event.card for each in records if isinstance(each.event, CardEvent)}
    path: Json = {"workspacePath": workspace.path}
    if subjects & {"workspace", "project", "agent"}:
        yield Item("workspace-changed", {"workspace": workspace.path}, to_all=True)
    if subjects & {"card", "review", "decision"}:
        yield Item("tasks-changed", path, to_all=True)
    lanes = workspace.lanes.running.values()
    if "lane" in subjects or any(cards.intersection(lane.cards) for lane in lanes):
        yield Item("lanes-changed", path, to_all=True)
    for record in records:
        if isinstance(acted := record.event, AssistantActed):
            yield Item(
                "assistant-activity", path | {"action": public_view(acted.listed(record.at))}
            )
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
    path = workspace.folder_of(project)
    return Item(kind, {"projectPath": path, "agentId": agent, **more}, project)


def session_exit(workspace: Workspace, project: str, ended: SessionEnded, began: bool) -> Item:
    facts: Json = {"sessionId": ended.conversation, "exitCode": ended.exit_code}
    if ended.problem and not began:
        facts["failedToStart"] = True
    return about_agent("session-exit", workspace, project, ended.agent, **facts)


def addition(workspace: Workspace, record: Record) -> Iterator[Item]:
    if isinstance(added := record.event, AgentAdded) and record.actor["role"] == "assistant":
        yield about_agent("agent-added", workspace, added.project, added.agent)
