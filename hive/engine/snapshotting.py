"""Keeping the snapshot near the end of the log, so that start-up does not grow with it."""

import sys

import trio

from hive.engine.engine import Engine
from hive.home import Home

EVENTS_BETWEEN_SNAPSHOTS = 20_000
_PAUSE_SECONDS = 2


async def keep_snapshots(engine: Engine, home: Home) -> None:
    """Another process folds and saves, because pickling a large board would stall every reply."""
    while True:
        position = engine.state.position
        if position - engine.writer.snapshot_position >= EVENTS_BETWEEN_SNAPSHOTS:
            engine.writer.snapshot_position = position
            command = [sys.executable, "-P", "-m", "hive.engine.loading", str(home.path)]
            await trio.run_process(command, check=False)
        await engine.past(position)
        await trio.sleep(_PAUSE_SECONDS)
