"""The task that takes every waiting command, commits them together, and tells who listens."""

import logging
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import trio

from hive.domain.callers import HIVE, Caller
from hive.domain.state import State
from hive.domain.transaction import Transaction
from hive.engine.writer import Command, Writer
from hive.errors import NotSaved
from hive.log.events import Record

T = TypeVar("T")
Listener = Callable[[list[Record]], None]

ANY_EVENT = "*"
_RETRY_SECONDS = 1
_LARGEST_GROUP = 256

logger = logging.getLogger(__name__)


class Engine:
    def __init__(self, writer: Writer) -> None:
        self.writer = writer
        self.log = writer.log
        self.now = writer.clock
        self._waiting: list[Command] = []
        self._arrived = trio.Event()
        self._answered = trio.Event()
        self._listeners: list[Listener] = []
        self._foreign_listeners: list[Listener] = []
        self._waits: dict[str, set[trio.Event]] = {}

    @property
    def state(self) -> State:
        """Committed state. A failed write replaces it, so hold no part of it across an await."""
        return self.writer.state

    async def run(self) -> None:
        while True:
            await self._arrived.wait()
            await self._gather()
            commands, answered = self._waiting, self._answered
            self._waiting, self._arrived, self._answered = [], trio.Event(), trio.Event()
            records = self.writer.process(commands)
            answered.set()
            if records:
                self._publish(records)

    async def carry_out(self, command: Command) -> Any:
        """Returns once the command is on disk. Cancelling the wait does not take it back."""
        self._waiting.append(command)
        self._arrived.set()
        await self._answered.wait()
        return command.outcome()

    async def submit(self, caller: Caller, decide: Callable[[Transaction], T]) -> T:
        answer: T = await self.carry_out(Command(caller, decide))
        return answer

    async def insist(self, decide: Callable[[Transaction], T], caller: Caller = HIVE) -> T:
        """Record something that has already happened, waiting out a full disk if need be."""
        while True:
            try:
                return await self.submit(caller, decide)
            except NotSaved:
                await trio.sleep(_RETRY_SECONDS)

    def listen(self, listener: Listener, *, foreign: bool = False) -> None:
        """Call `listener`, which must not block, after each of this node's commits.

        With `foreign`, it hears other nodes' events too. An effect seldom should.
        """
        self._listeners.append(listener)
        if foreign:
            self._foreign_listeners.append(listener)

    def arrived(self, records: list[Record]) -> None:
        """Other nodes' events have been committed."""
        _tell(self._foreign_listeners, records)
        # A new term can change anything, and a catch-up has more tags than are worth listing.
        if len(records) > _LARGEST_GROUP or any(record.version == 1 for record in records):
            self._wake(list(self._waits))
        else:
            self._wake(_topics(records))

    async def until(self, topics: Iterable[str], check: Callable[[], T | None]) -> T:
        """Wait until `check` gives something other than None.

        It is tried now, and after each commit with an event on one of the topics: a tag
        (`#12`, a conversation's id), the first word of an event's name, or ANY_EVENT.
        """
        topics = set(topics)
        while (found := check()) is None:
            woken = trio.Event()
            for topic in topics:
                self._waits.setdefault(topic, set()).add(woken)
            try:
                await woken.wait()
            finally:
                for topic in topics:
                    self._waits[topic].remove(woken)
                    if not self._waits[topic]:
                        del self._waits[topic]
        return found

    async def past(self, position: int) -> None:
        await self.until([ANY_EVENT], lambda: self.state.position > position or None)

    async def _gather(self) -> None:
        """Let requests that are already being read join this commit, and share its fsync."""
        seen = 0
        while seen < len(self._waiting) < _LARGEST_GROUP:
            seen = len(self._waiting)
            await trio.lowlevel.checkpoint()

    def _publish(self, records: list[Record]) -> None:
        _tell(self._listeners, records)
        self._wake(_topics(records))

    def _wake(self, topics: Iterable[str]) -> None:
        for topic in topics:
            for woken in self._waits.get(topic, ()):
                woken.set()


def _tell(listeners: list[Listener], records: list[Record]) -> None:
    for listener in listeners:
        try:
            listener(records)
        except Exception:
            logger.exception("A listener failed")


def _topics(records: list[Record]) -> set[str]:
    topics = {ANY_EVENT}
    for record in records:
        topics.add(record.event.tag(record.subject) or ANY_EVENT)
        topics.add(record.event.kind.partition(".")[0])
    return topics
