"""Being told of changes under a folder, at next to no cost while there are none.

It uses watchfiles' backend: `awatch` neither says when it has begun nor heeds trio's cancellation.
"""

import logging
import os
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import trio
from watchfiles._rust_notify import RustNotify

EVERYTHING = "."
_QUIET_MS, _LONGEST_BATCH_MS = 100, 1000

logger = logging.getLogger(__name__)


class FolderWatch:
    def __init__(self, folder: Path) -> None:
        self.scope = trio.CancelScope()
        self._folder = folder
        self._poked = trio.Event()
        self._paths = {EVERYTHING}
        self._watched: trio.CancelScope | None = None

    def poke(self, *paths: str) -> None:
        self._paths.update(paths)
        self._poked.set()

    async def run(self, changed: Callable[[set[str]], Awaitable[None]]) -> None:
        """Call `changed` with the relative paths that changed or were poked."""
        async with trio.open_nursery() as nursery:
            while True:
                paths, self._paths, self._poked = self._paths, set(), trio.Event()
                await changed(paths)
                if (
                    self._watched is None
                    and self._folder.is_dir()
                    and not self._folder.is_symlink()
                ):
                    self._begin(nursery)
                await self._poked.wait()

    def _begin(self, nursery: trio.Nursery) -> None:
        self._watched = scope = trio.CancelScope()
        try:
            watcher = RustNotify([str(self._folder)], False, False, 0, True, True)
        except (OSError, RuntimeError) as error:
            logger.warning("Can't watch %s, so edits are found on use: %s", self._folder, error)
            return
        nursery.start_soon(self._watch, watcher, scope)
        self.poke(EVERYTHING)  # For what changed before the watch began.

    async def _watch(self, watcher: RustNotify, scope: trio.CancelScope) -> None:
        stop = threading.Event()

        async def receive() -> None:
            arguments = (_LONGEST_BATCH_MS, _QUIET_MS, 0, stop)
            limiter = trio.CapacityLimiter(1)  # It never returns its thread to the shared pool.
            while not scope.cancel_called:
                changes = None
                # The backend gives up on a name that is not UTF-8; watching afresh gets past it.
                with suppress(OSError, RuntimeError):
                    changes = await trio.to_thread.run_sync(
                        watcher.watch, *arguments, limiter=limiter
                    )
                paths = {path for _, path in changes} if isinstance(changes, set) else set()
                if not paths or str(self._folder) in paths:
                    scope.cancel()
                self.poke(*(os.path.relpath(each, self._folder) for each in paths))

        with watcher:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(receive)
                try:
                    with scope:
                        await trio.sleep_forever()
                finally:
                    stop.set()
        self._watched = None
        self.poke(EVERYTHING)
