"""Who may read with a viewer token. A token is a signed id, so the log holds no secret."""

from hive.domain.state import Local, State
from hive.domain.subjects import LOCAL, LocalEvent
from hive.domain.transaction import Transaction
from hive.errors import Conflict, NotFound
from hive.log.events import Record, event


@event("viewer.added")
class ViewerAdded(LocalEvent):
    viewer: str
    name: str

    def apply(self, local: Local, record: Record) -> None:
        local.viewers[self.viewer] = {"name": self.name, "createdAt": record.at}


@event("viewer.revoked")
class ViewerRevoked(LocalEvent):
    viewer: str

    def apply(self, local: Local, record: Record) -> None:
        del local.viewers[self.viewer]


def add_viewer(tx: Transaction, name: str) -> str:
    if _find(tx.state, name):
        raise Conflict(f'There is already a viewer token named "{name}".')
    tx.emit(LOCAL, added := ViewerAdded(tx.new_id("v", 16), name))
    return added.viewer


def revoke_viewer(tx: Transaction, name: str) -> None:
    if (viewer := _find(tx.state, name)) is None:
        raise NotFound(f'There is no viewer token named "{name}".')
    tx.emit(LOCAL, ViewerRevoked(viewer))


def _find(state: State, name: str) -> str | None:
    wanted, viewers = name.strip().casefold(), state.local.viewers.items()
    return next((viewer for viewer, each in viewers if each["name"].casefold() == wanted), None)
