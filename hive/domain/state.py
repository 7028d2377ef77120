"""Everything that is folded from the log."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from hive.domain.assets.model import Assets
from hive.domain.cluster.model import LocalCluster, Membership
from hive.domain.conversations.index import ChatIndex
from hive.domain.conversations.model import Conversation, LocalChats
from hive.domain.manifests.model import Manifest
from hive.domain.progress.model import RunText
from hive.domain.settings.model import Value
from hive.domain.subjects import StreamOpened, is_workspace
from hive.domain.workspace import Workspace
from hive.log.codec import DamagedLog
from hive.log.events import Record, UnknownEvent

History = Callable[[], Iterable[Record]]
"""Gives the records again from the start, for when a workspace's history forks."""

FOLD_ERRORS = (LookupError, AttributeError, TypeError, ValueError, AssertionError)


@dataclass(frozen=True, slots=True)
class Head:
    """The stream that a subject's next event follows: a workspace's highest term, else our own."""

    stream: str
    term: int

    def outranks(self, other: "Head") -> bool:
        # A stream's id has its node next, which breaks a tie.
        return (self.term, self.stream) > (other.term, other.stream)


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
    viewers: dict[str, dict[str, str]] = field(default_factory=dict)
    """By id: each viewer token's name, and when it was made."""
    chats: LocalChats = field(default_factory=LocalChats)
    leaving: dict[str, str] = field(default_factory=dict)
    """Where this node still has a copy of a chat folder that another node deleted."""
    cluster: LocalCluster = field(default_factory=LocalCluster)


@dataclass(slots=True)
class State:
    position: int = 0
    last_command: str = ""
    """With `position`, it ties a snapshot to the log that it came from."""
    versions: dict[str, int] = field(default_factory=dict)
    """The last version of every stream."""
    heads: dict[str, Head] = field(default_factory=dict)
    terms: dict[str, dict[str, str | None]] = field(default_factory=dict)
    """For each workspace, its streams and the event that each continues."""
    closed: set[str] = field(default_factory=set)
    """Terms below their workspace's highest. What more comes on them is outside its history."""
    cluster: Membership = field(default_factory=Membership)
    unreadable: dict[str, str] = field(default_factory=dict)
    """For each node that wrote events of a newer Hive, the name of one."""
    workspaces: dict[str, Workspace] = field(default_factory=dict)
    conversations: dict[str, Conversation] = field(default_factory=dict)
    assets: Assets = field(default_factory=Assets)
    chats: ChatIndex = field(default_factory=ChatIndex)
    manifests: dict[str, Manifest] = field(default_factory=dict)
    """By chat folder."""
    local: Local = field(default_factory=Local)

    def hosts(self, workspace: Workspace) -> bool:
        """Only its home writes to a workspace, and runs its effects and timers."""
        return workspace.home == self.local.node

    def hosted(self) -> list[Workspace]:
        return [each for each in self.workspaces.values() if self.hosts(each)]

    def last_event(self, stream: str) -> str:
        return f"{stream}@{self.versions[stream]}"

    def ancestry(self, stream: str) -> dict[str, int]:
        """The history that ends with a workspace's stream: each stream's last version in it."""
        continues = self.terms[stream.partition("/")[0]]
        found = {stream: self.versions[stream]}
        while earlier := continues[stream]:
            stream, _, version = earlier.rpartition("@")
            found[stream] = int(version)
        return found

    def outside(self, workspace: str) -> int:
        """How many of a workspace's events are not in its live history."""
        live = self.ancestry(self.heads[workspace].stream)
        return sum(self.versions[each] - live.get(each, 1) for each in self.terms[workspace])

    def evolve(self, record: Record, history: History | None = None) -> None:
        stream, event = record.stream, record.event
        if record.version != self.versions.get(stream, 0) + 1:
            raise ValueError(f"{record.id} follows version {self.versions.get(stream, 0)}")
        self.versions[stream] = record.version
        if record.version == 1:
            self._open(record, history)
        elif type(event) is UnknownEvent:
            self.unreadable[record.node] = f"{event.stored_kind}, schema {event.stored_schema}"
        elif stream not in self.closed:
            try:
                event.fold(self, record)
            except FOLD_ERRORS:
                # What follows a newer Hive's event may rest on it, and must still be passed on.
                own = record.node == self.local.node
                if not (record.node in self.unreadable if own else self.unreadable):
                    raise
        self.position = record.position
        self.last_command = record.command

    def replay(self, records: Iterable[Record], history: History | None = None) -> "State":
        for record in records:
            try:
                self.evolve(record, history)
            except FOLD_ERRORS as error:
                raise DamagedLog(record.position, error) from error
        return self

    def _open(self, record: Record, history: History | None) -> None:
        opened, subject = record.event, record.subject
        if not isinstance(opened, StreamOpened):
            raise ValueError(f"{record.stream} does not begin with stream.opened")
        head = self.heads.get(subject)
        if not is_workspace(subject):
            if self.local.node in ("", record.node):
                self.heads[subject] = Head(record.stream, opened.term)
            return
        earlier, _, version = (opened.continues or "").rpartition("@")
        terms = self.terms.setdefault(subject, {})
        if (head or earlier) and (earlier not in terms or int(version) > self.versions[earlier]):
            raise ValueError(f"{record.stream} continues {opened.continues}, which is not here")
        terms[record.stream] = opened.continues
        if head and head.outranks(Head(record.stream, opened.term)):
            self.closed.add(record.stream)
            return
        self.heads[subject] = Head(record.stream, opened.term)
        if head:
            self.closed.add(head.stream)
            if opened.continues != self.last_event(head.stream):
                self._fold_again(record, history)
            self.workspaces[subject].home = record.node

    def _fold_again(self, opened: Record, history: History | None) -> None:
        """The new term parts from what was folded, so fold the workspace along its ancestry."""
        if history is None:
            raise ValueError("its history forks here, and it can't be read a second time")
        live, subject = self.ancestry(opened.stream), opened.subject
        again = State(unreadable=self.unreadable)
        for record in history():
            if record.position >= opened.position:
                break
            asked = (
                record.event.kind == "request.made" and vars(record.event)["workspace"] == subject
            )
            if asked or 1 < record.version <= live.get(record.stream, 0):
                again.versions[record.stream] = record.version - 1
                again.evolve(record)
        self.workspaces[subject] = again.workspaces[subject]
