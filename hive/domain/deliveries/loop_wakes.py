"""Deliveries that the board makes with no watch: for a review, a verdict and a decision."""

from hive.domain.agents.model import Agent
from hive.domain.agents.status import live_watch
from hive.domain.board.events import CardEvent, DecisionChanged, DecisionRecorded, ReviewDecided
from hive.domain.board.journal import entries_since
from hive.domain.board.model import Card
from hive.domain.callers import actor_key
from hive.domain.deliveries.events import DeliveryEnded
from hive.domain.deliveries.model import LoopWake
from hive.domain.deliveries.sending import deliver
from hive.domain.settings.values import Settings
from hive.domain.transaction import Transaction
from hive.domain.watches.news import card_line, entries_for
from hive.domain.workspace import Workspace
from hive.log.events import Record


def wake_the_other_side(tx: Transaction, record: Record) -> None:
    workspace, event = tx.state.workspaces[record.subject], record.event
    assert isinstance(event, CardEvent)
    card = workspace.board.cards.get(event.card)
    if card is None or card.project is None:
        return
    lane = workspace.lanes.with_card(card.number, card.project)
    loop: LoopWake
    if isinstance(event, ReviewDecided):
        loop, target, to_do = "verdict", card.agent, "Read the verdict, and go on from it."
        entries = entries_since(card, card.involved[event.agent] - 1)
    elif event.mark() == ("column", "review") and card.shelf == "review":
        loop, to_do, entries = "review", "Review it.", []
        target = (lane and lane.reviewer and lane.reviewer["id"]) or card.reviewer
    else:
        return
    agent = workspace.agents.get(target or "")
    if (
        agent is None
        or agent.project != card.project
        or agent.id == actor_key(record.actor)
        or (lane and lane.driven)
        or not Settings(tx.state, workspace, card.project).on("project.loopWakes")
        or _watch_covers(workspace, agent, card, event)
    ):
        return
    for older in workspace.mail.unread_by(agent.id):
        if older.loop and older.card == card.number:
            tx.emit(
                workspace.id,
                DeliveryEnded(agent.id, older.id, "cancelled", "a newer wake replaced it"),
            )
    text = f"[Hive] {card_line(card, entries)}. {to_do}"
    deliver(tx, workspace, agent, "card-event", text, card=card.number, loop=loop)


def pass_on_decision(tx: Transaction, record: Record) -> None:
    workspace, event = tx.state.workspaces[record.subject], record.event
    assert isinstance(event, DecisionRecorded | DecisionChanged)
    card = workspace.board.cards[event.card]
    if card.shelf not in ("doing", "review"):
        return
    for target in dict.fromkeys((card.agent, card.review.agent if card.review else None)):
        agent = workspace.agents.get(target or "")
        if agent and agent.session and agent.id != actor_key(record.actor):
            text = f"The user decided, on #{card.number}: {event.text}"
            deliver(tx, workspace, agent, "answer", text, card=card.number, sender="the user")


def _watch_covers(workspace: Workspace, agent: Agent, card: Card, event: CardEvent) -> bool:
    watch = live_watch(workspace, agent)
    if watch is None or card.number not in watch.cards:
        return False
    return event.mark() in [(each.kind, each.detail) for each in entries_for(watch, card)]
