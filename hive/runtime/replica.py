"""One chat folder on this node's disk: recording its edits, and writing those of other nodes."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

import orjson
import trio

from hive.cluster.blobs import BATCH_BYTES, Add, Blobs
from hive.domain.callers import HIVE
from hive.domain.manifests.changes import Step, edits_of, record_edits, settled, steps
from hive.domain.manifests.layout import layout
from hive.domain.manifests.model import FOLDER, Content, Item
from hive.engine.engine import Engine
from hive.home import write_whole
from hive.runtime import replica_files
from hive.runtime.accounts import Account

_MOST_AT_ONCE = 2000


class Replica:
    """It serves one pass. The index keeps the base between passes; losing it deletes nothing."""

    def __init__(
        self, engine: Engine, blobs: Blobs, folder: str, root: str, account: Account, index: Path
    ) -> None:
        self.problems: dict[str, str] = {}
        """By path, and under "" for the whole folder."""
        self._engine, self._blobs, self._account = engine, blobs, account
        self._folder, self._root, self._index = folder, root, index
        self._base: dict[str, Item] = {}
        self._stamps: dict[str, str] = {}
        self._marked = False
        self._saved: tuple[object, ...] = ()

    async def load(self) -> None:
        if not (saved := await trio.to_thread.run_sync(_read_index, self._index)):
            return
        # An index that is newer than a restored log knows versions that the manifest does not.
        if saved["root"] == self._root and self._mark(saved["position"]) == saved["mark"]:
            self._marked, self._stamps = saved["marked"], saved["stamps"]
            self._base = {
                path: Item(Content(blob, executable), tuple(versions))
                for path, (blob, executable, versions) in saved["base"].items()
            }
            self._saved = (self._marked, self._stamps, self._base)

    async def record(self, private: Sequence[str]) -> None:
        """Read the files that changed, and put their changes in the log."""
        listing = await self._account.do(replica_files.scan, self._root, private)
        if not listing["marked"]:
            if self._marked:
                self._base, self._stamps, self._marked = {}, {}, False
                await self._save()
            self._marked = await self._account.do(replica_files.mark, self._root)
        else:
            self._marked = True
        if listing["excess"]:
            self.problems[""] = (
                f"It is over the limit of {listing['excess']}, so its changes stay on this node."
            )
            return
        self.problems |= listing["skipped"]
        found, unread = dict.fromkeys(listing["folders"], FOLDER), {}
        for path, (size, stamp) in listing["files"].items():
            known = self._base.get(path) if stamp and stamp == self._stamps.get(path) else None
            if known and (known.content.blob or "") in self._blobs:
                found[path] = known.content
            else:
                unread[path] = size
        with self._blobs.adding() as add:
            for paths in _batches(unread):
                found |= await self._read(paths, add)
            if edits := edits_of(self._base, found, self.problems):
                self._base = await self._engine.submit(
                    HIVE, lambda tx: record_edits(tx, self._folder, self._base, edits)
                )
        self._stamps = {
            path: stamp for path, (_, stamp) in listing["files"].items() if path in found
        }
        await self._save()

    async def update(self) -> list[str]:
        """Make the disk as the manifest says. Gives the paths whose content has not arrived."""
        manifest = self._engine.state.manifests.get(self._folder)
        shown = await trio.to_thread.run_sync(layout, dict(manifest.versions) if manifest else {})
        wanted = steps(self._base, shown)
        awaited = [each.path for each in wanted if not self._is_possible(each)]
        possible = list(filter(self._is_possible, wanted))
        taken: list[Step] = []
        try:
            while possible:
                possible = await self._take(possible, taken)
        finally:
            self._base = settled(self._base, shown, taken)
            stale = {each.path for each in taken}
            self._stamps = {path: x for path, x in self._stamps.items() if path not in stale}
            with trio.CancelScope(shield=True):
                await self._save()
        return awaited

    async def _read(self, paths: list[str], add: Add) -> dict[str, Content]:
        contents, executable = {}, {}
        files = await self._account.do(replica_files.read, self._root, paths)
        for path, (encoded, executable[path], problem) in zip(paths, files, strict=True):
            if encoded is None:
                self.problems[path] = problem
            else:
                contents[path] = await trio.to_thread.run_sync(base64.b64decode, encoded)
        names = zip(contents, await add(list(contents.values())), strict=True)
        return {path: Content(name, executable[path]) for path, name in names}

    def _is_possible(self, step: Step) -> bool:
        return _blob(step) is None or (_blob(step) or "") in self._blobs

    async def _take(self, wanted: list[Step], taken: list[Step]) -> list[Step]:
        """Take as many as make a batch, and give the rest."""
        first = wanted[:_MOST_AT_ONCE]
        contents = await self._blobs.read(dict.fromkeys(filter(None, map(_blob, first))))
        batch, changes, count = [], [], 0
        for step in first:
            if (blob := _blob(step)) is None or blob in contents:
                before, after = (x and astuple(x) for x in (step.before, step.after))
                batch.append(step)
                changes.append((step.path, before, after, contents.get(blob or "", b"")))
            elif blob in self._blobs:
                break
            count += 1
        outcomes = await self._account.do(replica_files.apply, self._root, changes)
        for step, problem in zip(batch, outcomes, strict=True):
            if problem is None:
                taken.append(step)
            elif (step.before, step.after) != (FOLDER, None):  # It holds what is not replicated.
                self.problems.setdefault(step.path, problem)
        return wanted[count:]

    def _mark(self, position: int) -> str | None:
        record = self._engine.log.at(position)
        return record.id if record else None

    async def _save(self) -> None:
        if (now := (self._marked, self._stamps, self._base)) == self._saved:
            return
        position, user = (
            self._engine.state.position,
            "" if self._account.is_own else self._account.name,
        )
        saved = {
            "root": self._root,
            "user": user,
            "position": position,
            "mark": self._mark(position),
        }

        def write() -> None:
            base = {
                p: (x.content.blob, x.content.executable, x.versions) for p, x in now[2].items()
            }
            self._index.parent.mkdir(mode=0o700, exist_ok=True)
            whole = saved | {"marked": now[0], "stamps": now[1], "base": base}
            write_whole(self._index, orjson.dumps(whole))

        await trio.to_thread.run_sync(write)
        self._saved = now


def owner_of(index: Path) -> str:
    """The account that last worked in the folder, whose chats may be gone. Blank: the daemon's."""
    return str(_read_index(index).get("user", ""))


def _read_index(index: Path) -> dict[str, Any]:
    try:
        return dict(orjson.loads(index.read_bytes()))
    except (FileNotFoundError, orjson.JSONDecodeError):
        return {}


def _blob(step: Step) -> str | None:
    return step.after.blob if step.after else None


def _batches(sizes: Mapping[str, int]) -> Iterator[list[str]]:
    batch, total = [], 0
    for path, size in sizes.items():
        batch.append(path)
        if (total := total + size) >= BATCH_BYTES or len(batch) == _MOST_AT_ONCE:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
