"""Everything that is folded from the log."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from hive.domain.assets.model import Assets
from hive.domain.conversations.index import ChatIndex
from hive.domain.conversations.model import Conversation, LocalChats
from hive.domain.progress.model import RunText
from hive.domain.settings.catalog import Value
from hive.domain.workspace import Workspace
from hive.log.codec import DamagedLog
from hive.log.events import Record, UnknownEvent


@dataclass(slots=True)
class Head:
    """The end of a subject's newest stream."""

    stream: str
    version: int
    term: int


@dataclass(slots=True)
class Local:
    node: str = ""
    settings: dict[str, Value] = field(default_factory=dict)
    cards_read: dict[str, int] = field(default_factory=dict)
    """`agent#card`: the workspace's revision when that agent read that card."""
    remembered_models: dict[str, str] = field(default_factory=dict)
    """By provider: the model that a chat was last changed to."""
    trusted: dict[str, str] = field(default_factory=dict)
    """The folders whose own configuration may run code, and since when."""
    erasing: dict[str, str] = field(default_factory=dict)
    """The tags whose text this node has yet to erase, each with the last event to call for it."""
    note_files: dict[str, dict[str, str]] = field(default_factory=dict)
    """By workspace and path: the revision that a note's file had when it was last synced."""
    run_texts: dict[str, RunText] = field(default_factory=dict)
    chats: LocalChats = field(default_factory=LocalChats)


@dataclass(slots=True)
class State:
    position: int = 0
    last_command: str = ""
    """With `position`, it ties a snapshot to the log that it came from."""
    heads: dict[str, Head] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    """For each node that wrote events of a newer Hive, the name of one."""
    workspaces: dict[str, Workspace] = field(default_factory=dict)
    conversations: dict[str, Conversation] = field(default_factory=dict)
    assets: Assets = field(default_factory=Assets)
    chats: ChatIndex = field(default_factory=ChatIndex)
    local: Local = field(default_factory=Local)

    def open_stream(self, record: Record, term: int) -> None:
        self.heads[record.subject] = Head(record.stream, 0, term)

    def evolve(self, record: Record) -> None:
        event = record.event
        event.fold(self, record)
        if type(event) is UnknownEvent:
            self.unreadable[record.node] = f"{event.stored_kind}, schema {event.stored_schema}"
        head = self.heads[record.subject]
        if record.version != head.version + 1:
            raise ValueError(f"{record.id} follows version {head.version} of its stream")
        head.version = record.version
        self.position = record.position
        self.last_command = record.command

    def replay(self, records: Iterable[Record]) -> "State":
        for record in records:
            try:
                self.evolve(record)
            except (LookupError, AttributeError, TypeError, ValueError, AssertionError) as error:
                raise DamagedLog(record.position, error) from error
        return self
