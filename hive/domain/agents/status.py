"""An agent's status as the API gives it."""

from typing import Any

from hive.domain.agents.model import Agent
from hive.domain.deliveries.model import MOST_RINGS
from hive.domain.watches.model import Watch
from hive.domain.workspace import Workspace
from hive.times import iso

TURN_OVER = ("ready", "finished", "error")


def status_of(workspace: Workspace, agent: Agent) -> str:
    session = agent.session
    if session is None:
        return "stopped"
    if session.status not in TURN_OVER:
        return session.status
    if session.background_tasks:
        return "background"
    return "watching" if live_watch(workspace, agent) else session.status


def status_message(workspace: Workspace, agent: Agent) -> str | None:
    if status_of(workspace, agent) == "watching":
        return workspace.watches.by_agent[agent.id].label
    return agent.session.message if agent.session else agent.problem


def is_idle(agent: Agent) -> bool:
    return bool(agent.session and agent.session.status in TURN_OVER and not agent.background_tasks)


def is_working(workspace: Workspace, agent: Agent, ignore_background: bool) -> bool:
    """A task counts as work from when it is given, not from when it is read."""
    status = status_of(workspace, agent)
    if status in ("starting", "working") or (status == "background" and not ignore_background):
        return True
    unread = workspace.mail.unread_by(agent.id) if agent.session else []
    return status != "waiting" and any(each.kind == "task" and not each.rings for each in unread)


def live_watch(workspace: Workspace, agent: Agent) -> Watch | None:
    """Its watch, unless that has rung for the last time and will wake nobody."""
    watch = workspace.watches.by_agent.get(agent.id)
    wake = workspace.mail.unread.get(watch.delivery or "") if watch else None
    return None if wake and wake.rings >= MOST_RINGS else watch


def watch_view(watch: Watch) -> dict[str, Any]:
    optional = {"column": watch.column, "lanes": watch.lanes, "agents": watch.agents}
    return {
        "cards": watch.cards,
        **{name: value for name, value in optional.items() if value},
        "changes": watch.changes,
        "label": watch.label,
        "since": watch.began_at,
        "limitAt": iso(watch.limit_at),
    }
