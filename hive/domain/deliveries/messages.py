"""Prompts and messages for a running agent."""

from typing import Annotated, Any

from pydantic import Field

from hive.domain.agents.model import Agent
from hive.domain.agents.sessions import end_session, start_session
from hive.domain.agents.status import TURN_OVER, status_message, status_of
from hive.domain.board.access import visible_card
from hive.domain.board.model import TITLES
from hive.domain.conversations.requests import PromptText
from hive.domain.deliveries.events import DeliveryEnded
from hive.domain.deliveries.sending import deliver, require_inbox
from hive.domain.requests import CardNumber, NotBlank, Request
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace
from hive.errors import Conflict, Invalid

MOST_WAITING = 5


class NewPrompt(Request):
    text: PromptText
    new_conversation: bool = False


class NewMessage(Request):
    text: Annotated[str, Field(max_length=4000), NotBlank] | None = None
    card: CardNumber | None = None
    cancel: bool = False


def prompt_agent(
    tx: Transaction, workspace: Workspace, agent: Agent, prompt: NewPrompt
) -> dict[str, Any]:
    """A prompt is never queued: the agent must be free to take it."""
    _require_running(agent)
    require_inbox(tx.state, agent)
    if (status := status_of(workspace, agent)) not in TURN_OVER:
        why = status_message(workspace, agent) or status
        raise Conflict(f"{agent.name} is busy ({why}). A message would wait for it.")
    if prompt.new_conversation:
        if agent.external:
            raise Conflict(f"{agent.name} runs under `hive agents exec`, so Hive can't restart it.")
        end_session(tx, workspace, agent)
        start_session(tx, workspace, agent)
    reply = {"ok": True, "id": deliver(tx, workspace, agent, "task", prompt.text).id}
    return reply | {"newConversation": True} if prompt.new_conversation else reply


def message_agent(tx: Transaction, workspace: Workspace, agent: Agent, message: NewMessage) -> str:
    """Gives the delivery's id."""
    if message.text is None:
        raise Invalid("text: Field required")
    _require_running(agent)
    require_inbox(tx.state, agent)
    if len(_waiting(workspace, agent)) >= MOST_WAITING:
        raise Conflict(f"{agent.name} has {MOST_WAITING} unread messages already.")
    round = None
    if message.card:
        card = visible_card(workspace, tx.caller, message.card)
        if card.project != agent.project:
            raise Invalid(f"#{card.number} is not a card of {agent.name}'s project.")
        if card.shelf not in ("doing", "review"):
            where = "archived" if card.archived else f"in {TITLES[card.column]}"
            raise Conflict(f"#{card.number} is {where}, not in Doing or Review.")
        round = card.failures + 1
    return deliver(tx, workspace, agent, "rebrief", message.text, card=message.card, round=round).id


def cancel_messages(tx: Transaction, workspace: Workspace, agent: Agent) -> int:
    waiting = _waiting(workspace, agent)
    by = f"by {tx.caller.name}"
    tx.emit(workspace.id, *(DeliveryEnded(agent.id, each, "cancelled", by) for each in waiting))
    return len(waiting)


def _waiting(workspace: Workspace, agent: Agent) -> list[str]:
    return [each.id for each in workspace.mail.unread_by(agent.id) if each.kind == "rebrief"]


def _require_running(agent: Agent) -> None:
    if agent.session is None:
        raise Conflict(f"{agent.name} isn't running. Start it with `hive agents start`.")
