"""Blanking events' declared text in place: the only way in which a row ever changes."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace

from hive.errors import NotSaved
from hive.log.codec import build_event, parts, to_row
from hive.log.events import Receipt, Record, UnknownEvent
from hive.log.sqlite import STORE_ERRORS, open_datastore
from hive.log.store import EventLog

_BATCH = 500
_READ = "SELECT length(state) FROM stored_events WHERE rowid = ?"
_WRITE = "UPDATE stored_events SET state = ? WHERE rowid = ?"


def blanked(record: Record) -> Record:
    """Each text keeps its type, so the event still folds. A receipt loses its request's hash."""
    event, receipt = record.event, record.receipt
    if not isinstance(event, UnknownEvent):
        kind, schema, data = parts(event)
        blanks = {name: _blank(data[name]) for name in event.text_fields if name in data}
        event = build_event(kind, schema, data | blanks)
    if receipt:
        receipt = Receipt(key=receipt["key"], request="", result=None, events=receipt["events"])
    return replace(record, event=event, receipt=receipt)


def blank_in_place(log: EventLog, records: Iterable[Record]) -> Iterator[None]:
    """Blank the records, given oldest first, and their commands' receipts. It can be repeated.

    It yields after each commit. The WAL holds the text until `empty_wal` succeeds.
    """
    changed: dict[int, Record] = {}
    command = None
    for count, record in enumerate(records, 1):
        if (blank := blanked(record)).event != record.event:
            changed[record.position] = blank
            # A hash of the request would confirm a guess at the text.
            if record.command != command and (first := _with_receipt(log, record)):
                changed.setdefault(first.position, replace(first, receipt=blanked(first).receipt))
            command = record.command
        if count % _BATCH == 0:
            _overwrite(log, changed)
            changed = {}
            yield
    _overwrite(log, changed)
    yield


def empty_wal(log: EventLog) -> bool:
    """Gives False, without waiting, if a reader still needs the old pages."""
    try:
        with (
            closing(open_datastore(log.path, writable=True)) as store,
            store.get_connection(commit=False) as connection,
        ):
            cursor = connection.cursor()
            cursor.execute("PRAGMA busy_timeout=0")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            return not cursor.fetchone()[0]
    except STORE_ERRORS as error:
        raise NotSaved(f"Can't empty the WAL of {log.path}: {error}.") from error


def _blank(value: object) -> object:
    return type(value)() if isinstance(value, str | list | dict) else value


def _with_receipt(log: EventLog, record: Record) -> Record | None:
    """The record that holds its command's receipt, if there is one."""
    found: Record | None = None if record.actor["role"] == "hive" else record
    while found and found.command == record.command:
        if found.receipt:
            return found
        found = log.at(found.position - 1)
    return None


def _overwrite(log: EventLog, changed: dict[int, Record]) -> None:
    try:
        with log.datastore.transaction(commit=True) as cursor:
            for position, record in changed.items():
                cursor.execute(_READ, (position,))
                # A row that keeps its size is overwritten where it lies. Any other might make
                # SQLite move its neighbours, and leave stale copies of them in free space.
                cursor.execute(_WRITE, (to_row(record)[4].ljust(cursor.fetchone()[0]), position))
    except STORE_ERRORS as error:
        raise NotSaved(f"Can't erase from {log.path}: {error}.") from error
