"""Making deliveries."""

from hive.domain.agents.model import Agent
from hive.domain.deliveries.events import DeliveryEnded, DeliveryMade
from hive.domain.deliveries.model import Delivery, DeliveryKind, LoopWake
from hive.domain.settings.values import Settings
from hive.domain.state import State
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace
from hive.errors import Conflict


def deliver(
    tx: Transaction,
    workspace: Workspace,
    agent: Agent,
    kind: DeliveryKind,
    text: str,
    *,
    card: int | None = None,
    round: int | None = None,
    loop: LoopWake | None = None,
    sender: str | None = None,
) -> Delivery:
    """To an agent with no inbox it is recorded as refused, and never sent another way."""
    made = f"m{workspace.mail.last_number + 1}"
    sender = sender or ("the user" if tx.caller.role == "user" else tx.caller.name)
    tx.emit(workspace.id, DeliveryMade(agent.id, made, kind, sender, text, card, round, loop))
    if problem := _no_inbox(tx.state, agent):
        tx.emit(workspace.id, DeliveryEnded(agent.id, made, "refused", problem))
    return workspace.mail.by_agent[agent.id][made]


def require_inbox(state: State, agent: Agent) -> None:
    if problem := _no_inbox(state, agent):
        raise Conflict(f"{problem}.")


def _no_inbox(state: State, agent: Agent) -> str | None:
    if agent.is_assistant:
        return None
    if not Settings(state).on("agentApi.enabled"):
        return f"{agent.name} has no inbox: turn on the setting agentApi.enabled"
    if agent.external or Settings(state).on("agentApi.provideHiveMcp"):
        return None
    return f"{agent.name} has no inbox: turn on the setting agentApi.provideHiveMcp"
