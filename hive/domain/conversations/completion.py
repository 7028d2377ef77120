"""Telling the user about a chat. A notice holds none of its text, so deletion has none to find."""

from hive.domain.conversations.events import ApprovalRequested, TurnEnded
from hive.domain.notifications import notify
from hive.domain.transaction import Transaction
from hive.log.events import Record

_ENDINGS = {
    "completed": ("A chat finished its reply", "success"),
    "failed": ("A chat's reply failed", "error"),
    "signin": ("A chat needs you to sign in", "error"),
}


def notify_of_chat(tx: Transaction, record: Record) -> None:
    chat, event = tx.state.conversations[record.subject], record.event
    if chat.folder is None:
        return
    place = {"workspace": chat.workspace, "project": chat.project, "chat": chat.id}
    if isinstance(event, TurnEnded) and event.outcome in _ENDINGS:
        title, level = _ENDINGS[event.outcome]
        notify(tx, title, None, level, kind="finished", **place)
    elif isinstance(event, ApprovalRequested) and len(chat.approvals) == 1:
        title = "A chat has a question" if event.questions else "A chat needs permission"
        notify(tx, title, None, "warning", kind="waiting", **place)
