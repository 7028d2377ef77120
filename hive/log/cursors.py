"""How far this node has read each peer's log.

`eventsourcing`'s tracking is one integer that can't go back, as it must when a peer is restored.
"""

from typing import TYPE_CHECKING, NamedTuple

import orjson

if TYPE_CHECKING:
    from hive.log.store import EventLog

CREATE_CURSORS = "CREATE TABLE cursors (peer TEXT PRIMARY KEY, position INTEGER, mark TEXT)"
SAVE_CURSOR = "INSERT OR REPLACE INTO cursors VALUES (?, ?, ?)"
CREATE_RUNS = "CREATE TABLE runs (since INTEGER PRIMARY KEY, run TEXT UNIQUE)"
"""The position of the first event that each run of this daemon took from a peer."""
SAVE_RUN = "INSERT OR IGNORE INTO runs VALUES (?, ?)"
_READ_MARK = (
    "SELECT originator_id, originator_version, state,"
    " (SELECT run FROM runs WHERE since <= ?1 ORDER BY since DESC LIMIT 1)"
    " FROM stored_events WHERE rowid = ?1"
)


class Cursor(NamedTuple):
    position: int
    mark: str | None
    """Identifies the log up to that position."""


START = Cursor(0, None)


def read_cursor(log: "EventLog", peer: str) -> Cursor:
    found = log.query("SELECT position, mark FROM cursors WHERE peer = ?", peer)
    return Cursor(*found[0]) if found else START


def read_mark(log: "EventLog", position: int) -> str | None:
    """The event alone would not do: a restored log can get it back at the same position."""
    for stream, version, body, run in log.query(_READ_MARK, position):
        return f"{stream}@{version} {orjson.loads(body)[3]} {run}"
    return None
