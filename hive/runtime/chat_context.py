"""What is made ready for a chat's turn, and what its provider is told with it."""

from collections.abc import Callable
from dataclasses import dataclass

import trio

from hive.domain.conversations import context
from hive.domain.conversations.model import Conversation
from hive.domain.state import State
from hive.runtime.attachments import Attachments
from hive.runtime.replicas import Replicas


@dataclass(frozen=True, slots=True)
class ChatFiles:
    replicas: Replicas
    attachments: Attachments
    nursery: trio.Nursery

    async def forget(self, tag: str) -> None:
        await self.attachments.prune(tag)
        await self.replicas.forget(tag)


class Readiness:
    """Before each turn of one chat, its folder and its snapshots are brought up to date."""

    def __init__(self, files: ChatFiles, when_ready: Callable[[], None]) -> None:
        self._files, self._when_ready = files, when_ready
        self._turn: str | None = None
        self._ready = trio.Event()
        self._awaited: list[str] = []

    async def for_launch(self, chat: Conversation) -> None:
        """A provider reads its folder's instructions as it starts."""
        if chat.folder:
            await self._files.replicas.path_of(chat.folder)
        if not self.for_prompt(chat):
            await self._ready.wait()

    def for_prompt(self, chat: Conversation) -> bool:
        """Whether the running turn can be sent. If not, `when_ready` is called once it can."""
        if not (chat.running and chat.folder and self._files.replicas.in_cluster):
            return True
        if self._turn != chat.running.id:
            self._turn, self._ready, self._awaited = chat.running.id, trio.Event(), []
            self._files.nursery.start_soon(self._prepare, chat.id, chat.folder, self._ready)
        self.heed_stop(chat)
        return self._ready.is_set()

    def heed_stop(self, chat: Conversation) -> None:
        if chat.running is None or chat.running.stopping:
            self._ready.set()

    def turn_context(self, state: State, chat: Conversation, recap: str | None) -> str | None:
        standing = self._files.attachments.standing
        standings = {each.id: standing(chat.id, each) for each in chat.attachments.values()}
        parts = context.turn_context(state, chat, standings, self._awaited)
        return "\n\n".join(filter(None, (recap, *parts))) or None

    async def _prepare(self, chat: str, folder: str, ready: trio.Event) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._files.attachments.refresh, chat)
            awaited = await self._files.replicas.before_turn(folder)
        if not ready.is_set():
            self._awaited = awaited
            ready.set()
            self._when_ready()
