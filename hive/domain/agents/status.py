"""An agent's status as the API gives it."""

from hive.domain.agents.model import Agent
from hive.domain.workspace import Workspace

TURN_OVER = ("ready", "finished", "error")


def status_of(workspace: Workspace, agent: Agent) -> str:
    session = agent.session
    if session is None:
        return "stopped"
    if session.status in TURN_OVER and session.background_tasks:
        return "background"
    return session.status


def status_message(workspace: Workspace, agent: Agent) -> str | None:
    return agent.session.message if agent.session else agent.problem
