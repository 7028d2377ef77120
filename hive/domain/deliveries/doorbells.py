"""Telling an agent that it has something to read: by id only, and at most twice."""

from hive.domain.agents.model import Agent
from hive.domain.agents.status import TURN_OVER
from hive.domain.conversations.turns import request_turn
from hive.domain.deliveries.events import DeliveryDoubted, DeliveryOffered
from hive.domain.deliveries.model import MOST_RINGS, Delivery
from hive.domain.transaction import Transaction
from hive.domain.wording import counted
from hive.domain.workspace import Workspace
from hive.log.events import Record

_NOUNS = {
    "task": "task",
    "rebrief": "message",
    "card-event": "wake",
    "answer": "decision",
    "handover": "handover",
    "control": "notice",
}


def ring_if_idle(tx: Transaction, record: Record) -> None:
    """A doorbell is a turn of its own, so it never breaks into a tool call."""
    workspace = tx.state.workspaces[record.subject]
    agent = workspace.agents.get(vars(record.event)["agent"])
    if not (agent and agent.session and agent.session.conversation):
        return
    conversation = tx.state.conversations[agent.session.conversation]
    if conversation.busy or agent.session.status not in TURN_OVER:
        return
    unread = workspace.mail.unread_by(agent.id)
    if due := [each for each in unread if each.rings < MOST_RINGS]:
        request_turn(tx, conversation, _offer(tx, workspace, due))
    for each in unread:
        if each.doubt and each.state == "offered" and each not in due:
            tx.emit(workspace.id, DeliveryDoubted(agent.id, each.id, each.doubt))


def urgent(workspace: Workspace, agent: Agent) -> list[Delivery]:
    """What a working agent should hear of in the reply to its next call."""
    unread = [] if agent.external else workspace.mail.unread_by(agent.id)
    return [each for each in unread if each.kind in ("rebrief", "answer") and not each.rings]


def ring_in_reply(tx: Transaction, workspace: Workspace, agent: Agent) -> str | None:
    return _offer(tx, workspace, due) if (due := urgent(workspace, agent)) else None


def doubt_offers(tx: Transaction, workspace: Workspace, agent: Agent, why: str) -> None:
    for each in workspace.mail.unread_by(agent.id):
        if each.state == "offered":
            tx.emit(workspace.id, DeliveryDoubted(agent.id, each.id, why))


def _offer(tx: Transaction, workspace: Workspace, due: list[Delivery]) -> str:
    by_noun: dict[str, list[str]] = {}
    for each in due:
        by_noun.setdefault(_NOUNS[each.kind], []).append(each.id)
    listed = ", ".join(
        f"{counted(len(ids), noun)} ({', '.join(ids)})" for noun, ids in by_noun.items()
    )
    repeats = "".join(
        f" ({each.id} again: {each.doubt} while offering it, so it may repeat.)"
        for each in due
        if each.state == "uncertain"
    )
    tx.emit(workspace.id, *(DeliveryOffered(each.agent, each.id) for each in due))
    them = "it" if len(due) == 1 else "them"
    return f"[Hive] New in your inbox: {listed}. Call hive_inbox to read {them}.{repeats}"
