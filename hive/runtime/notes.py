"""Keeps each workspace's note files and its note events in step, in both directions."""

import logging
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

import trio

from hive.domain.callers import HIVE
from hive.domain.cluster.homes import WorkspaceMoved
from hive.domain.notes.editing import current_revision, synced_revisions, take_in
from hive.domain.notes.events import FileSynced, NoteEvent
from hive.domain.notes.model import revision_of
from hive.domain.notes.paths import is_note_path
from hive.domain.projects.events import WorkspaceCreated
from hive.domain.subjects import LOCAL
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace
from hive.engine.engine import Engine
from hive.errors import Conflict, Elsewhere, HiveError, NotSaved
from hive.log.events import Record
from hive.runtime.folder_watch import EVERYTHING, FolderWatch
from hive.runtime.note_files import NoteFiles, Stamp

_ATTEMPTS = 3
_FEW = 20

logger = logging.getLogger(__name__)


class SharedFolder:
    """A file is only written over while it holds what the log says was last synced."""

    def __init__(self, engine: Engine, workspace: str) -> None:
        self._engine = engine
        self._id = workspace
        self._lock = trio.Lock()
        self._settled: dict[str, tuple[Stamp | None, int | None]] = {}
        """Each file's stamp and its note's order when they were last compared."""
        self.path = self._workspace.path
        self.files = NoteFiles(self.path)

    @property
    def _workspace(self) -> Workspace:
        return self._engine.state.workspaces[self._id]

    @property
    def _synced(self) -> dict[str, str]:
        return synced_revisions(self._engine.state, self._id, self.path)

    @property
    def _in_use(self) -> bool:
        return self._engine.state.hosts(self._workspace) and self._workspace.path == self.path

    async def refresh(self, path: str | None = None) -> None:
        """Before a read: record any edit by hand, of one note or of all."""
        async with self._lock:
            # The log's copy stays readable when the folder is gone or the disk is full.
            with suppress(OSError, NotSaved, Elsewhere):
                await self._sync(path)

    @asynccontextmanager
    async def changing(self, path: str | None = None) -> AsyncIterator[None]:
        """Around a write: record any edit by hand first, and bring the files up to date after."""
        async with self._lock:
            try:
                await self._sync(path)
            except OSError as error:
                raise Conflict(f"Can't use {error.filename}: {error.strerror}.") from error
            yield
            try:
                await self._sync(path)
            except (OSError, HiveError) as error:
                logger.warning("A note is saved in the log, but not yet in its file: %s", error)

    async def _sync(self, path: str | None) -> None:
        if not self._in_use:
            return  # The files are on the home's disk.
        if not self.files.root.is_dir():
            await self._rebuild()
        if path is None:
            await self._sync_all()
        else:
            await self._sync_file(path)

    async def _rebuild(self) -> None:
        """A missing folder is no order to delete every note: its files are written again."""

        def forget(tx: Transaction) -> None:
            tx.emit(LOCAL, *[FileSynced(self._id, self.path, path, None) for path in self._synced])

        os.stat(self._workspace.path)  # Not while the workspace itself is away.
        if self._synced:
            await self._engine.submit(HIVE, forget)
        self.files.create()
        self._settled.clear()
        await self._sync_all()

    async def _sync_all(self) -> None:
        self.files.create()
        stamps = dict(self.files.scan())
        known = {*self._workspace.notes, *self._synced}
        paths = known | stamps.keys()
        self._settled = {path: seen for path, seen in self._settled.items() if path in paths}
        # Deletions first, to make room; then oldest first, which keeps handovers in order.
        for path in sorted(paths, key=lambda each: (stamps.get(each, ())[:1], each)):
            if self._settled.get(path) == (seen := (stamps.get(path), self._order(path))):
                continue
            try:
                await self._sync_file(path)
            except (OSError, NotSaved):
                continue  # It may work next time.
            except HiveError:
                self._settled[path] = seen  # Not a note. Asking for it by name says why.

    async def _sync_file(self, path: str) -> None:
        engine = self._engine
        for _ in range(_ATTEMPTS):
            await trio.lowlevel.checkpoint()
            stamp, found = self.files.stamp(path), self.files.read(path)
            on_disk = None if found is None else revision_of(found)
            if on_disk != self._synced.get(path):
                await engine.submit(HIVE, partial(self._take_in, path, found))
            if on_disk == current_revision(self._workspace, path):
                self._settled[path] = (stamp, self._order(path))
                return
            note = self._workspace.notes.get(path)
            content = note.content if note else None
            if self.files.replace(path, content, stamp):
                await engine.submit(HIVE, partial(self._wrote, path, content))
                return
        raise Conflict(f"Another program keeps changing {path}. Try again.")

    def _take_in(self, path: str, found: str | None, tx: Transaction) -> None:
        if not self._in_use:
            raise Conflict("The workspace has just moved. Try again.")
        take_in(tx, self._workspace, path, found)

    def _wrote(self, path: str, content: str | None, tx: Transaction) -> None:
        tx.emit(
            LOCAL,
            FileSynced(
                self._id, self.path, path, None if content is None else revision_of(content)
            ),
        )

    def _order(self, path: str) -> int | None:
        note = self._workspace.notes.get(path)
        return note.order if note else None


class Notes:
    def __init__(self, engine: Engine, nursery: trio.Nursery) -> None:
        self.on_skills_change: Callable[[], None] = lambda: None
        self._engine = engine
        self._nursery = nursery
        self._folders: dict[str, SharedFolder] = {}
        self._watches: dict[str, FolderWatch] = {}
        engine.listen(self._committed, foreign=True)
        for workspace in engine.state.hosted():
            self.folder(workspace.id)

    def folder(self, workspace: str) -> SharedFolder:
        state = self._engine.state
        found, known = state.workspaces[workspace], self._folders.get(workspace)
        if known and not (state.hosts(found) and known.path == found.path):
            self._watches.pop(workspace).scope.cancel()
            del self._folders[workspace]
            known = None
        if not state.hosts(found):
            return SharedFolder(self._engine, workspace)
        if known is None:
            self._folders[workspace] = known = SharedFolder(self._engine, workspace)
            self._watches[workspace] = FolderWatch(known.files.root.parent)
            self._nursery.start_soon(self._follow, known, self._watches[workspace])
        return known

    def _committed(self, records: list[Record]) -> None:
        for record in records:
            if isinstance(event := record.event, NoteEvent | WorkspaceCreated | WorkspaceMoved):
                self.folder(record.subject)
                if isinstance(event, NoteEvent) and record.subject in self._folders:
                    self._watches[record.subject].poke(f"shared/{event.path}")

    async def _follow(self, folder: SharedFolder, watch: FolderWatch) -> None:
        async def changed(paths: set[str]) -> None:
            if any(each.partition("/")[0] == "skills" for each in paths):
                self.on_skills_change()
            inside = {each.removeprefix("shared/") for each in paths if each.startswith("shared/")}
            notes = set(filter(is_note_path, inside))
            # A folder that came or went stands for files that are not named.
            only_files = not paths & {EVERYTHING, "shared"} and all(
                map(folder.files.is_file, notes)
            )
            if not only_files or len(notes) > _FEW:
                await quietly(None)
                return
            for path in sorted(notes):
                await quietly(path)

        async def quietly(path: str | None) -> None:
            with suppress(HiveError):  # It is no note. Asking for it by name says why.
                await folder.refresh(path)

        with watch.scope:
            await watch.run(changed)
