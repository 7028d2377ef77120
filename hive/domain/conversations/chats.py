"""Chats: conversations that belong to the user and not to an agent."""

from typing import Any

from hive.domain.conversations.events import ConversationCreated, FolderPlaced
from hive.domain.conversations.model import Conversation
from hive.domain.conversations.requests import NewChat
from hive.domain.state import State
from hive.domain.subjects import LOCAL
from hive.domain.transaction import Transaction
from hive.errors import Conflict, NotFound

UNTITLED = "New chat"


def create_chat(
    tx: Transaction,
    new: NewChat,
    provider: str,
    path: str | None,
    folders_root: str,
    project: tuple[str, str] | None,
) -> str:
    """Without a `path` it gets a folder of its own. `project` is a workspace and project id."""
    chat = tx.new_id("c")
    path = path or f"{folders_root}/{chat}"
    folder = next((id for id, at in tx.state.local.chats.folders.items() if at == path), None)
    if folder is None:
        tx.emit(LOCAL, FolderPlaced(folder := tx.new_id("f"), path))
    model, mode, title = new.model or None, new.mode or None, new.title or None
    tx.emit(chat, ConversationCreated(provider, model, mode, title, folder, *(project or ())))
    return chat


def chats(state: State) -> list[Conversation]:
    """Newest first."""
    return [each for each in reversed(state.conversations.values()) if each.agent is None]


def find_conversation(state: State, name: str) -> Conversation:
    """Any conversation by its id; a chat also by its title or the start of its id."""
    if found := state.conversations.get(name):
        return found
    wanted = name.strip().casefold()
    matches = [each for each in chats(state) if (each.title or UNTITLED).casefold() == wanted]
    if not matches and wanted:
        prefixes = (wanted, f"c-{wanted}")
        matches = [each for each in chats(state) if each.id.startswith(prefixes)]
    if not matches:
        raise NotFound(f'Unknown chat "{name}". `hive chat list` shows them all.')
    if len(matches) > 1:
        ids = ", ".join(each.id for each in matches[:10])
        raise Conflict(f'"{name}" fits {len(matches)} chats. Name one by its id: {ids}.')
    return matches[0]


def chat_view(state: State, conversation: Conversation) -> dict[str, Any]:
    workspace = state.workspaces.get(conversation.workspace or "")
    waiting = conversation.approvals.values()
    return {
        "id": conversation.id,
        "title": conversation.title or UNTITLED,
        "provider": conversation.provider,
        "model": conversation.model,
        "mode": conversation.mode,
        "folder": state.local.chats.folders.get(conversation.folder or ""),
        "project": workspace.project_name(conversation.project) if workspace else None,
        "status": "waiting" if waiting else "working" if conversation.busy else "idle",
        "turnCount": conversation.turns,
        "runningTurn": conversation.running and conversation.running.id,
        "queued": len(conversation.queue),
        "approvals": [
            {"id": each.id, "tool": each.tool, "input": each.input, "questions": each.questions}
            for each in waiting
        ],
        "createdAt": conversation.created_at,
        "updatedAt": conversation.updated_at,
    }
