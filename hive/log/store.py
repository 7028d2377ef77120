"""The node's log: `eventsourcing`'s application recorder, with two indexes of our own."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from eventsourcing.sqlite import SQLiteApplicationRecorder

from hive import __version__
from hive.errors import Failure, NotSaved
from hive.log.codec import Row, from_row, parts, to_row
from hive.log.cursors import CREATE_CURSORS, CREATE_RUNS, SAVE_CURSOR, SAVE_RUN, Cursor
from hive.log.events import Record
from hive.log.sqlite import STORE_ERRORS, open_datastore

FORMAT = 1
"""Goes up when an older build could no longer read the tables or the envelope."""

END = 2**63 - 1
_FIRST_PAGE, _LARGEST_PAGE = 64, 1024
_SELECT = "SELECT rowid, originator_id, originator_version, topic, state FROM stored_events"
_INSERT = (
    "INSERT INTO stored_events"
    " (rowid, originator_id, originator_version, topic, state, tag, receipt, era)"
    " VALUES (?, ?, ?, ?, ?, ?, ?, ?1 >> 16)"
)
# The tag index is kept apart for each era of 65,536 positions, so that a batch of events
# writes to a few of its pages and not all over it. A lookup tries each era.
_TAGGED = """INDEXED BY by_tag WHERE tag = ? AND era IN (
    WITH RECURSIVE eras (era) AS (
        SELECT max(rowid) >> 16 FROM stored_events UNION ALL SELECT era - 1 FROM eras WHERE era
    ) SELECT era FROM eras
)"""


class NewerLog(Failure):
    def __init__(self, source: object, writer: str, why: str) -> None:
        super().__init__(
            f"{source} was written by Hive {writer} ({why}), and this is Hive {__version__}. "
            "Nothing was changed. Upgrade Hive to open it."
        )


def require_format(source: object, found: int, writer: str) -> None:
    if found > FORMAT:
        raise NewerLog(source, writer, f"log format {found}; this build reads up to {FORMAT}")


class EventLog(SQLiteApplicationRecorder):
    """Every call blocks. A position is a rowid, so rows are never deleted."""

    def __init__(self, path: Path, *, writable: bool = True) -> None:
        super().__init__(open_datastore(path, writable=writable))
        self.path = path
        if self.query("SELECT 1 FROM sqlite_master WHERE name = 'log_format'"):
            require_format(path, *self._format())
        elif writable:
            self._create()
        else:
            raise Failure(f"{path} is not a Hive log.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.datastore.close()

    def construct_create_table_statements(self) -> list[str]:
        return [
            *super().construct_create_table_statements(),
            "ALTER TABLE stored_events ADD COLUMN tag TEXT",
            "ALTER TABLE stored_events ADD COLUMN receipt TEXT",
            "ALTER TABLE stored_events ADD COLUMN era INTEGER",
            "CREATE INDEX by_tag ON stored_events (era, tag) WHERE tag IS NOT NULL",
            "CREATE INDEX by_receipt ON stored_events (receipt) WHERE receipt IS NOT NULL",
            CREATE_CURSORS,
            CREATE_RUNS,
            # Every later format keeps this table, so that any build can say who wrote the file.
            "CREATE TABLE log_format (format INTEGER, written_by TEXT)",
            f"INSERT INTO log_format VALUES ({FORMAT}, '{__version__}')",
        ]

    def written_by(self) -> str:
        return self._format()[1]

    def claim(self) -> None:
        """Note that this build is now the log's writer."""
        if self.written_by() != __version__:
            self._write("UPDATE log_format SET written_by = ?", [(__version__,)])

    def append(self, records: Sequence[Record]) -> None:
        """Commit all of the records, or none."""
        self._write(
            _INSERT,
            [
                (*to_row(each), each.event.tag(each.subject), each.receipt and each.receipt["key"])
                for each in records
            ],
        )

    def append_shipped(
        self, arrivals: Sequence[tuple[Record, bytes]], peer: str, cursor: Cursor, run: str
    ) -> None:
        """Commit a peer's events byte for byte, together with how far its log has been read."""
        rows = [
            (e.position, e.stream, e.version, parts(e.event)[0], body, e.event.tag(e.subject), None)
            for e, body in arrivals
        ]
        since = [(SAVE_RUN, (first.position, run)) for first, _ in arrivals[:1]]
        self._write(_INSERT, rows, (SAVE_CURSOR, (peer, *cursor)), *since)

    def retag(self, tags: dict[int, str | None]) -> None:
        self._write("UPDATE stored_events SET tag = ?2 WHERE rowid = ?1", list(tags.items()))

    def rows(self, after: int, limit: int) -> list[Row]:
        return self.query(f"{_SELECT} WHERE rowid > ? ORDER BY rowid LIMIT ?", after, limit)

    def command_of(self, stream: str, version: int) -> str:
        where = "WHERE originator_id = ? AND originator_version = ?"
        return from_row(self.query(f"{_SELECT} {where}", stream, version)[0]).command

    def read(
        self,
        after: int = 0,
        until: int = END,
        *,
        tag: str | None = None,
        kinds: Sequence[str] = (),
        newest_first: bool = False,
    ) -> Iterator[Record]:
        """Records in a range of positions, fetched a page at a time. `kinds` are globs."""
        order = "DESC" if newest_first else "ASC"
        source, by = ("WHERE 1", "") if tag is None else (_TAGGED, f"era {order},")
        of_kinds = f"AND ({' OR '.join('topic GLOB ?' for _ in kinds)})" if kinds else ""
        filters = [*([] if tag is None else [tag]), *kinds]
        statement = (
            f"{_SELECT} {source} {of_kinds} AND rowid > ? AND rowid <= ?"
            f" ORDER BY {by} rowid {order} LIMIT ?"
        )
        size = _FIRST_PAGE
        while True:
            rows: list[Row] = self.query(statement, *filters, after, until, size)
            yield from map(from_row, rows)
            if len(rows) < size:
                return
            last = rows[-1][0]
            after, until = (after, last - 1) if newest_first else (last, until)
            size = min(size * 4, _LARGEST_PAGE)

    def at(self, position: int) -> Record | None:
        return next(self.read(position - 1, position), None)

    def with_receipt(self, key: str) -> list[Record]:
        """The events of the command that carried this idempotency key."""
        for first in map(from_row, self.query(f"{_SELECT} WHERE receipt = ?", key)):
            assert first.receipt is not None
            return [first, *self.read(first.position, first.position + first.receipt["events"] - 1)]
        return []

    def damage(self) -> list[str]:
        """What SQLite finds wrong with the file's pages and indexes."""
        return [line for (line,) in self.query("PRAGMA integrity_check") if line != "ok"]

    def _format(self) -> tuple[int, str]:
        [(found, writer)] = self.query("SELECT format, written_by FROM log_format")
        return found, writer

    def _create(self) -> None:
        try:
            self.create_table()
        except STORE_ERRORS as error:
            raise Failure(f"Can't create the log {self.path}: {error}.") from error

    def size_of(self, tag: str) -> int:
        """The bytes of the events with that tag."""
        statement = f"SELECT total(length(state)) FROM stored_events {_TAGGED}"
        return int(self.query(statement, tag)[0][0])

    def query(self, statement: str, *parameters: object) -> list[Any]:
        try:
            with self.datastore.get_connection(commit=False) as connection:
                cursor = connection.cursor().sqlite_cursor
                cursor.row_factory = None
                return cursor.execute(statement, parameters).fetchall()
        except STORE_ERRORS as error:
            raise Failure(f"Can't read the log {self.path}: {error}.") from error

    def _write(
        self,
        statement: str,
        rows: Sequence[tuple[object, ...]],
        *also: tuple[str, tuple[object, ...]],
    ) -> None:
        try:
            with self.datastore.transaction(commit=True) as cursor:
                cursor.executemany(statement, rows)
                for each in also:
                    cursor.execute(*each)
        except STORE_ERRORS as error:
            raise NotSaved(
                f"The change was not saved: {error} ({self.path}). "
                "If the disk is full, free some space and try again."
            ) from error
