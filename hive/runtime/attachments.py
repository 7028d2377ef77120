"""Reading what is attached to a chat: here, live from another node, or from this node's copy."""

import base64
import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

import orjson
import trio

from hive.cluster.cluster import Cluster
from hive.domain.conversations import context
from hive.domain.conversations.chat_events import ContextAttached, ContextDetached
from hive.domain.conversations.chats import find_chat
from hive.domain.conversations.context import Standing
from hive.domain.conversations.model import Attachment, AttachmentKind
from hive.engine.engine import Engine
from hive.errors import Conflict, HiveError, Invalid, NotFound, Unavailable
from hive.home import Home
from hive.log.blobs import blob_name
from hive.log.events import Record
from hive.runtime import chat_files
from hive.runtime.accounts import account_of
from hive.runtime.context_cache import TREE, ContextCache

Json = dict[str, Any]

_PAGE_BYTES = 18_000
_LISTING_SECONDS, _FETCHING_SECONDS = 5, 30
_NO_TREE: Json = {"kind": None, "files": [], "truncated": False}

logger = logging.getLogger(__name__)


class Attachments:
    def __init__(self, engine: Engine, home: Home, cluster: Cluster, nursery: trio.Nursery) -> None:
        self._engine, self._cluster, self._nursery = engine, cluster, nursery
        self._cache = ContextCache(home.path / "chat-context")
        self._writing = trio.Lock()
        self._failed: set[tuple[str, str]] = set()
        """The chats and attachments whose last snapshot could not be taken."""
        engine.listen(self._committed, foreign=True)
        for chat in self._cache.chats():
            nursery.start_soon(self._follow, chat)

    def standing(self, chat: str, attached: Attachment) -> Standing:
        """It asks no other node."""
        if self._is_local(attached):
            return Standing(os.path.exists(attached.path))
        live = self._cluster.reachable(attached.node) and (chat, attached.id) not in self._failed
        copy = attached.path if self._tree(chat, attached)["kind"] == "file" else TREE
        return Standing(live, self._cache.taken_at(chat, attached.id, copy))

    async def resolve(
        self, chat: str, node: str, paths: Sequence[str]
    ) -> dict[str, AttachmentKind]:
        """The real paths on another node. If it is away, they are taken on trust."""
        context.check_attachment_count(len(set(paths)))
        with suppress(Unavailable):
            return await self._ask(node, "kinds", _LISTING_SECONDS, chat=chat, path=paths)
        if relative := [each for each in paths if not os.path.isabs(each) or "\0" in each]:
            raise Invalid(f"That node is away, so {relative[0]} must be an absolute path.")
        return {os.path.normpath(x): "folder" if x.endswith("/") else "file" for x in paths}

    async def refresh(self, chat: str) -> None:
        """Take a new snapshot of each attachment on another node that is up."""
        async with trio.open_nursery() as nursery:
            for each in self._attached(chat):
                if not self._is_local(each):
                    nursery.start_soon(self._snapshot, chat, each)

    async def listing(self, chat: str) -> list[Json]:
        await self.refresh(chat)
        attached = self._attached(chat)
        local = {each.id: each.path for each in attached if self._is_local(each)}
        account = account_of(self._engine.state, find_chat(self._engine.state, chat))
        surveys = dict(
            zip(local, await account.do(chat_files.survey, [*local.values()]), strict=True)
        )
        listed = []
        for each in attached:
            view = context.attachment_view(self._engine.state, each, self.standing(chat, each))
            if each.id in surveys:
                there, files, truncated = surveys[each.id]
                listed.append(view | {"reachable": there, "files": files, "truncated": truncated})
            else:
                tree = self._tree(chat, each)
                listed.append(view | tree | {"kind": tree["kind"] or each.kind})
        return listed

    async def page(self, chat: str, path: str, node: str | None, offset: int) -> Json:
        attached = await self._holder(chat, path, node)
        stale, taken_at = False, None
        if self._is_local(attached):
            account = account_of(self._engine.state, find_chat(self._engine.state, chat))
            read = await account.do(chat_files.read_text, path, attached.path, offset, _PAGE_BYTES)
        else:
            try:
                await self._fetch(chat, attached, path)
            except Unavailable:
                stale = True
            if (copy := await self._copy(chat, attached, path)) is None:
                raise Unavailable(
                    f"{path} is on a node that is offline, and no copy is available here. "
                    "Don't guess at its contents."
                )
            taken_at = self._cache.taken_at(chat, attached.id, path)
            read = chat_files.as_text(path, copy[offset : offset + _PAGE_BYTES], offset, len(copy))
        page = dict(zip(("text", "end", "size"), read, strict=True))
        return page | {"path": path, "stale": stale, "snapshotAt": taken_at}

    async def prune(self, chat: str) -> None:
        """Delete the copies of what is no longer attached, or of a chat that is deleted."""
        async with self._writing:
            kept = [each.id for each in self._attached(chat)]
            await trio.to_thread.run_sync(self._cache.keep_only, chat, kept)

    def _committed(self, records: list[Record]) -> None:
        kinds = (ContextAttached, ContextDetached)
        for chat in {each.subject for each in records if isinstance(each.event, kinds)}:
            self._nursery.start_soon(self._follow, chat)

    async def _follow(self, chat: str) -> None:
        try:
            await self.prune(chat)
        except OSError as error:
            logger.error("The copies of a detached file stay: %s", error)
        await self.refresh(chat)

    async def _holder(self, chat: str, path: str, node: str | None) -> Attachment:
        """The attachment whose listing reports `path`."""
        found = find_chat(self._engine.state, chat)
        account, holders = account_of(self._engine.state, found), {}
        for each in context.holders(found, path, node):
            if self._is_local(each):
                listed = await account.do(chat_files.is_listed, path, each.path)
            elif not (listed := self._is_in_tree(chat, each, path)):
                await self._snapshot(chat, each)
                listed = self._is_in_tree(chat, each, path)
            if listed:
                holders[each.node] = each
        if not holders:
            raise NotFound(f"{path} is not a path that hive_list_context reports for this chat.")
        if len(holders) > 1:
            raise Conflict(f"Several nodes have {path}. Give a node_id: {', '.join(holders)}.")
        return holders.popitem()[1]

    async def _snapshot(self, chat: str, attached: Attachment) -> None:
        try:
            query = {"chat": chat, "root": attached.path}
            tree = await self._ask(attached.node, "tree", _LISTING_SECONDS, **query)
            await self._keep(chat, attached, TREE, orjson.dumps(tree))
            if tree["kind"] == "file":
                await self._fetch(chat, attached, attached.path)
            self._failed.discard((chat, attached.id))
        except Unavailable:
            if self._cluster.reachable(attached.node):
                self._failed.add((chat, attached.id))
        except (HiveError, OSError):
            # Its node says that it is gone, so no old copy may stand in for it.
            self._failed.add((chat, attached.id))
            for path in (TREE, attached.path):
                self._cache.remove(chat, attached.id, path)

    async def _fetch(self, chat: str, attached: Attachment, path: str) -> None:
        query = {"chat": chat, "root": attached.path, "path": path}
        if (copy := await self._copy(chat, attached, path)) is not None:
            query["unless"] = blob_name(copy)
        try:
            data = (await self._ask(attached.node, "content", _FETCHING_SECONDS, **query))["data"]
        except NotFound:
            self._cache.remove(chat, attached.id, path)
            raise
        await self._keep(chat, attached, path, None if data is None else base64.b64decode(data))

    async def _ask(self, node: str, what: str, seconds: float, **query: object) -> Json:
        with trio.move_on_after(seconds):
            target = f"/v1/files/{what}?{urlencode(query, doseq=True)}"
            return dict((await self._cluster.calls.request(node, "GET", target)).json())
        raise Unavailable(f"{self._engine.state.cluster.name_of(node)} does not answer.")

    async def _keep(self, chat: str, attached: Attachment, path: str, data: bytes | None) -> None:
        async with self._writing:
            if attached in self._attached(chat):
                copy = (chat, attached.id, path, data, self._engine.now())
                await trio.to_thread.run_sync(self._cache.write, *copy)

    async def _copy(self, chat: str, attached: Attachment, path: str) -> bytes | None:
        return await trio.to_thread.run_sync(self._cache.read, chat, attached.id, path)

    def _tree(self, chat: str, attached: Attachment) -> Json:
        saved = self._cache.read(chat, attached.id, TREE)
        return dict(orjson.loads(saved)) if saved else _NO_TREE

    def _is_in_tree(self, chat: str, attached: Attachment, path: str) -> bool:
        inner = path.removeprefix(os.path.join(attached.path, ""))
        return path == attached.path or inner in self._tree(chat, attached)["files"]

    def _attached(self, chat: str) -> list[Attachment]:
        found = self._engine.state.conversations.get(chat)
        return list(found.attachments.values()) if found else []

    def _is_local(self, attached: Attachment) -> bool:
        return attached.node == self._engine.state.local.node
