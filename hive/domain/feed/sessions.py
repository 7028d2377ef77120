"""`session-status` and its kin, found by comparing each agent with what was last said of it."""

from collections.abc import Iterator
from dataclasses import dataclass

from hive.domain.agents.events import SessionEnded
from hive.domain.agents.model import Agent
from hive.domain.agents.status import status_of
from hive.domain.agents.views import agent_folder
from hive.domain.feed.items import Item, Json, about_agent, session_exit
from hive.domain.state import State
from hive.domain.workspace import Workspace
from hive.log.events import Record

_NEEDS_USER = ("waiting", "signin")


def session_state(workspace: Workspace, agent: Agent) -> Json:
    """The allow-list. A status message is a CLI's own words, so it is not on it."""
    session = agent.session
    state: Json = {
        "provider": agent.provider,
        "projectPath": workspace.projects[agent.project].path,
        "agentId": agent.id,
        "agentName": agent.name,
        "cwd": agent_folder(workspace, agent),
        "sessionId": session and session.conversation,
        "runId": session and session.run,
        "status": status_of(workspace, agent),
        "statusSince": session and session.status_since,
        "startedAt": session and session.started_at,
        "permissionMode": agent.mode,
        "modelId": agent.model,
        "backgroundTasks": agent.background_tasks,
    }
    if session and session.status == "signin":
        state["signIn"] = {"since": session.status_since}
    return state


@dataclass(frozen=True, slots=True)
class _Said:
    project: str
    state: Json


class SessionNews:
    def __init__(self, state: State) -> None:
        self._said = {
            agent.id: _Said(agent.project, session_state(workspace, agent))
            for workspace in state.workspaces.values()
            for agent in workspace.agents.values()
            if agent.session
        }

    def after(self, workspace: Workspace, records: list[Record]) -> Iterator[Item]:
        ended = [each.event for each in records if isinstance(each.event, SessionEnded)]
        before = dict(self._said)
        for agent in workspace.agents.values():
            said = before.get(agent.id)
            if (said or agent.session) is None:
                continue
            state = session_state(workspace, agent)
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
