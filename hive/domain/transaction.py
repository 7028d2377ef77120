"""One command's view of the world: state, caller, time and ids come in; events go out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from hive.domain.callers import HIVE, Caller
from hive.domain.state import State
from hive.domain.subjects import StreamOpened
from hive.log.events import Event, Record, stream_id
from hive.times import iso

NewId = Callable[[int], str]
"""Gives that many random hex digits."""


class Transaction:
    """Emitted events are folded at once, so each step sees the ones before it.

    A command refuses before it emits. An error after that costs a fold from the log.
    """

    def __init__(
        self, state: State, caller: Caller, now: int, random: NewId, node: str, run: str
    ) -> None:
        self.state = state
        self.caller = caller
        self.now = now
        self.node = node
        self.records: list[Record] = []
        self._random = random
        self._run = run
        self._command = random(16)
        self._at = iso(now)
        self._cause: str | None = None

    def new_id(self, prefix: str, digits: int = 12) -> str:
        return f"{prefix}-{self._random(digits)}"

    def emit(self, subject: str, *events: Event) -> None:
        stream = stream_id(subject, self.node, self._run)
        for each in events:
            head = self.state.heads.get(subject)
            if head is None:
                self._record(stream, 1, StreamOpened(None, 1))
            elif head.stream != stream:
                opened = StreamOpened(f"{head.stream}@{head.version}", head.term + 1)
                self._record(stream, 1, opened)
            self._record(stream, self.state.heads[subject].version + 1, each)

    def react(self, reactions: Callable[[str], Iterable["Reaction"]]) -> None:
        """Run what the command's events trigger, and what that triggers, as Hive."""
        caller, self.caller = self.caller, HIVE
        for record in self.records:  # It grows as reactions emit.
            for reaction in reactions(record.event.kind):
                self._cause = record.id
                reaction(self, record)
        self.caller, self._cause = caller, None

    def _record(self, stream: str, version: int, each: Event) -> None:
        position, actor = self.state.position + 1, self.caller.actor
        record = Record(
            position, stream, version, self._at, actor, self._command, self._cause, each
        )
        self.records.append(record)
        self.state.evolve(record)


Reaction = Callable[[Transaction, Record], None]


@dataclass(frozen=True, slots=True)
class Timer:
    """Firing must change the state so that the same timer is not due again."""

    due: int
    fire: Callable[[Transaction], object]
