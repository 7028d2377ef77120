"""What a chat's model is given beside the message: files, attached context, and requests."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

import orjson

from hive.domain.conversations.chat_events import ContextAttached, ContextDetached, ContextPlaced
from hive.domain.conversations.model import Attachment, AttachmentKind, Conversation
from hive.domain.state import State
from hive.domain.subjects import LOCAL
from hive.domain.transaction import Transaction
from hive.errors import Conflict, NotFound, TooLarge

MOST_ATTACHMENTS = 64
MOST_FILES = 16
LARGEST_FILE = 10 * 2**20
LARGEST_TOTAL = 32 * 2**20
SERVER = "hive-chat-context"

_TITLE_REQUEST = (
    f"This chat has no title yet. Before you answer, call the tool hive_set_chat_title ({SERVER}) "
    "once, with a concise title of 3 to 7 words for the user's message. Don't mention it."
)
_ATTACHED = (
    "The user has attached these to this chat. Read them with your own file tools or, where "
    f"those can't reach, with hive_list_context and hive_read_context_file ({SERVER}):"
)
_DESIGN_BRIEF = (
    "This is a design chat. Design the UI as mock screens: one self-contained HTML file a screen, "
    "in the folder design/, with inline CSS and JavaScript and relative links between screens. "
    "The preview loads nothing from the network. The user sees each saved change at once."
)


def check_file_count(count: int) -> None:
    if count > MOST_FILES:
        raise TooLarge(f"A message takes at most {MOST_FILES} files, and this one has {count}.")


def check_file_size(name: str, size: int, earlier: int) -> None:
    """`earlier` is the size of the message's files before this one."""
    if size > LARGEST_FILE:
        raise TooLarge(
            f"{name} is over the limit of {LARGEST_FILE >> 20} MiB for a file. "
            "`hive chat attach` links a file of any size."
        )
    if earlier + size > LARGEST_TOTAL:
        raise TooLarge(f"A message's files may have {LARGEST_TOTAL >> 20} MiB in all.")


def attach(tx: Transaction, chat: Conversation, paths: Mapping[str, AttachmentKind]) -> None:
    """Paths on this node. One that is already attached stays as it is."""
    present = set(_paths(tx.state, chat).values())
    new = {path: kind for path, kind in paths.items() if path not in present}
    check_attachment_count(len(chat.attachments) + len(new))
    for path, kind in new.items():
        added = ContextAttached(tx.new_id("x", 8), tx.node, PurePath(path).name or path, kind)
        tx.emit(chat.id, added)
        tx.emit(LOCAL, ContextPlaced(chat.id, added.attachment, path))


def check_attachment_count(count: int) -> None:
    if count > MOST_ATTACHMENTS:
        raise Conflict(
            f"A chat holds at most {MOST_ATTACHMENTS} attachments, and this would make {count}. "
            "Attach their folder instead."
        )


def detach(tx: Transaction, chat: Conversation, names: Sequence[str]) -> list[str]:
    """Each is named by its id, path or label. Gives the ids."""
    ids = list(dict.fromkeys(_named(tx.state, chat, name) for name in names))
    tx.emit(chat.id, *map(ContextDetached, ids))
    return ids


def attachment_views(state: State, chat: Conversation) -> list[dict[str, Any]]:
    """`path` is null for an attachment of another node."""
    paths = _paths(state, chat)
    return [
        {"id": x.id, "nodeId": x.node, "label": x.label, "kind": x.kind, "path": paths.get(x.id)}
        for x in chat.attachments.values()
    ]


def turn_context(state: State, chat: Conversation, unreachable: Sequence[str]) -> list[str]:
    """Sent with every turn, since providers ignore launch instructions that change on a resume."""
    parts = [_DESIGN_BRIEF] if chat.design else []
    if chat.attachments:
        paths = _paths(state, chat)
        lines = (
            _described(each, paths.get(each.id), each.id in unreachable)
            for each in chat.attachments.values()
        )
        parts.append("\n".join((_ATTACHED, *lines)))
    elif chat.had_attachments:
        parts.append("Nothing is attached to this chat any more.")
    return [*parts, _TITLE_REQUEST] if chat.wants_title else parts


def _described(attachment: Attachment, path: str | None, unreachable: bool) -> str:
    # Quoted, so that no file's name can pass for a line of ours.
    line = f"- {attachment.kind} {orjson.dumps(path or attachment.label).decode()}"
    if path is None:
        line += f" on the node {attachment.node}"
    return f"{line} (unavailable now: don't guess at its contents)" if unreachable else line


def _paths(state: State, chat: Conversation) -> dict[str, str]:
    return state.local.chats.attached.get(chat.id, {})


def _named(state: State, chat: Conversation, name: str) -> str:
    views = attachment_views(state, chat)
    matches = [each for each in views if name in (each["id"], each["path"])]
    matches = matches or [each for each in views if each["label"].casefold() == name.casefold()]
    if not matches:
        raise NotFound(f'"{name}" is not attached. `hive chat attachments` shows what is.')
    if len(matches) > 1:
        choices = ", ".join(each["path"] or each["id"] for each in matches)
        raise Conflict(f'Several attachments are called "{name}". Name one of: {choices}.')
    return str(matches[0]["id"])
