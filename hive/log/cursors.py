"""How far this node has read each peer's log.

`eventsourcing`'s tracking is one integer that can't go back, as it must when a peer is restored.
"""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from hive.log.store import EventLog

CREATE_CURSORS = "CREATE TABLE cursors (peer TEXT PRIMARY KEY, position INTEGER, mark TEXT)"
SAVE_CURSOR = "INSERT OR REPLACE INTO cursors VALUES (?, ?, ?)"


class Cursor(NamedTuple):
    position: int
    mark: str | None
    """Identifies the event at that position."""


START = Cursor(0, None)


def read_cursor(log: "EventLog", peer: str) -> Cursor:
    found = log.query("SELECT position, mark FROM cursors WHERE peer = ?", peer)
    return Cursor(*found[0]) if found else START
