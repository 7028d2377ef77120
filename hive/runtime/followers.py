"""Clients watching a conversation live."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import trio

Item = dict[str, Any]

# A follower this far behind is dropped, so that it can't hold up the provider or fill memory.
_BACKLOG = 20_000
_WHOLE = ("text", "thinking", "ended")


class Follower:
    def __init__(self) -> None:
        self._send, self.items = trio.open_memory_channel[Item](_BACKLOG)

    def tell(self, item: Item) -> None:
        try:
            self._send.send_nowait(item)
        except (trio.WouldBlock, trio.ClosedResourceError):
            self.dismiss()

    def dismiss(self) -> None:
        self._send.close()


class Followers:
    def __init__(self) -> None:
        self._following: dict[str, set[Follower]] = {}
        self._streamed: dict[str, list[Item]] = {}

    @contextmanager
    def follow(self, conversation: str) -> Iterator[Follower]:
        self._following.setdefault(conversation, set()).add(follower := Follower())
        try:
            yield follower
        finally:
            self._following[conversation].remove(follower)
            if not self._following[conversation]:
                del self._following[conversation]

    def tell(self, conversation: str, item: Item) -> None:
        streamed = self.streamed(conversation)
        if item["type"] == "delta":
            self._streamed.setdefault(conversation, []).append(item)
        elif item["type"] in _WHOLE and streamed and streamed[0]["turn"] == item["turn"]:
            del self._streamed[conversation]
        for follower in self._following.get(conversation, ()):
            follower.tell(item)

    def streamed(self, conversation: str) -> list[Item]:
        """The deltas since the running turn's last whole message."""
        return self._streamed.get(conversation, [])

    def dismiss(self, conversation: str) -> None:
        self._streamed.pop(conversation, None)
        for follower in self._following.get(conversation, ()):
            follower.dismiss()
