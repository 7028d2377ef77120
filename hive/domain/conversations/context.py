"""What a chat's model is given beside the message: files, attached context, and requests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import orjson

from hive.domain.conversations.chat_events import ContextAttached, ContextDetached
from hive.domain.conversations.model import Attachment, AttachmentKind, Conversation
from hive.domain.state import State
from hive.domain.transaction import Transaction
from hive.errors import Conflict, NotFound, TooLarge

MOST_ATTACHMENTS = 64
MOST_FILES = 16
LARGEST_FILE = 10 * 2**20
LARGEST_TOTAL = 32 * 2**20
LARGEST_REMOTE_FILE = 10 * 2**20
SERVER = "hive-chat-context"

_TITLE_REQUEST = (
    f"This chat has no title yet. Before you answer, call the tool hive_set_chat_title ({SERVER}) "
    "once, with a concise title of 3 to 7 words for the user's message. Don't mention it."
)
_ATTACHED = (
    "The user has attached these to this chat. Read them with your own file tools or, where "
    f"those can't reach, with hive_list_context and hive_read_context_file ({SERVER}):"
)
_MOST_AWAITED = 20
_AWAITED = (
    "These files of your working folder were changed on another machine and have not arrived, "
    "so here they are missing or old. Don't guess at their contents"
)
_DESIGN_BRIEF = (
    "This is a design chat. Design the UI as mock screens: one self-contained HTML file a screen, "
    "in the folder design/, with inline CSS and JavaScript and relative links between screens. "
    "The preview loads nothing from the network. The user sees each saved change at once."
)


@dataclass(frozen=True, slots=True)
class Standing:
    """Whether an attachment can be read now, and of when this node's copy of it is."""

    reachable: bool
    snapshot_at: str | None = None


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


def attach(
    tx: Transaction,
    chat: Conversation,
    paths: Mapping[str, AttachmentKind],
    node: str | None = None,
) -> None:
    """Paths on `node`, by default this one. One that is already attached stays as it is."""
    node = node or tx.node
    present = {each.path for each in chat.attachments.values() if each.node == node}
    new = {path: kind for path, kind in paths.items() if path not in present}
    check_attachment_count(len(chat.attachments) + len(new))
    for path, kind in new.items():
        tx.emit(chat.id, ContextAttached(tx.new_id("x", 8), node, path, kind))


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


def attachment_view(state: State, attachment: Attachment, standing: Standing) -> dict[str, Any]:
    return {
        "id": attachment.id,
        "nodeId": attachment.node,
        "node": state.cluster.name_of(attachment.node),
        "local": attachment.node == state.local.node,
        "label": attachment.label,
        "kind": attachment.kind,
        "path": attachment.path,
        "reachable": standing.reachable,
        "snapshotAt": standing.snapshot_at,
    }


def holders(chat: Conversation, path: str, node: str | None) -> list[Attachment]:
    """The attachments that `path` is, or may be in."""
    return [
        each
        for each in chat.attachments.values()
        if node in (None, each.node) and PurePath(path).is_relative_to(each.path)
    ]


def turn_context(
    state: State, chat: Conversation, standings: Mapping[str, Standing], awaited: Sequence[str]
) -> list[str]:
    """Sent with every turn, since providers ignore launch instructions that change on a resume."""
    parts = [_DESIGN_BRIEF] if chat.design else []
    if awaited:
        names = ", ".join(map(_quoted, awaited[:_MOST_AWAITED]))
        parts.append(f"{_AWAITED} ({len(awaited)} in all): {names}")
    if chat.attachments:
        lines = (_described(state, x, standings[x.id]) for x in chat.attachments.values())
        parts.append("\n".join((_ATTACHED, *lines)))
    elif chat.had_attachments:
        parts.append("Nothing is attached to this chat any more.")
    return [*parts, _TITLE_REQUEST] if chat.wants_title else parts


def _described(state: State, attachment: Attachment, standing: Standing) -> str:
    line = f"- {attachment.kind} {_quoted(attachment.path)}"
    if attachment.node != state.local.node:
        name = _quoted(state.cluster.name_of(attachment.node))
        line += f" on another machine, {name}, which only hive_read_context_file reaches"
    if standing.reachable:
        return line
    if standing.snapshot_at:
        return (
            f"{line} (offline: you see a stale snapshot from {standing.snapshot_at}. Say so when "
            "you use it, and don't guess at a file that has no copy)"
        )
    return f"{line} (unavailable now: don't guess at its contents)"


def _quoted(name: str) -> str:
    """So that no file's name can pass for a line of ours."""
    return orjson.dumps(name).decode()


def _named(state: State, chat: Conversation, name: str) -> str:
    attached = chat.attachments.values()
    matches = [each for each in attached if name in (each.id, each.path)]
    matches = matches or [each for each in attached if each.label.casefold() == name.casefold()]
    if not matches:
        raise NotFound(f'"{name}" is not attached. `hive chat attachments` shows what is.')
    if len(matches) > 1:
        choices = ", ".join(
            f"{x.id} ({x.path} on {state.cluster.name_of(x.node)})" for x in matches
        )
        raise Conflict(f'Several attachments are called "{name}". Name one by its id: {choices}.')
    return matches[0].id
