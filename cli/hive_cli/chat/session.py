"""An open chat: its state, and what the user can do to it.

State changes only on the screen's thread. Requests run in order on one other thread, so that
typing never waits for the daemon; what they learn comes back through `later`.
"""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import orjson
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.history import InMemoryHistory
from rich.text import Text

from hive.errors import HiveError
from hive_cli.chat.choices import Choices
from hive_cli.chat.feed import Feed
from hive_cli.chat.rows import clipped, marked
from hive_cli.chat.timeline import Timeline
from hive_cli.chat.turn import Look
from hive_cli.chat.wording import Json
from hive_cli.client import Client, given, path


class Session:
    def __init__(self, api: Client, look: Look, chat: Json, agent: str | None) -> None:
        self.api = api
        self.look = look
        self.agent = agent
        self.chat = chat
        self.config: Json = {}
        self.timeline = Timeline(look)
        self.draft = Buffer(history=InMemoryHistory(), multiline=True, complete_while_typing=True)
        self.files: list[Path] = []
        self.created: list[str] = []
        self.discarded: set[str] = set()
        self.choices: Choices | None = None
        self.connected = self.focused = True
        self.leaving = False
        self.failure: str | None = None
        self.wake: Callable[[], None] = lambda: None
        self._rows: list[Text] = []
        self._news: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._worker = ThreadPoolExecutor(1)
        self._feed: Feed | None = None
        self._unsent = 0
        self._last_sent: str | None = None
        self._unread = self._has_history = False
        self._quiet = Client(start=False)
        self.open(chat)

    @property
    def busy(self) -> bool:
        unseen = self._last_sent and not self.timeline.knows(self._last_sent)
        return bool(self.timeline.running or self.timeline.queued or self._unsent or unseen)

    def open(self, chat: Json) -> None:
        if self._feed:
            self._feed.close()
        self.chat, self.config, self.choices = chat, {}, None
        self.timeline, self._last_sent, self._has_history = Timeline(self.look), None, False
        take = partial(self._take, self.timeline)
        self._feed = Feed(chat["id"], lambda items: self.later(partial(take, items)))
        width, facts = self.look.width, " · ".join(filter(None, [chat["id"], chat["folder"]]))
        title = clipped(self.agent or chat["title"], "bold", width)
        self.print([Text(), title, clipped(facts, "dim", width)])

    def switch(self, request: Callable[[], bytes]) -> None:
        """This one waits for its answer, so that what is typed next goes to the other chat."""
        self.open(orjson.loads(self._worker.submit(request).result()))

    def close(self) -> list[Text]:
        """Waits for the requests under way, and gives the rows that are still to print."""
        self.leaving = True
        self._worker.shutdown()
        rows = self.catch_up()
        if self._feed:
            self._feed.close()
        for chat in self.created:
            _if_possible(partial(self._discard_if_unused, chat))
        return rows + (self.timeline.running.preview() if self.timeline.running else [])

    def later(self, change: Callable[[], object]) -> None:
        self._news.put(change)
        self.wake()

    def catch_up(self) -> list[Text]:
        """Take in what has happened, and give the rows to print."""
        for _ in range(self._news.qsize()):
            self._news.get()()
        rows, self._rows = self._rows, []
        return rows

    def print(self, rows: list[Text]) -> None:
        self._rows += rows

    def tell(self, text: str, style: str = "dim") -> None:
        self.print([Text(), *marked("", text, style, self.look.width)])

    def do(
        self,
        request: Callable[[], Any],
        then: Callable[[Any], object] = lambda _: None,
        otherwise: Callable[[], object] = lambda: None,
    ) -> None:
        def run() -> None:
            try:
                self.later(partial(then, request()))
            except (HiveError, OSError) as error:
                self.later(partial(self.tell, _explained(error), "red"))
                self.later(otherwise)

        if not self.leaving:
            self._worker.submit(run).add_done_callback(lambda done: self.later(done.result))

    def route(self, *rest: str) -> str:
        return path("chats", self.chat["id"], *rest)

    def send(self, text: str, *, steer: bool = False) -> None:
        files, self.files = self.files, []
        self._unsent += 1

        def sent(reply: bytes) -> None:
            self._unsent -= 1
            self._last_sent = orjson.loads(reply)["turn"]

        def keep() -> None:
            self._unsent -= 1
            self.files += files
            self.restore(text)

        # Pasted bytes that are not UTF-8 can't be sent, nor seen in the box to be deleted.
        text = text.encode(errors="surrogateescape").decode(errors="replace")
        body = {"text": text, "files": list(map(str, files)), "steer": steer}
        self.do(partial(self.api.post, self.route("turns"), body), sent, keep)

    def restore(self, text: str) -> None:
        self.draft.text = "\n".join(filter(None, [text, self.draft.text]))
        self.draft.cursor_position = len(self.draft.text)

    def stop(self, turn: str | None = None) -> None:
        self.do(partial(self.api.post, self.route("stop"), given(turn=turn)))

    def answer(self, body: Json | None) -> None:
        def offer_again() -> None:
            self.choices = None
            self._offer()

        if body:
            self.choices = None
            self.do(partial(self.api.post, self.route("approvals"), body), otherwise=offer_again)

    def focus(self, focused: bool) -> None:
        self.focused = focused
        self._mark_read()

    def refresh(self) -> None:
        """Read the title and the configuration again."""

        def read() -> tuple[Json, Json]:
            return self._quiet.read(route, turns=1), self._quiet.read(f"{route}/config")

        def take(found: tuple[Json, Json] | None) -> None:
            if found and route == self.route():
                self.chat, config = found
                self.configured(config)

        route = self.route()
        self.do(partial(_if_possible, read), take)

    def configured(self, config: Json) -> None:
        if (notice := config["notice"]) and notice != self.config.get("notice"):
            self.tell(notice, "yellow")
        self.config = config

    def learn_commands(self) -> None:
        """Only a running provider can list its commands, so start it at the first slash."""

        def ask() -> None:
            if reply := _if_possible(partial(self._quiet.post, f"{route}/capabilities")):
                self.later(partial(take, orjson.loads(reply)))

        def take(config: Json) -> None:
            # Once the screen has closed, no loop is left to complete on.
            if route == self.route() and not self.leaving:
                self.configured(config)
                if not (self.draft.complete_state and self.draft.complete_state.current_completion):
                    self.draft.cancel_completion()
                    self.draft.start_completion()

        route = self.route()
        if not (self.config.get("capabilities") or self.agent):
            threading.Thread(target=ask, daemon=True).start()

    def _take(self, timeline: Timeline, items: list[Json]) -> None:
        if timeline is not self.timeline:
            return
        for item in items:
            self.print(timeline.add(item))
            match item["type"]:
                case "opened":
                    self.connected = True
                    self._recall(item["chat"]["turns"])
                case "lost":
                    self.connected = False
                case "closed":
                    self.failure, self.leaving = item["why"], True
        kinds = {item["type"] for item in items}
        if kinds & {"opened", "ended"}:
            self._unread = self.agent is None
            self._mark_read()
        if kinds & {"opened", "started", "ended", "changed", "back"}:
            self.refresh()
        if kinds & {"opened", "ended", "approval", "answer", "withdrawn", "away", "back"}:
            self._offer()

    def _offer(self) -> None:
        waiting = list(self.timeline.waiting.values())
        if not waiting:
            self.choices = None
        elif self.choices and self.choices.request is waiting[0]:
            self.choices.update(waiting)
        else:
            self.choices = Choices(waiting)

    def _recall(self, turns: list[Json]) -> None:
        """The input history is the transcript's, so deleting a chat leaves none on disk."""
        if not self._has_history:
            self._has_history = True
            for prompt in filter(None, (turn["prompt"] for turn in turns)):
                self.draft.history.append_string(prompt)
            self.draft.reset(self.draft.document)

    def _mark_read(self) -> None:
        if self._unread and self.focused:
            self._unread = False
            self.do(partial(_if_possible, partial(self._quiet.post, self.route("read"))))

    def _discard_if_unused(self, chat: str) -> None:
        """Looking in and leaving adds nothing to the list."""
        view = self._quiet.read(path("chats", chat), turns=1)
        if not (view["turnCount"] or view["titled"] or view["attachments"]):
            self._quiet.delete(path("chats", chat))
            self.discarded.add(chat)


def _if_possible(request: Callable[[], Any]) -> Any:
    """For what the user did not ask for. The feed reports a lost daemon or a deleted chat."""
    try:
        return request()
    except HiveError:
        return None


def _explained(error: HiveError | OSError) -> str:
    return f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else str(error)
