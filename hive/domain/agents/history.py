"""A project's sessions, past and present, and starting or typing into one from a script."""

from typing import Annotated, Any

from pydantic import Field, StringConstraints

from hive.domain.agents.model import Agent
from hive.domain.agents.records import SessionRecord
from hive.domain.agents.sessions import speaker, start_session
from hive.domain.agents.status import status_message
from hive.domain.conversations.model import Conversation
from hive.domain.conversations.requests import PromptText
from hive.domain.conversations.turns import request_turn
from hive.domain.requests import Request
from hive.domain.settings.values import Settings
from hive.domain.state import State
from hive.domain.subjects import WorkspaceEvent
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace
from hive.errors import Conflict, Forbidden, Invalid, NotFound
from hive.log.events import Record, event


class NewSession(Request):
    resume_id: Annotated[str, Field(pattern=r"^c-[0-9a-f]{12}$")] | None = None
    name: Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)] | None = None
    agent: str | None = None


class Typed(Request):
    text: PromptText
    submit: bool = True
    agent: str | None = None


@event("session.named", text=("name",))
class SessionNamed(WorkspaceEvent):
    agent: str
    conversation: str
    name: str

    def apply(self, workspace: Workspace, record: Record) -> None:
        workspace.sessions.setdefault(self.conversation, SessionRecord()).name = self.name


def sessions_of(state: State, project: str) -> list[Conversation]:
    """Newest first."""
    own = [each for each in state.conversations.values() if each.agent and each.project == project]
    return sorted(own, key=lambda each: each.updated_at)[::-1]


def record_of(workspace: Workspace, conversation: str | None) -> SessionRecord:
    return workspace.sessions.get(conversation or "") or SessionRecord()


def session_for(
    state: State, workspace: Workspace, project: str, session: str | None, agent: str | None
) -> Conversation:
    """The one named, else the agent's live one, else the most recent."""
    found = sessions_of(state, project)
    if session:
        found = [each for each in found if each.id == session]
    elif agent or workspace.agents_of(project):
        owner = workspace.agent(project, agent)
        found = [each for each in found if each.agent == owner.id or not agent]
        found.sort(key=lambda each: not (owner.session and each.id == owner.session.conversation))
    if not found:
        raise NotFound(f"{workspace.project_name(project)} has no such session.")
    return found[0]


def session_row(state: State, workspace: Workspace, session: Conversation) -> dict[str, Any]:
    agent, kept = workspace.agents.get(session.agent or ""), record_of(workspace, session.id)
    return {
        "id": session.id,
        "sessionId": session.id,
        "name": kept.name,
        "provider": session.provider,
        "agent": agent and agent.name,
        "agentId": session.agent,
        "running": bool(agent and agent.session and agent.session.conversation == session.id),
        "createdAt": session.created_at,
        "lastActivity": session.updated_at,
        "handedOverFrom": kept.handed_over_from,
    }


def open_session(tx: Transaction, workspace: Workspace, agent: Agent, new: NewSession) -> None:
    earlier = tx.state.conversations.get(new.resume_id or "")
    if earlier and earlier.project == agent.project and (found := speaker(tx.state, earlier)):
        raise Conflict(f"That conversation is already open in {found[1].name}.")
    conversation = start_session(tx, workspace, agent, new.resume_id or False)
    if new.name:
        tx.emit(workspace.id, SessionNamed(agent.id, conversation.id, new.name))


def require_input_allowed(state: State) -> None:
    if not Settings(state).on("agentApi.allowSessionInput"):
        raise Forbidden(
            "Sending input to sessions is off. The user can turn it on with "
            "`hive settings set agentApi.allowSessionInput on`."
        )


def type_into(tx: Transaction, workspace: Workspace, agent: Agent, typed: Typed) -> None:
    if not typed.submit:
        raise Invalid("A session has no terminal to hold unsent text, so submit must be true.")
    if agent.session is None:
        raise Conflict(f"{agent.name} isn't running.")
    if agent.session.conversation is None:
        raise Conflict(f"{agent.name} runs under `hive agents exec`, in its own terminal.")
    if agent.session.status == "signin":
        raise Conflict(f"{agent.name} waits for a sign-in: {status_message(workspace, agent)}")
    request_turn(tx, tx.state.conversations[agent.session.conversation], typed.text)
