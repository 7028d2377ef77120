"""Why nobody is getting on with a card."""

from hive.domain.board.model import Card
from hive.domain.workspace import Workspace


def stalled(workspace: Workspace, card: Card, now: int) -> str | None:
    if card.shelf != "doing":
        return None
    if card.agent is None:
        return "No agent has it."
    return _absent(workspace, card.agent, card.agent_name)


def review_stalled(workspace: Workspace, card: Card) -> str | None:
    return _absent(workspace, card.review.agent, card.review.name) if card.review else None


def _absent(workspace: Workspace, agent_id: str, name: str | None) -> str | None:
    agent = workspace.agents.get(agent_id)
    if agent is None:
        return f"{name} was removed."
    return None if agent.session else f"{agent.name} isn't running."
