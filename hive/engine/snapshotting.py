"""Keeping the snapshot near the end of the log, so that start-up does not grow with it."""

import sys

import trio

from hive.engine.engine import Engine
from hive.home import Home

EVENTS_BETWEEN_SNAPSHOTS = 20_000
_PAUSE_SECONDS = 2
_FLOOD = 20_000


async def keep_snapshots(engine: Engine, home: Home) -> None:
    """Another process folds and saves, because pickling a large board would stall every reply."""
    position = engine.state.position
    while True:
        earlier, position = position, engine.state.position
        # In a catch-up, a snapshot would be out of date before it was written.
        if position - earlier < _FLOOD:
            if position - engine.writer.snapshot_position >= EVENTS_BETWEEN_SNAPSHOTS:
                engine.writer.snapshot_position = position
                command = [sys.executable, "-P", "-m", "hive.engine.loading", str(home.path)]
                await trio.run_process(command, check=False)
            await engine.past(position)
        await trio.sleep(_PAUSE_SECONDS)
