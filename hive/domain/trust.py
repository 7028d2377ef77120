"""Which folders may run code through their own configuration (hooks, MCP servers, plugins)."""

from hive.domain.conversations.folders import folder_path
from hive.domain.conversations.model import Conversation
from hive.domain.state import Local, State
from hive.domain.subjects import LOCAL, LocalEvent
from hive.domain.transaction import Transaction
from hive.errors import NotFound
from hive.log.events import Record, event


@event("folder.trusted")
class FolderTrusted(LocalEvent):
    """It covers that folder alone, so that nothing cloned below it is trusted unseen."""

    path: str

    def apply(self, local: Local, record: Record) -> None:
        local.trusted[self.path] = record.at


@event("folder.trust_revoked")
class TrustRevoked(LocalEvent):
    path: str

    def apply(self, local: Local, record: Record) -> None:
        del local.trusted[self.path]


def trust(tx: Transaction, path: str) -> bool:
    """Gives whether that is new."""
    if new := path not in tx.state.local.trusted:
        tx.emit(LOCAL, FolderTrusted(path))
    return new


def revoke(tx: Transaction, path: str) -> None:
    if path not in tx.state.local.trusted:
        raise NotFound(f"{path} is not trusted. `hive trust list` shows the folders that are.")
    tx.emit(LOCAL, TrustRevoked(path))


def deciding_folder(state: State, conversation: Conversation) -> str:
    """The folder whose trust counts. A project's covers its agents' worktrees."""
    if conversation.agent:
        workspace = state.workspaces[conversation.workspace or ""]
        return workspace.folder_of(conversation.project)
    return folder_path(state, conversation.folder) or ""
