"""`session-status` and its kin, found by comparing each agent with what was last said of it."""

from collections.abc import Iterator
from dataclasses import dataclass

from hive.domain.agents.events import SessionEnded
from hive.domain.agents.history import record_of
from hive.domain.agents.locks import locked_files
from hive.domain.agents.model import Agent
from hive.domain.agents.status import live_watch, status_of, watch_view
from hive.domain.agents.views import agent_folder
from hive.domain.deliveries.inbox import is_overdue
from hive.domain.feed.items import Item, Json, about_agent, session_exit
from hive.domain.merge_slots.views import slot_status
from hive.domain.state import State
from hive.domain.workspace import Workspace
from hive.log.events import Record

SUBJECTS = {"session", "agent", "watch", "delivery", "slot"}
"""The first words of the events that can change a session's state."""

_WATCH_FIELDS = ("cards", "agents", "lanes", "column", "changes", "label", "since", "limitAt")
_NEEDS_USER = ("waiting", "signin")


def session_state(workspace: Workspace, agent: Agent, now: int) -> Json:
    """The allow-list. A status message is a CLI's own words, so it is not on it."""
    session = agent.session
    kept = record_of(workspace, session.conversation if session else None)
    state: Json = {
        "provider": agent.provider,
        "projectPath": workspace.folder_of(agent.project),
        "agentId": agent.id,
        "agentName": agent.name,
        "cwd": agent_folder(workspace, agent),
        "sessionId": session and session.conversation,
        "runId": session and session.run,
        "status": status_of(workspace, agent),
        "statusSince": session and session.status_since,
        "startedAt": session and session.started_at,
        "permissionMode": agent.mode,
        "planMode": agent.mode == "plan",
        "modelId": kept.model or agent.model,
        "sessionName": kept.name,
        "costUsd": kept.cost,
        "costEstimated": kept.estimated,
        "contextWindow": kept.context_window,
        "lockedFiles": locked_files(workspace, agent),
        "backgroundTasks": agent.background_tasks,
    }
    if session and session.status == "signin":
        state["signIn"] = {"since": session.status_since}
    if watch := live_watch(workspace, agent):
        view = watch_view(watch)
        state["watch"] = {name: view[name] for name in _WATCH_FIELDS if name in view}
    if words := slot_status(workspace, agent.id):
        state["mergeSlot"] = words
    unread = [
        {"id": each.id, "from": each.sender, "at": each.created, "state": each.state}
        for each in workspace.mail.unread_by(agent.id)
    ]
    overdue = sum(is_overdue(each, now) for each in workspace.mail.of(agent.id))
    if unread or overdue:
        state["inbox"] = {"unread": unread, "overdue": overdue}
    return state


@dataclass(frozen=True, slots=True)
class _Said:
    project: str
    state: Json


class SessionNews:
    def __init__(self, state: State, now: int) -> None:
        self._said = {
            agent.id: _Said(agent.project, session_state(workspace, agent, now))
            for workspace in state.workspaces.values()
            for agent in workspace.agents.values()
            if agent.session
        }

    def after(self, workspace: Workspace, records: list[Record], now: int) -> Iterator[Item]:
        ended = [each.event for each in records if isinstance(each.event, SessionEnded)]
        before = dict(self._said)
        for agent in _concerned(workspace, records):
            said = before.get(agent.id)
            if (said or agent.session) is None:
                continue
            state = session_state(workspace, agent, now)
            if said is None or state != said.state:
                self._said[agent.id] = _Said(agent.project, state)
                yield Item("session-status", {"state": state}, agent.project)
                if (
                    said
                    and said.state["status"] in _NEEDS_USER
                    and state["status"] not in _NEEDS_USER
                ):
                    yield about_agent("notice-resolved", workspace, agent.project, agent.id)
        for end in ended:
            said, kept = before.get(end.agent), workspace.agents.get(end.agent)
            if (known := said or kept) is not None:
                began = said is not None and said.state["status"] != "starting"
                yield session_exit(workspace, known.project, end, began)
            if not (kept and kept.session):
                self._said.pop(end.agent, None)


def _concerned(workspace: Workspace, records: list[Record]) -> list[Agent]:
    """An event that names no agent, such as a merge slot's, can concern any."""
    named = {
        getattr(each.event, "agent", None)
        for each in records
        if each.event.kind.partition(".")[0] in SUBJECTS
    }
    return [agent for agent in workspace.agents.values() if None in named or agent.id in named]
