"""The newest folded state, in a file of its own that can be deleted at any time."""

import zlib
from contextlib import closing, suppress
from pathlib import Path

from eventsourcing.persistence import StoredEvent
from eventsourcing.sqlite import SQLiteAggregateRecorder

from hive.log.sqlite import STORE_ERRORS, open_datastore

_NAME = "state"


class Snapshots:
    """`shape` identifies the code that folded the state; another shape's snapshot is not used."""

    def __init__(self, path: Path, shape: str) -> None:
        self.path = path
        self.lock = path.with_suffix(".lock")
        """Held while another process makes one, so that erasure can wait for it."""
        self._draft = path.with_suffix(".draft")
        self._shape = shape

    def load(self) -> bytes | None:
        with suppress(*STORE_ERRORS), closing(open_datastore(self.path, writable=False)) as store:
            for stored in SQLiteAggregateRecorder(store).select_events(_NAME, desc=True, limit=1):
                if isinstance(stored.state, bytes) and stored.topic == self._seal(stored.state):
                    return stored.state
        return None

    def save(self, position: int, state: bytes) -> None:
        """A snapshot only saves time, so failing to write one is no error."""
        _remove(draft := self._draft)
        with suppress(OSError, *STORE_ERRORS):
            with closing(open_datastore(draft, writable=True, wal=False)) as store:
                recorder = SQLiteAggregateRecorder(store)
                recorder.create_table()
                recorder.insert_events([StoredEvent(_NAME, position, self._seal(state), state)])
            draft.replace(self.path)
        _remove(draft)

    def drop(self) -> None:
        _remove(self.path)
        _remove(self._draft)

    def _seal(self, state: bytes) -> str:
        return f"{self._shape}:{zlib.crc32(state):08x}"


def _remove(path: Path) -> None:
    path.unlink(missing_ok=True)
    path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
