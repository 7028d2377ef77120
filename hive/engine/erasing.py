"""Carrying out the erasures that the log calls for. Every step can be repeated after a crash."""

import logging
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import starmap

import trio

from hive.domain.erasure import TextErased
from hive.domain.subjects import LOCAL
from hive.engine.engine import Engine
from hive.engine.loading import snapshots_of
from hive.errors import Failure
from hive.home import Home, try_lock
from hive.log.erasure import blank_in_place, empty_wal

Forget = Callable[[str], Awaitable[None]]
"""Removes what is kept of a tag outside the log and the snapshot."""

_POLL_SECONDS, _RETRY_SECONDS = 0.02, 5
_PATIENCE_SECONDS = 30

logger = logging.getLogger(__name__)


class Eraser:
    def __init__(self, engine: Engine, home: Home, *forget: Forget) -> None:
        self._engine, self._home, self._forget = engine, home, forget
        self._woken = trio.Event()
        self._obstacle = ""
        engine.listen(
            lambda _: self._woken.set() if engine.state.local.erasing else None, foreign=True
        )

    async def run(self) -> None:
        while True:
            while tags := dict(self._engine.state.local.erasing):
                try:
                    await self._erase(tags)
                except (Failure, OSError) as error:
                    self._obstacle = str(error)
                    logger.error("An erasure will be tried again: %s", error)
                    await trio.sleep(_RETRY_SECONDS)
            self._woken = trio.Event()
            await self._woken.wait()

    async def finished(self, tags: list[str]) -> None:
        def done() -> bool | None:
            return set(tags).isdisjoint(self._engine.state.local.erasing) or None

        with trio.move_on_after(_PATIENCE_SECONDS):
            await self._engine.until(["log"], done)
        if not done():
            raise Failure(
                f"It is deleted, but its text is not erased yet. {self._obstacle} "
                "Hive goes on with it, also after a restart."
            )

    async def _erase(self, tags: dict[str, str]) -> None:
        log = self._engine.log
        self._obstacle = "There is much of it."
        for tag in tags:
            for forget in self._forget:
                await forget(tag)
            # The log's calls block, so other requests get their turn between commits.
            for _ in blank_in_place(log, log.read(tag=tag)):
                await trio.lowlevel.checkpoint()
        await self._drop_snapshot()
        self._empty_diagnostics()
        self._obstacle = f"Another program is reading {log.path}."
        while not empty_wal(log):
            await trio.sleep(_POLL_SECONDS)
        await self._engine.insist(lambda tx: tx.emit(LOCAL, *starmap(TextErased, tags.items())))

    async def _drop_snapshot(self) -> None:
        """A process that is writing one holds the lock, and may have folded the text."""
        snapshots = snapshots_of(self._home)
        self._obstacle = "A snapshot is being written."
        with snapshots.lock.open("ab") as lock:
            while not try_lock(lock):
                await trio.sleep(_POLL_SECONDS)
            snapshots.drop()
        self._engine.writer.snapshot_position = 0
        folder = os.open(self._home.path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)

    def _empty_diagnostics(self) -> None:
        """A fault's report can quote anything, and does not say whose text it is."""
        for path in self._home.path.glob(f"{self._home.daemon_output.name}*"):
            with suppress(FileNotFoundError):
                os.truncate(path, 0)
