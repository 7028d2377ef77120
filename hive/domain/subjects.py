"""What an event is about decides which part of the state it changes."""

from typing import TYPE_CHECKING

from hive.log.events import Event, Record, event

if TYPE_CHECKING:
    from hive.domain.state import Local, State
    from hive.domain.workspace import Workspace

LOCAL = "local"
"""The subject of what belongs to this node alone and is never shipped."""
NODE = "node"
"""The subject of what a node tells the others: membership, notifications, requests."""


def is_workspace(subject: str) -> bool:
    return subject.startswith("w-")


class WorkspaceEvent(Event):
    def fold(self, state: "State", record: Record) -> None:
        workspace = state.workspaces[record.subject]
        workspace.revision += 1
        self.apply(workspace, record)

    def apply(self, workspace: "Workspace", record: Record) -> None:
        raise NotImplementedError


class LocalEvent(Event):
    def fold(self, state: "State", record: Record) -> None:
        self.apply(state.local, record)

    def apply(self, local: "Local", record: Record) -> None:
        raise NotImplementedError


@event("stream.opened")
class StreamOpened(Event):
    """The first event of every stream. `continues` is the subject's last event before it."""

    continues: str | None
    term: int


@event("node.created")
class NodeCreated(LocalEvent):
    def apply(self, local: "Local", record: Record) -> None:
        local.node = record.node
