"""From a triggered watch to its wake, and the ways that a watch ends."""

from collections.abc import Iterator
from functools import partial

from hive.domain.deliveries.events import DeliveryEnded, DeliveryReworded
from hive.domain.deliveries.sending import deliver
from hive.domain.state import State
from hive.domain.transaction import Timer, Transaction
from hive.domain.watches.events import CaughtUp, WatchEnded, WatchFired, WatchTriggered
from hive.domain.watches.model import Watch
from hive.domain.watches.news import news, wake_text
from hive.domain.workspace import Workspace

# A move and its comment, or two verdicts in a row, should make one wake.
GATHER_MS = 1500


def trigger(tx: Transaction, workspace: Workspace, watch: Watch) -> None:
    if watch.wake_at is None and watch.delivery is None:
        tx.emit(workspace.id, WatchTriggered(watch.agent, tx.now + GATHER_MS))


def wake_timer(state: State, workspace: Workspace) -> Iterator[Timer]:
    unfired = [each for each in workspace.watches.by_agent.values() if each.delivery is None]
    if unfired:
        first = min(unfired, key=_due)
        yield Timer(_due(first), partial(_fall_due, workspace, first))


def finish_watch(tx: Transaction, workspace: Workspace, watch: Watch, why: str) -> None:
    """End a watch whose agent is being told, or will find in its inbox, all that it has seen."""
    if watch.delivery is None and watch.wake_at and news(workspace, watch):
        _fire(tx, workspace, watch)
    if watch.delivery:
        text = wake_text(workspace, watch)
        if text != workspace.mail.by_agent[watch.agent][watch.delivery].text:
            tx.emit(workspace.id, DeliveryReworded(watch.agent, watch.delivery, text))
        tx.emit(workspace.id, CaughtUp(watch.agent, True))
    tx.emit(workspace.id, WatchEnded(watch.agent, why))


def drop_watch(tx: Transaction, workspace: Workspace, agent: str, why: str) -> Watch | None:
    """End a watch that is no longer wanted, with any wake that it made."""
    watch = workspace.watches.by_agent.get(agent)
    if watch:
        tx.emit(workspace.id, WatchEnded(agent, why))
        if watch.delivery in workspace.mail.unread:
            tx.emit(
                workspace.id,
                DeliveryEnded(agent, watch.delivery, "cancelled", f"its watch ended: {why}"),
            )
    if agent in workspace.watches.told:
        tx.emit(workspace.id, CaughtUp(agent, False))
    return watch


def _due(watch: Watch) -> int:
    return watch.wake_at or watch.limit_at


def _fall_due(workspace: Workspace, watch: Watch, tx: Transaction) -> None:
    if tx.now < watch.limit_at and not news(workspace, watch):
        tx.emit(workspace.id, WatchTriggered(watch.agent, None))
    else:
        _fire(tx, workspace, watch)


def _fire(tx: Transaction, workspace: Workspace, watch: Watch) -> None:
    card = watch.cards[0] if watch.kind == "card" and len(watch.cards) == 1 else None
    agent, text = workspace.agents[watch.agent], wake_text(workspace, watch)
    delivery = deliver(tx, workspace, agent, "card-event", text, card=card, sender="Hive")
    tx.emit(workspace.id, WatchFired(watch.agent, delivery.id))
