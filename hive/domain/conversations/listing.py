"""The chat list. Its order never depends on activity, so rows stay put while chats answer."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from hive.domain.conversations.chats import activity, chat_view
from hive.domain.conversations.folders import find_folder, folder_path, listed_groups
from hive.domain.conversations.index import Folder
from hive.domain.conversations.requests import ChatsQuery, GroupsQuery
from hive.domain.conversations.whereabouts import Reachable, alone, current
from hive.domain.state import State

Json = dict[str, Any]


def chat_page(
    state: State, query: ChatsQuery, project: str | None, reachable: Reachable = alone
) -> tuple[list[Json], int]:
    """A page of chats in the list's order, and how many there are in all."""
    index = state.chats
    group = find_folder(state, query.group).group if query.group else None
    found: Iterator[str]
    if project or query.activity:
        chosen = _filtered(state, group, project, query.activity, reachable)
        found, total = iter(chosen), len(chosen)
    elif group:
        found, total = _newest_first(state, group), len(index.in_group.get(group, ()))
    else:
        found = (chat for each in listed_groups(state) for chat in _newest_first(state, each.id))
        total = len(index.ids)
    return _views(state, islice(found, query.offset, query.offset + query.limit), reachable), total


def grouped(state: State, query: GroupsQuery, reachable: Reachable = alone) -> Json:
    index, unread = state.chats, state.local.chats.unread
    if query.group:
        groups = [index.folders[find_folder(state, query.group).group]]
    else:
        groups = list(islice(listed_groups(state), query.offset, query.offset + query.groups))
    working = {
        group: sum(bool(current(state.conversations[each], reachable)) for each in chats)
        for group, chats in index.working.items()
    }
    counts = sum(working.values()), sum(map(len, unread.values()))
    return _rolled_up(len(index.ids), *counts) | {
        "totalGroups": len(groups) if query.group else len(index.groups),
        "groups": [
            group_view(state, each, working.get(each.id, 0))
            | {
                "chats": _views(
                    state, islice(_newest_first(state, each.id), query.limit), reachable
                )
            }
            for each in groups
        ],
    }


def group_view(state: State, group: Folder, working: int) -> Json:
    total = len(state.chats.in_group.get(group.id, ()))
    path = folder_path(state, group.id)
    view = {"id": group.id, "name": group.name, "kind": group.kind, "path": path}
    return view | _rolled_up(total, working, len(state.local.chats.unread.get(group.id, ())))


def folder_view(state: State, folder: Folder) -> Json:
    path, chats = folder_path(state, folder.id), len(state.chats.in_folder.get(folder.id, ()))
    return {"id": folder.id, "name": folder.name, "kind": folder.kind, "path": path, "chats": chats}


def _rolled_up(total: int, working: int, unread: int) -> Json:
    summary = "working" if working else "unread" if unread else "read"
    return {"activity": summary, "total": total, "working": working, "unread": unread}


def _newest_first(state: State, group: str) -> Iterator[str]:
    return (chat for _, chat in reversed(state.chats.in_group.get(group, ())))


def _filtered(
    state: State, group: str | None, project: str | None, wanted: str | None, reachable: Reachable
) -> list[str]:
    index = state.chats
    if project:
        candidates = index.in_project.get(project, set())
    elif wanted == "read":
        candidates = set(index.ids)
    else:
        marked = index.working if wanted == "working" else state.local.chats.unread
        candidates = set().union(*marked.values())
    chats = [
        chat
        for chat in map(state.conversations.__getitem__, candidates)
        if group in (None, index.group_of(chat))
        and wanted in (None, activity(state, chat, reachable))
    ]
    chats.sort(key=lambda chat: (chat.created_at, chat.id), reverse=True)
    chats.sort(key=lambda chat: index.folders[index.group_of(chat)].place)
    return [chat.id for chat in chats]


def _views(state: State, chats: Iterator[str], reachable: Reachable) -> list[Json]:
    return [chat_view(state, state.conversations[each], reachable) for each in chats]
