"""`eventsourcing`'s SQLite datastore, set up so that a commit means "on disk"."""

import sqlite3
from pathlib import Path

from eventsourcing.persistence import PersistenceError
from eventsourcing.sqlite import SQLiteConnection, SQLiteConnectionPool, SQLiteDatastore

# Opening a connection raises sqlite3's own errors; a transaction raises eventsourcing's.
STORE_ERRORS = (PersistenceError, sqlite3.Error)


class _Pool(SQLiteConnectionPool):
    wal = False

    def _create_connection(self) -> SQLiteConnection:
        # The stock connection caches one statement and leaves durability to SQLite's build.
        connection = sqlite3.connect(
            self.db_name, uri=True, check_same_thread=False, isolation_level=None
        )
        connection.row_factory = sqlite3.Row
        if self.wal:
            connection.execute("PRAGMA journal_mode=WAL")
            # Room for a batch's share of the tag index, which a catch-up writes all over.
            connection.execute("PRAGMA cache_size=-32000")
        for pragma in ("synchronous=FULL", "fullfsync=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")
        return SQLiteConnection(connection, max_age=None)


def open_datastore(path: Path, *, writable: bool, wal: bool = True) -> SQLiteDatastore:
    address = f"{path.absolute().as_uri()}?mode={'rwc' if writable else 'ro'}"
    datastore = SQLiteDatastore(address, originator_id_type="text")
    datastore.pool = pool = _Pool(db_name=address, max_overflow=64)
    pool.wal = writable and wal
    return datastore
