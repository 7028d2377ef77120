"""Adding, changing and removing agents."""

from itertools import count
from typing import Annotated

from pydantic import Field, StringConstraints

from hive.domain.agents.events import AgentAdded, AgentConfigured, AgentRemoved, ServersChosen
from hive.domain.agents.model import Agent
from hive.domain.agents.sessions import end_session, stop_reviews
from hive.domain.agents.worktrees import WorktreeChoice
from hive.domain.board.editing import taken
from hive.domain.board.moves import CardMoved
from hive.domain.conversations.requests import ProviderChoice
from hive.domain.deliveries.events import DeliveryEnded
from hive.domain.settings.values import Settings
from hive.domain.state import State
from hive.domain.transaction import Transaction
from hive.domain.watches.wakes import drop_watch
from hive.domain.workspace import Workspace
from hive.errors import Conflict

AgentName = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=60, pattern=r"^\P{Cc}*$"),
]


class AgentSettings(ProviderChoice, WorktreeChoice):
    """An empty model or mode goes back to the provider's own."""

    name: AgentName | None = None
    mcp_servers: Annotated[list[AgentName], Field(max_length=100)] | None = None


def new_agent_name(
    state: State, workspace: Workspace, project: str, settings: AgentSettings
) -> str:
    """The name that an added agent would have, if one may be added."""
    most = Settings(state).number("agents.perProject")
    if len(workspace.agents_of(project)) >= most:
        raise Conflict(
            f"{workspace.project_name(project)} already has {most} agents, "
            "the most that the setting agents.perProject allows."
        )
    defaults = (f"Agent {number}" for number in count(1))
    name = settings.name or next(n for n in defaults if not workspace.find_agent(project, n))
    _require_free(workspace, project, name)
    return name


def add_agent(
    tx: Transaction, workspace: Workspace, project: str, settings: AgentSettings, provider: str
) -> str:
    name, agent = new_agent_name(tx.state, workspace, project, settings), tx.new_id("a", 8)
    model, mode = settings.model or None, settings.mode or None
    tx.emit(workspace.id, AgentAdded(agent, name, project, provider, model, mode))
    _choose_servers(tx, workspace, workspace.agents[agent], settings)
    return agent


def configure_agent(
    tx: Transaction, workspace: Workspace, agent: Agent, settings: AgentSettings, provider: str
) -> None:
    name = settings.name or agent.name
    if name.casefold() != agent.name.casefold():
        _require_free(workspace, agent.project, name)
    same_provider = provider == agent.provider
    if agent.session and not same_provider:
        raise Conflict(f"Stop {agent.name} before changing its provider.")
    # One provider's models and modes mean nothing to another.
    model = agent.model if settings.model is None and same_provider else settings.model or None
    mode = agent.mode if settings.mode is None and same_provider else settings.mode or None
    if (name, provider, model, mode) != (agent.name, agent.provider, agent.model, agent.mode):
        tx.emit(workspace.id, AgentConfigured(agent.id, name, provider, model, mode))
    _choose_servers(tx, workspace, agent, settings)


def _choose_servers(
    tx: Transaction, workspace: Workspace, agent: Agent, settings: AgentSettings
) -> None:
    if (given := settings.mcp_servers) is not None:
        servers = None if "*" in given else sorted(set(given))
        if servers != agent.mcp_servers:
            tx.emit(workspace.id, ServersChosen(agent.id, servers))


def remove_agent(tx: Transaction, workspace: Workspace, agent: Agent, *, release: bool) -> None:
    """With `release`, its unfinished cards lose their agent, and those in Doing go to Todo."""
    stop_reviews(tx, workspace, agent, "the agent was removed")
    end_session(tx, workspace, agent)
    for column in ("hold", "todo", "doing", "review") if release else ():
        for card in list(workspace.board.on(column, agent.project)):
            if card.agent == agent.id:
                tx.emit(workspace.id, *taken(card))
                if column == "doing":
                    tx.emit(workspace.id, CardMoved(card.number, "doing", "todo"))
    drop_watch(tx, workspace, agent.id, "its agent was removed")
    for each in workspace.mail.unread_by(agent.id):
        tx.emit(
            workspace.id, DeliveryEnded(agent.id, each.id, "cancelled", "its agent was removed")
        )
    tx.emit(workspace.id, AgentRemoved(agent.id, agent.name, agent.project))


def _require_free(workspace: Workspace, project: str, name: str) -> None:
    if workspace.find_agent(project, name):
        raise Conflict(f'{workspace.project_name(project)} already has an agent named "{name}".')
