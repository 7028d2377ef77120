"""What the user's messages and settings, and the end of its launch, mean for the Assistant."""

from hive.domain.agents.events import SessionEnded
from hive.domain.agents.model import Agent
from hive.domain.agents.sessions import speaker
from hive.domain.assistant import targets
from hive.domain.assistant.activity import record_action
from hive.domain.assistant.control import has_level, powers
from hive.domain.assistant.events import ChangesCounted, RepliesForgotten, ReplyNoted
from hive.domain.assistant.model import NAME
from hive.domain.conversations.events import TurnRequested
from hive.domain.deliveries.events import DeliveryEnded, DeliveryMade
from hive.domain.deliveries.sending import deliver
from hive.domain.settings.values import SettingChanged, Settings
from hive.domain.transaction import Reaction, Transaction
from hive.domain.watches.news import reply_news
from hive.domain.watches.wakes import trigger
from hive.domain.wording import first_line, numbers
from hive.domain.workspace import Workspace
from hive.log.events import Event, Record

_UNREAD_REASONS = {"refused": "Refused", "stale": "Dropped as stale"}


def user_wrote(tx: Transaction, record: Record) -> None:
    event = record.event
    assert isinstance(event, TurnRequested)
    found = speaker(tx.state, tx.state.conversations[record.subject])
    if record.actor["role"] != "user" or found is None:
        return
    workspace, agent = found
    if agent.is_assistant:
        if workspace.assistance.changes:
            tx.emit(workspace.id, ChangesCounted(0))
    # What starts a card or a session also changes the workspace first, and is no reply.
    elif not any(e.subject == workspace.id and e.position < record.position for e in tx.records):
        _note_reply(tx, workspace, agent, event.prompt or "")


def user_sent(tx: Transaction, record: Record) -> None:
    workspace, event = tx.state.workspaces[record.subject], record.event
    assert isinstance(event, DeliveryMade)
    if record.actor["role"] == "user" and (event.about == "rebrief" or not event.card):
        _note_reply(tx, workspace, workspace.agents[event.agent], event.text)


def setting_changed(tx: Transaction, record: Record) -> None:
    event = record.event
    assert isinstance(event, SettingChanged)
    for workspace in tx.state.hosted():
        assistant = workspace.assistant
        if event.setting == "assistant.tellReplies" and workspace.assistance.replies:
            tx.emit(workspace.id, RepliesForgotten())
        elif event.setting in ("assistant.control", "assistant.changeSettings") and assistant:
            if not has_level(tx.state, "agents"):
                _refuse_unread(tx, workspace, "the Assistant may no longer control agents")
            if assistant.session:
                notice = f"[Hive] The user changed what you may do. {powers(tx.state)}"
                deliver(tx, workspace, assistant, "control", notice)


def launch_ended(tx: Transaction, record: Record) -> None:
    workspace, event = tx.state.workspaces[record.subject], record.event
    assert isinstance(event, SessionEnded)
    if event.agent == workspace.assistance.agent:
        _refuse_unread(tx, workspace, "the launch of the Assistant that left it has ended")


def delivery_ended(tx: Transaction, record: Record) -> None:
    workspace, event = tx.state.workspaces[record.subject], record.event
    assert isinstance(event, DeliveryEnded)
    delivery = workspace.mail.by_agent.get(event.agent, {}).get(event.delivery)
    if delivery and delivery.sender == NAME and (reason := _UNREAD_REASONS.get(event.state)):
        named = targets.of_agent(workspace, workspace.agents[event.agent])
        named |= {"card": delivery.card} if delivery.card else {}
        detail = f"{delivery.id} was never read: {event.detail}"
        record_action(tx, workspace, "message-agent", named, error=reason, detail=detail)


def _refuse_unread(tx: Transaction, workspace: Workspace, why: str) -> None:
    left = [each for each in workspace.mail.unread.values() if each.sender == NAME]
    tx.emit(workspace.id, *(DeliveryEnded(each.agent, each.id, "refused", why) for each in left))


def _note_reply(tx: Transaction, workspace: Workspace, agent: Agent, text: str) -> None:
    assistant, settings = workspace.assistant, Settings(tx.state)
    if assistant is None or not settings.on("assistant.tellReplies"):
        return
    watch = workspace.watches.by_agent.get(assistant.id)
    if not (watch or assistant.session):
        return
    cards = [
        card.number
        for column in ("doing", "review")
        for card in workspace.board.on(column, agent.project)
        if agent.id in (card.agent, card.review and card.review.agent)
    ]
    whom = f"{agent.name} on {numbers(cards)}" if cards else workspace.signature(agent)
    user = first_line(settings.text("general.userName"), 60) or "User"
    line = f'{user} replied to {whom}: "{first_line(text, 120)}"'
    tx.emit(workspace.id, ReplyNoted(agent.id, cards, line))
    if watch and reply_news(workspace, watch):
        trigger(tx, workspace, watch)


REACTIONS: tuple[tuple[Reaction, tuple[type[Event], ...]], ...] = (
    (user_wrote, (TurnRequested,)),
    (user_sent, (DeliveryMade,)),
    (setting_changed, (SettingChanged,)),
    (launch_ended, (SessionEnded,)),
    (delivery_ended, (DeliveryEnded,)),
)
