"""Deliveries that end unread: too old, for a conversation that is over, or overtaken."""

from collections.abc import Iterator

from hive.domain.agents.events import SessionStarted
from hive.domain.board.events import CardEvent
from hive.domain.board.journal import Entry, entries_since
from hive.domain.board.model import TITLES, Card
from hive.domain.deliveries.events import DeliveryEnded
from hive.domain.deliveries.model import Delivery
from hive.domain.notifications import notify
from hive.domain.state import State
from hive.domain.transaction import Timer, Transaction
from hive.domain.workspace import Workspace
from hive.log.events import Record
from hive.times import DAY, millis


def expiry_timer(state: State, workspace: Workspace) -> Iterator[Timer]:
    if oldest := next(iter(workspace.mail.unread.values()), None):
        why = "it was not read within 24 hours"
        yield Timer(millis(oldest.created) + DAY, lambda tx: expire(tx, workspace, oldest, why))


def expire(tx: Transaction, workspace: Workspace, delivery: Delivery, why: str) -> None:
    tx.emit(workspace.id, DeliveryEnded(delivery.agent, delivery.id, "expired", why))
    if delivery.awaited_by_sender:
        agent = workspace.agents[delivery.agent]
        title = f"{workspace.signature(agent)} never read {delivery.id}"
        message = f"It expired: {why}."
        notify(
            tx,
            title,
            message,
            "warning",
            workspace=workspace.id,
            project=agent.project,
            agent=agent.id,
        )


def conversation_changed(tx: Transaction, record: Record) -> None:
    workspace, event = tx.state.workspaces[record.subject], record.event
    assert isinstance(event, SessionStarted)
    agent = workspace.agents.get(event.agent)
    if agent and agent.session and not event.resumed:
        for each in workspace.mail.unread_by(agent.id):
            if each.revision < agent.session.began:
                expire(tx, workspace, each, "its agent is in another conversation now")


def card_moved_on(tx: Transaction, record: Record) -> None:
    workspace, event = tx.state.workspaces[record.subject], record.event
    assert isinstance(event, CardEvent)
    for name in list(workspace.mail.by_card.get(event.card, ())):
        delivery = workspace.mail.unread[name]
        if how := _overtaken(workspace, delivery, workspace.board.cards.get(event.card)):
            tx.emit(
                workspace.id, DeliveryEnded(delivery.agent, name, "stale", f"#{event.card} {how}")
            )


def _overtaken(workspace: Workspace, delivery: Delivery, card: Card | None) -> str | None:
    if card is None or card.project != workspace.agents[delivery.agent].project:
        return "is gone"
    if card.archived:
        return "was archived"
    for entry in entries_since(card, delivery.revision):
        if entry.kind == "verdict":
            return f"{entry.detail} review"
        if entry.kind == "review" and delivery.loop:
            return "is being reviewed"
        if entry.kind == "column" and not _outlasts(delivery, entry):
            return f"moved to {TITLES[card.column]}"
    return None


def _outlasts(delivery: Delivery, move: Entry) -> bool:
    if delivery.loop == "verdict":
        # Another's move that follows from the verdict still leaves the builder untold.
        return move.actor != delivery.agent and move.detail in ("doing", "passed", "done")
    return delivery.loop is None and move.detail in ("doing", "review")
