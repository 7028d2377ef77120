"""The chat list, kept in order as it changes, so that no request scans the chats."""

from bisect import bisect_left, insort
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from operator import itemgetter
from typing import Literal, TypeVar

from hive.domain.conversations.model import Conversation

FolderKind = Literal["notes", "named", "external", "generated"]

NOTES = "notes"
"""The folder of Notes chats. Each node has its own vault."""
OTHERS = "others"
"""The group of the chats in generated folders, whose names would mean nothing to anyone."""

_RANK: dict[FolderKind, int] = {"notes": 0, "named": 1, "external": 1, "generated": 2}

K = TypeVar("K")
Place = tuple[int, str, str]
Row = tuple[str, str]
"""A time, such as that of a chat's creation, and the chat's id."""
_TIME = itemgetter(0)


@dataclass(frozen=True, slots=True)
class Folder:
    id: str
    kind: FolderKind
    name: str

    @property
    def group(self) -> str:
        return OTHERS if self.kind == "generated" else self.id

    @property
    def place(self) -> Place:
        return _RANK[self.kind], self.name.casefold(), self.id


def _built_in() -> dict[str, Folder]:
    return {
        NOTES: Folder(NOTES, "notes", "Notes"),
        OTHERS: Folder(OTHERS, "generated", "Other chats"),
    }


@dataclass(slots=True)
class ChatIndex:
    folders: dict[str, Folder] = field(default_factory=_built_in)
    deleted_folders: set[str] = field(default_factory=set)
    groups: list[Place] = field(default_factory=list)
    """Those that are listed: every named folder, and the others while they have chats."""
    in_group: dict[str, list[Row]] = field(default_factory=dict)
    in_folder: dict[str, set[str]] = field(default_factory=dict)
    in_project: dict[str, set[str]] = field(default_factory=dict)
    titled: dict[str, set[str]] = field(default_factory=dict)
    ids: list[str] = field(default_factory=list)
    recent: list[Row] = field(default_factory=list)
    """The last is the chat that was last created or sent to."""
    working: dict[str, set[str]] = field(default_factory=dict)
    """By group."""

    def group_of(self, chat: Conversation) -> str:
        return self.folders[chat.folder or ""].group

    def add_folder(self, folder: Folder) -> None:
        self.folders[folder.id] = folder
        self._relist(folder.group)

    def remove_folder(self, folder: str) -> None:
        self.deleted_folders.add(folder)
        if gone := self.folders.pop(folder, None):
            _discard_sorted(self.groups, gone.place)

    def add(self, chat: Conversation) -> None:
        group = self.group_of(chat)
        insort(self.in_group.setdefault(group, []), (chat.created_at, chat.id))
        insort(self.ids, chat.id)
        insort(self.recent, (chat.sent_at, chat.id), key=_TIME)
        mark(self.in_folder, chat.folder or "", chat.id, True)
        self.look_up_by_name(chat, True)
        self._relist(group)

    def remove(self, chat: Conversation) -> None:
        group = self.group_of(chat)
        _discard_sorted(self.in_group[group], (chat.created_at, chat.id))
        if not self.in_group[group]:
            del self.in_group[group]
        _discard_sorted(self.ids, chat.id)
        self._drop_recent(chat)
        mark(self.in_folder, chat.folder or "", chat.id, False)
        mark(self.working, group, chat.id, False)
        self.look_up_by_name(chat, False)
        self._relist(group)

    def look_up_by_name(self, chat: Conversation, wanted: bool) -> None:
        """Under its title and its project, which can change."""
        mark(self.titled, chat.shown_title.casefold(), chat.id, wanted)
        if chat.project:
            mark(self.in_project, chat.project, chat.id, wanted)

    def touch(self, chat: Conversation, at: str) -> None:
        if at >= chat.sent_at:
            self._drop_recent(chat)
            chat.sent_at = at
            insort(self.recent, (at, chat.id), key=_TIME)

    def _drop_recent(self, chat: Conversation) -> None:
        start = bisect_left(self.recent, chat.sent_at, key=_TIME)
        del self.recent[self.recent.index((chat.sent_at, chat.id), start)]

    def starting_with(self, prefix: str) -> Iterator[str]:
        later = map(self.ids.__getitem__, range(bisect_left(self.ids, prefix), len(self.ids)))
        return takewhile(lambda each: each.startswith(prefix), later)

    def groups_named(self, folded: str) -> Iterator[str]:
        for rank in sorted(set(_RANK.values())):
            start, end = (bisect_left(self.groups, (rank, folded, id)) for id in ("", "~"))
            yield from (group for _, _, group in self.groups[start:end])

    def _relist(self, group: str) -> None:
        folder = self.folders[group]
        _discard_sorted(self.groups, folder.place)
        if folder.kind == "named" or group in self.in_group:
            insort(self.groups, folder.place)


def mark(sets: dict[K, set[str]], key: K, chat: str, member: bool) -> None:
    """An empty set is never kept, so a key's presence says that it has members."""
    if member:
        sets.setdefault(key, set()).add(chat)
    elif members := sets.get(key):
        members.discard(chat)
        if not members:
            del sets[key]


S = TypeVar("S", str, Row, Place)


def _discard_sorted(items: list[S], item: S) -> None:
    at = bisect_left(items, item)
    if items[at : at + 1] == [item]:
        del items[at]
