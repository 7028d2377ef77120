"""A chat with no title takes one from its first message, until its provider chooses better."""

import re

from hive.domain.conversations.chat_events import ChatRenamed
from hive.domain.conversations.events import TurnRequested
from hive.domain.conversations.model import Conversation, TitleSource
from hive.domain.conversations.requests import LONGEST_TITLE
from hive.domain.transaction import Transaction
from hive.errors import Conflict
from hive.log.events import Record

_MOST_WORDS = 8
# Enough for a title, however long the message is.
_LOOKED_AT = 2000
_COMMAND = re.compile(r"/[\w:-]+\s*$")
_MARKUP = re.compile(r"^\s*(```.*|[#>*-]+\s)|\*\*|`")


def rename(tx: Transaction, chat: Conversation, title: str, source: TitleSource) -> None:
    if source != "user" and chat.title_source == "user":
        raise Conflict(f'The user named this chat "{chat.title}", so it keeps that title.')
    if (title, source) != (chat.title, chat.title_source):
        tx.emit(chat.id, ChatRenamed(chat.clock + 1, title, source))


def title_from_message(tx: Transaction, record: Record) -> None:
    chat, turn = tx.state.conversations[record.subject], record.event
    assert isinstance(turn, TurnRequested)
    if chat.folder and chat.title is None and not _COMMAND.match(turn.prompt or ""):
        names = ", ".join(each["name"] for each in turn.files)
        if title := title_for(turn.prompt or "") or title_for(names):
            rename(tx, chat, title, "message")


def title_for(message: str) -> str:
    """The first few words of the first line that has any."""
    for line in message.lstrip()[:_LOOKED_AT].splitlines():
        printable = "".join(each if each.isprintable() else " " for each in _MARKUP.sub("", line))
        if words := printable.split():
            kept = words[:_MOST_WORDS]
            while len(kept) > 1 and len(" ".join(kept)) >= LONGEST_TITLE:
                kept.pop()
            title = " ".join(kept)[: LONGEST_TITLE - 1]
            return title if title == " ".join(words) else f"{title}…"
    return ""
