"""Clients watching a conversation live."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import trio

Item = dict[str, Any]

# A follower this far behind is dropped, so that it can't hold up the provider or fill memory.
_BACKLOG = 20_000


class Followers:
    def __init__(self) -> None:
        self._channels: dict[str, set[trio.MemorySendChannel[Item]]] = {}

    @contextmanager
    def follow(self, conversation: str) -> Iterator[trio.MemoryReceiveChannel[Item]]:
        send, receive = trio.open_memory_channel[Item](_BACKLOG)
        self._channels.setdefault(conversation, set()).add(send)
        try:
            yield receive
        finally:
            self._drop(conversation, send)

    def tell(self, conversation: str, item: Item) -> None:
        for channel in list(self._channels.get(conversation, ())):
            try:
                channel.send_nowait(item)
            except trio.WouldBlock:
                self._drop(conversation, channel)

    def dismiss(self, conversation: str) -> None:
        for channel in self._channels.pop(conversation, ()):
            channel.close()

    def _drop(self, conversation: str, channel: trio.MemorySendChannel[Item]) -> None:
        channel.close()
        channels = self._channels.get(conversation, set())
        channels.discard(channel)
        if not channels:
            self._channels.pop(conversation, None)
