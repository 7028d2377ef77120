"""State from a snapshot and the log's tail. Run as a module, it writes a new snapshot."""

import fcntl
import gc
import pickle
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import hive.domain
from hive.domain.rules import register_events
from hive.domain.state import History, State
from hive.home import Home
from hive.log.events import Record
from hive.log.snapshots import Snapshots
from hive.log.store import EventLog, NewerLog


@cache
def state_shape() -> str:
    """Changes with any change to the rules, so that no snapshot outlives the code that made it."""
    checksum = 0
    for source in sorted(Path(hive.domain.__file__).parent.rglob("*.py")):
        checksum = zlib.crc32(source.read_bytes(), checksum)
    return f"{checksum:08x}"


def snapshots_of(home: Home) -> Snapshots:
    return Snapshots(home.snapshots, state_shape())


def fold(records: Iterable[Record], history: History | None = None) -> State:
    """State from nothing."""
    register_events()
    with _collector_paused():
        return State().replay(records, history)


def load_state(log: EventLog, snapshots: Snapshots) -> tuple[State, int]:
    """The present state, and the position of the snapshot that it started from."""
    register_events()
    with _collector_paused():
        state = _from_snapshot(log, snapshots) or State()
        start = state.position
        try:
            return state.replay(log.read(start), log.read), start
        finally:
            # Also when the fold fails, since what follows an unknown event can look like damage.
            if unknown := state.unreadable.get(state.local.node):
                raise NewerLog(log.path, log.written_by(), f"it holds the event {unknown}")


def save_state(state: State, snapshots: Snapshots) -> None:
    snapshots.save(state.position, pickle.dumps(state, pickle.HIGHEST_PROTOCOL))


def _from_snapshot(log: EventLog, snapshots: Snapshots) -> State | None:
    if (saved := snapshots.load()) is None:
        return None
    state: State = pickle.loads(saved)
    # A log restored from a backup may be shorter than its snapshot, or have gone another way.
    last = log.at(state.position)
    return state if last and last.command == state.last_command else None


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A fold makes millions of objects and no cycles; looking for them doubles its time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _write_snapshot(home: Home) -> None:
    snapshots = snapshots_of(home)
    with snapshots.lock.open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with EventLog(home.log, writable=False) as log:
            save_state(load_state(log, snapshots)[0], snapshots)


if __name__ == "__main__":
    _write_snapshot(Home(sys.argv[1]))
