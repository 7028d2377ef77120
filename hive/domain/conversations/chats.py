"""Chats: conversations that belong to the user and not to an agent."""

from itertools import islice
from typing import Any

from hive.domain.conversations.chat_events import ChatAssociated, ChatDeleted, ChatRead
from hive.domain.conversations.configuration import configure
from hive.domain.conversations.events import ConversationCreated
from hive.domain.conversations.folders import folder_path
from hive.domain.conversations.model import Conversation, Setup
from hive.domain.conversations.requests import NewChat
from hive.domain.conversations.turns import abandon_turns
from hive.domain.conversations.whereabouts import Reachable, current
from hive.domain.state import State
from hive.domain.subjects import LOCAL
from hive.domain.transaction import Transaction
from hive.domain.wording import first_line
from hive.errors import Conflict, NotFound

LATEST = ":latest"
"""In place of a chat's name: the one that was last created or sent to."""

Owner = tuple[str, str] | tuple[None, None]
"""The ids of a workspace and of its project."""
NO_OWNER: Owner = (None, None)

_MOST_NAMED = 10


def create_chat(
    tx: Transaction, chat: str, new: NewChat, setup: Setup, folder: str, owner: Owner = NO_OWNER
) -> str:
    created = ConversationCreated(
        setup.provider,
        setup.model,
        setup.mode,
        new.title or None,
        folder,
        workspace=owner[0],
        project=owner[1],
        design=new.design,
        ask_for_title=new.ask_for_title,
    )
    return open_chat(tx, chat, created, setup)


def open_chat(tx: Transaction, chat: str, created: ConversationCreated, setup: Setup) -> str:
    tx.emit(chat, created)
    configure(tx, tx.state.conversations[chat], setup, remember=False)
    return chat


def associate(tx: Transaction, chat: Conversation, owner: Owner) -> None:
    if owner != (chat.workspace, chat.project):
        tx.emit(chat.id, ChatAssociated(chat.clock + 1, *owner))


def mark_read(tx: Transaction, chat: Conversation, turn: str | None) -> None:
    """With the `turn` that was seen, an answer that has come since stays unread."""
    if is_unread(tx.state, chat) and turn in (None, chat.last_answer):
        tx.emit(LOCAL, ChatRead(chat.id))


def delete_chat(tx: Transaction, chat: Conversation) -> str:
    abandon_turns(tx, chat, "stopped", "The chat was deleted.")
    tx.emit(chat.id, ChatDeleted())
    return chat.id


def find_conversation(state: State, name: str) -> Conversation:
    """Any conversation by its id; a chat also by its title or the start of its id."""
    if (found := state.conversations.get(name)) and not found.deleted:
        return found
    index, wanted = state.chats, name.strip().casefold()
    if wanted == LATEST:
        if not index.recent:
            raise NotFound("There is no chat yet. `hive chat new` creates one.")
        return state.conversations[index.recent[-1][1]]
    matches = list(islice(index.titled.get(wanted, ()), _MOST_NAMED + 1))
    for prefix in (wanted, f"c-{wanted}") if wanted else ():
        matches = matches or list(islice(index.starting_with(prefix), _MOST_NAMED + 1))
    if not matches:
        raise NotFound(f'Unknown chat "{name}". `hive chat list` shows them all.')
    if len(matches) > 1:
        count = f"over {_MOST_NAMED}" if len(matches) > _MOST_NAMED else len(matches)
        ids = ", ".join(sorted(matches[:_MOST_NAMED]))
        raise Conflict(f'"{name}" fits {count} chats. Name one by its id: {ids}.')
    return state.conversations[matches[0]]


def find_chat(state: State, name: str) -> Conversation:
    found = find_conversation(state, name)
    if found.agent:
        raise Conflict(f"{found.id} is an agent's conversation, and not a chat.")
    return found


def is_unread(state: State, chat: Conversation) -> bool:
    unread = state.local.chats.unread
    return chat.folder is not None and chat.id in unread.get(state.chats.group_of(chat), ())


def activity(state: State, chat: Conversation, reachable: Reachable) -> str:
    return "working" if current(chat, reachable) else "unread" if is_unread(state, chat) else "read"


def chat_view(state: State, conversation: Conversation, reachable: Reachable) -> dict[str, Any]:
    workspace = state.workspaces.get(conversation.workspace or "")
    project = workspace.projects.get(conversation.project or "") if workspace else None
    folder = state.chats.folders.get(conversation.folder or "")
    work = current(conversation, reachable) or conversation.own
    waiting = work.approvals.values()
    return {
        "id": conversation.id,
        "title": conversation.shown_title,
        "titled": conversation.title is not None,
        "provider": conversation.provider,
        "model": conversation.model,
        "mode": conversation.mode,
        "folder": folder_path(state, conversation.folder),
        "folderKind": folder and folder.kind,
        "group": folder and folder.group,
        "design": conversation.design,
        "project": project.name if project else "" if workspace else None,
        "status": "waiting" if waiting else "working" if work.turns else "idle",
        "workingOn": None if work.node == conversation.here else state.cluster.name_of(work.node),
        "activity": activity(state, conversation, reachable),
        "unread": is_unread(state, conversation),
        "turnCount": conversation.turns,
        "runningTurn": work.running and work.running.id,
        "queued": len(work.queue),
        "queue": [
            {
                "id": turn.id,
                "text": first_line(turn.prompt or "", 200),
                "files": [each["name"] for each in turn.files],
            }
            for turn in work.queue
        ],
        "approvals": [
            {"id": each.id, "tool": each.tool, "input": each.input, "questions": each.questions}
            for each in waiting
        ],
        "attachments": len(conversation.attachments),
        "forkedFrom": conversation.forked_from,
        "createdAt": conversation.created_at,
        "updatedAt": conversation.updated_at,
    }
