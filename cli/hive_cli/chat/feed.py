"""Following a conversation in a thread, through restarts of the daemon."""

import threading
from collections.abc import Callable

import orjson

from hive import __version__
from hive.errors import HiveError, Refused
from hive_cli.chat.wording import Json
from hive_cli.client import Client, path

OPENING_TURNS = 50
_RETRY_SECONDS = 0.25


class Feed:
    """Beside the stream's own items it gives `lost`, and `closed` when there will be no more."""

    def __init__(self, chat: str, give: Callable[[list[Json]], None]) -> None:
        self._chat = chat
        self._give = give
        self._closed = threading.Event()
        # It never starts the daemon, or an open chat would undo `hive stop`.
        self._api = Client(start=False)
        threading.Thread(target=self._follow, daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def _follow(self) -> None:
        while (why := self._stream()) is None:
            self._tell([{"type": "lost"}])
            if self._closed.wait(_RETRY_SECONDS):
                return
        self._tell([{"type": "closed", "why": why}])

    def _stream(self) -> str | None:
        """Gives the reason, if trying again would not help."""
        daemon = self._api.home.running_daemon()
        if daemon is None:
            return None
        if daemon["version"] != __version__:
            return f"The daemon is now Hive {daemon['version']}. Open the chat again."
        try:
            route = path("chats", self._chat, "live")
            for batch in self._api.batches(route, opening=OPENING_TURNS):
                if self._closed.is_set():
                    break
                self._tell([orjson.loads(line) for line in batch])
        except Refused as error:
            if error.status < 500:
                return "The chat was deleted." if error.status == 404 else str(error)
        except HiveError:
            pass
        return None

    def _tell(self, items: list[Json]) -> None:
        if not self._closed.is_set():
            self._give(items)
