"""What triggers a watch, releases a card from one, or makes one pointless."""

from hive.domain.agents.events import AgentRemoved, SessionStarted
from hive.domain.agents.model import Agent
from hive.domain.agents.status import is_idle, is_working, status_of
from hive.domain.board.events import CardEvent, CardGiven, ReviewStarted
from hive.domain.deliveries.events import DeliveryEnded
from hive.domain.state import State
from hive.domain.transaction import Transaction
from hive.domain.watches.events import WatchNoted, WatchReleased
from hive.domain.watches.model import Watch
from hive.domain.watches.news import card_news, lane_news
from hive.domain.watches.wakes import drop_watch, trigger
from hive.domain.wording import first_line
from hive.domain.workspace import Workspace
from hive.log.events import Record


def card_changed(tx: Transaction, record: Record) -> None:
    workspace, event = tx.state.workspaces[record.subject], record.event
    assert isinstance(event, CardEvent)
    for watch in workspace.watches.on_card(event.card):
        if watch.kind == "card" and (why := _part_ended(workspace, watch, event)):
            name = workspace.agents[watch.agent].name
            tx.emit(workspace.id, WatchReleased(event.card, watch.agent, name, why))
            if not watch.cards:
                trigger(tx, workspace, watch)
        elif watch.wake_at is None and card_news(workspace, watch, event.card):
            trigger(tx, workspace, watch)


def lanes_changed(tx: Transaction, record: Record) -> None:
    workspace = tx.state.workspaces[record.subject]
    for watch in workspace.watches.of_kind("lane"):
        if watch.wake_at is None and any(lane_news(workspace, watch)):
            trigger(tx, workspace, watch)


def agent_changed(tx: Transaction, record: Record) -> None:
    workspace = tx.state.workspaces[record.subject]
    changed = vars(record.event)["agent"]
    agent = workspace.agents.get(changed)
    for watch in workspace.watches.of_kind("agent"):
        if changed not in watch.agents:
            continue
        if isinstance(event := record.event, AgentRemoved):
            note = f"{event.name} was removed"
        elif agent and not _at_work(tx.state, workspace, agent, watch):
            note = agent_line(tx.state, workspace, agent, workspace.agents[watch.agent], "finished")
        else:
            continue
        if note not in watch.notes:
            tx.emit(workspace.id, WatchNoted(watch.agent, note))
        trigger(tx, workspace, watch)


def session_started(tx: Transaction, record: Record) -> None:
    """A watch belongs to the conversation that knows why it was set."""
    event = record.event
    if isinstance(event, SessionStarted) and not event.resumed:
        drop_watch(tx, tx.state.workspaces[record.subject], event.agent, "a new conversation began")


def wake_lost(tx: Transaction, record: Record) -> None:
    workspace, event = tx.state.workspaces[record.subject], record.event
    assert isinstance(event, DeliveryEnded)
    watch = workspace.watches.by_agent.get(event.agent)
    if watch and watch.delivery == event.delivery:
        drop_watch(tx, workspace, event.agent, f"its wake was {event.state}")


def agent_line(state: State, workspace: Workspace, agent: Agent, reader: Agent, idle: str) -> str:
    """What an agent that is not working is doing. Its words stay within its project."""
    doing = {
        "stopped": "stopped",
        "waiting": "is waiting for the user",
        "signin": "needs the user to sign in",
        "error": "failed",
    }.get(status_of(workspace, agent), idle)
    conversation = state.conversations.get(agent.conversation or "")
    reply = conversation.latest_reply if conversation and reader.sees(agent.project) else None
    said = f': "{first_line(reply, 200)}"' if reply else ""
    return f"{workspace.signature(agent)} {doing}{said}"


def _at_work(state: State, workspace: Workspace, agent: Agent, watch: Watch) -> bool:
    # A doorbell may just have begun a turn, which the status does not show yet.
    conversation = state.conversations.get(agent.conversation or "")
    rung = is_idle(agent) and conversation is not None and conversation.busy
    return rung or is_working(workspace, agent, watch.ignore_background)


def _part_ended(workspace: Workspace, watch: Watch, event: CardEvent) -> str | None:
    card = workspace.board.cards.get(event.card)
    if card is None or card.project != workspace.agents[watch.agent].project:
        return None
    if isinstance(event, CardGiven) and event.previous == watch.agent:
        return f"was reassigned to {event.name}"
    if isinstance(event, ReviewStarted) and watch.agent not in (event.agent, card.agent):
        awaited = watch.column == "review" or event.previous == watch.agent
        return f"is being reviewed by {event.name}" if awaited else None
    return None
