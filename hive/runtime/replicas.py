"""Keeping this node's chat folders in step with the cluster's. Alone, a node scans nothing."""

import logging
import os
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import trio

from hive.cluster.blob_exchange import BlobExchange
from hive.cluster.blobs import Blobs
from hive.cluster.cluster import Cluster
from hive.domain.callers import HIVE
from hive.domain.conversations.chat_events import ChatDeleted
from hive.domain.conversations.events import ConversationCreated, TurnEnded
from hive.domain.conversations.folders import (
    FolderCreated,
    FolderLeft,
    find_folder,
    folder_path,
    held_within,
    place_replica,
)
from hive.domain.conversations.index import NOTES
from hive.domain.manifests.changes import claims, is_replicated
from hive.domain.manifests.paths import local_name
from hive.domain.notifications.notices import notify
from hive.domain.subjects import LOCAL
from hive.engine.engine import Engine
from hive.errors import HiveError, NotSaved, Unavailable
from hive.home import Home
from hive.log.blobs import BlobStore, blob_name
from hive.log.events import Record
from hive.runtime import account_files, replica_files
from hive.runtime.accounts import Account, account_for, account_of, find_account
from hive.runtime.replica import Replica, owner_of

_ASKING_SECONDS = 3
_MOST_SAID = 20
_ADVICE = "Nothing is lost. `hive chat folders` on that node says what is left out, and why."

logger = logging.getLogger(__name__)


class Replicas:
    def __init__(self, engine: Engine, home: Home, cluster: Cluster, nursery: trio.Nursery) -> None:
        self._problems: dict[str, dict[str, str]] = {}
        """By folder and path: what the last pass could not replicate, and why."""
        self._engine, self._home, self._cluster = engine, home, cluster
        self._blobs = Blobs(BlobStore(home.path / "blobs"))
        self._exchange = BlobExchange(engine, self._blobs, cluster)
        self._locks: dict[str, trio.Lock] = defaultdict(trio.Lock)
        self._due = dict.fromkeys(engine.state.manifests)
        self._awaiting: dict[str, int] = {}
        """The folders that lack contents, each with the count of arrivals at its last pass."""
        for folder in self._due:
            self._hold(folder)
        engine.listen(self._committed, foreign=True)
        cluster.on_sync(self._sync_all)
        nursery.start_soon(self._exchange.run)
        nursery.start_soon(self._run)

    @property
    def in_cluster(self) -> bool:
        return self._cluster.joined

    async def before_turn(self, folder: str) -> list[str]:
        """Take in other nodes' latest edits. Gives the paths that could not be brought here."""
        if not self._is_active(folder):
            return []
        with trio.move_on_after(_ASKING_SECONDS):
            await self._ask_others(f"/v1/chat-folders/{folder}/scan")
        await self._exchange.fetch(self._blobs.claims.get(folder, ()))
        return await self.sync(folder, starting=True)

    async def _sync_all(self) -> None:
        for folder in list(self._engine.state.manifests):
            if self._is_active(folder):
                await self._exchange.fetch(self._blobs.claims.get(folder, ()))
                await self.sync(folder)
        await self._exchange.push()

    async def sync(self, folder: str, *, starting: bool = False) -> list[str]:
        """One pass, out and then in. Gives the paths whose content has not arrived."""
        async with self._locks[folder]:
            self._due.pop(folder, None)
            self._awaiting.pop(folder, None)
            arrivals = self._blobs.arrivals
            if not self._is_active(folder):
                self._problems.pop(folder, None)
                return []
            try:
                account = self.account(folder)
                replica = await self._replica(folder, await self._place(folder), account)
                await replica.record(self._private(folder))
                # No file is replaced under a turn, whose end calls for another pass.
                awaited = await replica.update() if starting or self._is_idle(folder) else []
            except trio.Cancelled:  # Whoever asked for it has stopped waiting.
                self._due[folder] = None
                self._blobs.wake()
                raise
            except (HiveError, OSError) as error:
                await self._report(folder, {"": str(error)})
                return []
            await self._report(folder, replica.problems)
        if awaited:
            self._awaiting[folder] = arrivals
            self._blobs.wake()
        return awaited

    async def path_of(self, folder: str) -> str:
        """Where it is on this node. One that has never been here gets a place now."""
        if path := folder_path(self._engine.state, folder):
            return path
        async with self._locks[folder]:
            return await self._place(folder)

    @asynccontextmanager
    async def removing(self, folder: str) -> AsyncIterator[None]:
        """No pass may take a half-removed folder for one whose files the user deleted."""
        async with self._locks[folder]:
            self._index(folder).unlink(missing_ok=True)
            yield

    async def forget(self, tag: str) -> None:
        """A step of erasure: remove the copy of a folder that was deleted on another node."""
        if tag in self._engine.state.chats.deleted_folders:
            async with self._locks[tag]:
                if root := self._engine.state.local.leaving.get(tag):
                    await self._clear(tag, root)
                    await self._engine.insist(lambda tx: tx.emit(LOCAL, FolderLeft(tag)))
                self._index(tag).unlink(missing_ok=True)
            self._problems.pop(tag, None)
        await self._blobs.sweep()

    def left_out(self, folder: str) -> list[str]:
        """Sentences on what the last pass could not replicate."""
        problems = sorted(self._problems.get(folder, {}).items())
        said = [f"{path} {why}." if path else why for path, why in problems[:_MOST_SAID]]
        return [*said, f"{more} more."] if (more := len(problems) - len(said)) else said

    def _is_active(self, folder: str) -> bool:
        return self.in_cluster and is_replicated(self._engine.state, folder)

    def account(self, folder: str) -> Account:
        state = self._engine.state
        chat = min(state.chats.in_folder.get(folder, ()), default=None)
        return account_of(state, state.conversations[chat]) if chat else account_for(state)

    def _committed(self, records: list[Record]) -> None:
        state, touched = self._engine.state, set()
        for record in records:
            if record.event.kind.startswith("folder."):
                touched.add(record.subject)
                if record.node != state.local.node or isinstance(record.event, FolderCreated):
                    self._due[record.subject] = None
            elif isinstance(record.event, ChatDeleted):
                # A tombstone does not say which folder it was in.
                touched.update(x for x in self._blobs.claims if not is_replicated(state, x))
            elif isinstance(record.event, ConversationCreated | TurnEnded):
                folder = state.conversations[record.subject].folder
                if folder and isinstance(record.event, ConversationCreated):
                    touched.add(folder)
                if folder and (folder in touched or record.node == state.local.node):
                    self._due[folder] = None
        for folder in touched:
            self._hold(folder)
        if touched or (self._due and self.in_cluster):
            self._blobs.wake()

    def _hold(self, folder: str) -> None:
        state = self._engine.state
        wanted = claims(state.manifests[folder]) if is_replicated(state, folder) else set()
        self._blobs.hold(folder, wanted)

    async def _run(self) -> None:
        while True:
            changed = self._blobs.changed
            if self.in_cluster:
                await self._catch_up()
            await changed.wait()

    async def _catch_up(self) -> None:
        if self._awaiting:
            # One pass when all have come costs less than one for each batch. The exchange retries.
            with suppress(HiveError):
                await self._exchange.pull()
        fed = [folder for folder, seen in self._awaiting.items() if seen != self._blobs.arrivals]
        for folder in dict.fromkeys((*self._due, *fed)):
            await self.sync(folder)

    async def _ask_others(self, path: str) -> None:
        async def ask(node: str) -> None:
            with suppress(Unavailable):
                await self._cluster.calls.request(node, "POST", path)

        async with trio.open_nursery() as nursery:
            for node in self._engine.state.cluster.nodes():
                if self._cluster.reachable(node):
                    nursery.start_soon(ask, node)

    async def _place(self, folder: str) -> str:
        state, account = self._engine.state, self.account(folder)
        if path := folder_path(state, folder):
            if os.path.dirname(path) == os.path.realpath(account.chat_folders):
                await account.do(account_files.enter, path, True)
            return path
        name = local_name(find_folder(state, folder).name) or folder
        taken = list(state.local.chats.folder_at)
        path = await account.do(replica_files.make_new, account.chat_folders, name, taken)
        await self._engine.submit(HIVE, lambda tx: place_replica(tx, folder, path))
        return path

    async def _replica(self, folder: str, root: str, account: Account) -> Replica:
        replica = Replica(self._engine, self._blobs, folder, root, account, self._index(folder))
        await replica.load()
        return replica

    async def _clear(self, folder: str, root: str) -> None:
        """Only what was replicated goes: an edit or a `.git` that is only here stays."""
        state = self._engine.state
        if held_within(state, folder, root, {}):
            return
        try:
            account = find_account(owner_of(self._index(folder)))
            await (await self._replica(folder, root, account)).update()
            await account.do(replica_files.remove_if_empty, root)
        except (HiveError, OSError) as error:
            logger.error("The copy of a deleted chat folder stays: %s", error)

    def _is_idle(self, folder: str) -> bool:
        state = self._engine.state
        return not any(
            state.conversations[x].running for x in state.chats.in_folder.get(folder, ())
        )

    def _private(self, folder: str) -> list[str]:
        """What no chat folder takes along, though it may lie in one."""
        state = self._engine.state
        paths = (
            self._home.path,
            folder_path(state, NOTES) or "",
            self.account(folder).chat_folders,
        )
        return [os.path.realpath(each) for each in paths]

    def _index(self, folder: str) -> Path:
        return self._home.path / "replicas" / f"{blob_name(folder.encode())[:32]}.json"

    async def _report(self, folder: str, problems: dict[str, str]) -> None:
        """A notice names no file, since it outlives the folder's erasure."""
        is_news = problems and not self._problems.get(folder)
        self._problems[folder] = problems
        if is_news and (found := self._engine.state.chats.folders.get(folder)):
            title = f'The chat folder "{found.name}" is not fully replicated'
            with suppress(NotSaved):
                await self._engine.submit(HIVE, lambda tx: notify(tx, title, _ADVICE, "warning"))
