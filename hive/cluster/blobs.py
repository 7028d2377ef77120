"""The blobs that this node's state refers to: kept while it does, and fetched while missing."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import trio

from hive.log.blobs import BlobStore, blob_name

Claim = tuple[str, str]
"""A blob's name, and the id of the event that refers to it."""
Add = Callable[[Sequence[bytes]], Awaitable[list[str]]]

BATCH_BYTES = 4 * 2**20


class Blobs:
    """Every owner must have called `hold` before the first `sweep`."""

    def __init__(self, store: BlobStore) -> None:
        self.claims: dict[str, set[Claim]] = {}
        """By subject. A set is replaced, never changed."""
        self.missing: set[str] = set()
        self.arrivals = 0
        self.changed = trio.Event()
        """Set, and replaced, when a claim or a blob comes or goes."""
        self._store = store
        self._stored = store.recover()
        self._users: Counter[str] = Counter()
        self._unused = set(self._stored)

    def __contains__(self, name: str) -> bool:
        return name in self._stored

    def hold(self, subject: str, claims: set[Claim]) -> None:
        """These are now all of the subject's claims."""
        if claims == (before := self.claims.get(subject, set())):
            return
        self.claims[subject] = claims
        if not claims:
            del self.claims[subject]
        self._users.update(name for name, _ in claims - before)
        self.missing.update(name for name, _ in claims - before if name not in self._stored)
        self._release(name for name, _ in before - claims)
        self.wake()

    @contextmanager
    def adding(self) -> Iterator[Add]:
        """What is added stays until the block ends, by when an event should refer to it."""
        pinned: list[str] = []

        async def add(contents: Sequence[bytes]) -> list[str]:
            names = await trio.to_thread.run_sync(lambda: list(map(blob_name, contents)))
            pinned.extend(names)
            self._users.update(names)
            if new := {n: c for n, c in zip(names, contents, strict=True) if n not in self}:
                await trio.to_thread.run_sync(self._store.put, new)
                self._stored.update(new)
                self.missing.difference_update(new)
                self.arrivals += 1
                self.wake()
            return names

        try:
            yield add
        finally:
            self._release(pinned)

    async def read(self, names: Iterable[str]) -> dict[str, bytes]:
        """Those of them that are here, stopping once they fill a batch."""
        here = [name for name in names if name in self]
        found = await trio.to_thread.run_sync(self._read, here)
        if lost := {name for name, content in found.items() if content is None}:
            self._stored -= lost
            self._unused |= lost
            self.missing |= lost & self._users.keys()
            self.wake()
        return {name: content for name, content in found.items() if content is not None}

    async def sweep(self) -> None:
        """Remove what nothing refers to."""
        while self._unused:
            if (name := self._unused.pop()) not in self._users:
                self._stored.discard(name)
                self._store.remove(name)
            await trio.lowlevel.checkpoint()

    def wake(self) -> None:
        self.changed.set()
        self.changed = trio.Event()

    def _read(self, names: list[str]) -> dict[str, bytes | None]:
        found, size = {}, 0
        for name in names:
            found[name] = content = self._store.get(name)
            if (size := size + len(content or b"")) >= BATCH_BYTES:
                break
        return found

    def _release(self, names: Iterable[str]) -> None:
        for name in names:
            self._users[name] -= 1
            if not self._users[name]:
                del self._users[name]
                self.missing.discard(name)
                self._unused.add(name)
                self.wake()
