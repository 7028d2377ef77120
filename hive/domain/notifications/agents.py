"""Telling the user that an agent has finished, failed or needs them."""

from hive.domain.agents.events import SessionEnded, StatusChanged
from hive.domain.agents.status import status_of
from hive.domain.notifications.notices import Kind, Level, notify
from hive.domain.settings.values import Settings
from hive.domain.transaction import Transaction
from hive.log.events import Record

# An agent that is `watching` or `background` carries on by itself, so it is not here.
_NEWS: dict[str, tuple[Kind, Level, str]] = {
    "finished": ("finished", "success", "finished"),
    "error": ("finished", "error", "failed"),
    "waiting": ("waiting", "warning", "is waiting for you"),
    "signin": ("waiting", "warning", "needs you to sign in"),
    "stopped": ("finished", "error", "stopped unexpectedly"),
}


def announce(tx: Transaction, record: Record) -> None:
    event, workspace = record.event, tx.state.workspaces[record.subject]
    assert isinstance(event, StatusChanged | SessionEnded)
    agent = workspace.agents.get(event.agent)
    if agent is None or not Settings(tx.state).on("notifications.agents"):
        return
    if isinstance(event, StatusChanged):
        status, message = str(event.status), event.message
    elif event.problem:
        status, message = "stopped", event.problem
    else:
        return
    lanes = workspace.lanes.running.values()
    if status == "finished" and any(lane.driven and agent.id in lane.members for lane in lanes):
        return  # Hive gives it its next step.
    if status in _NEWS and status == status_of(workspace, agent):
        kind, level, words = _NEWS[status]
        places = {"workspace": workspace.id, "project": agent.project, "agent": agent.id}
        notify(tx, f"{workspace.signature(agent)} {words}", message, level, kind=kind, **places)
