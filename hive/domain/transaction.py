"""One command's view of the world: state, caller, time and ids come in; events go out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from hive.domain.callers import HIVE, Caller
from hive.domain.state import State
from hive.domain.subjects import StreamOpened
from hive.errors import Elsewhere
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
        self.run = run
        self._command = random(16)
        self._at = iso(now)
        self._cause: str | None = None

    def new_id(self, prefix: str, digits: int = 12) -> str:
        return f"{prefix}-{self._random(digits)}"

    def emit(self, subject: str, *events: Event) -> None:
        """Raises Elsewhere for a workspace whose home is another node."""
        for each in events:
            stream = self._stream(subject)
            self._record(stream, self.state.versions[stream] + 1, each)

    def open_term(self, workspace: str) -> str:
        """Begin a workspace's next term, which makes this node its home."""
        head = self.state.heads[workspace]
        # One run can be the home twice, so the term is part of the stream's name.
        return self._open(workspace, f"{self.run}.{head.term + 1}")

    def _stream(self, subject: str) -> str:
        state, own = self.state, stream_id(subject, self.node, self.run)
        if (workspace := state.workspaces.get(subject)) is None:
            return own if own in state.versions else self._open(subject, self.run)
        if workspace.home != self.node:
            raise Elsewhere(workspace.home, workspace.id)
        live = state.heads[subject].stream
        return live if live.startswith(own) else self.open_term(subject)

    def _open(self, subject: str, run: str) -> str:
        head, stream = self.state.heads.get(subject), stream_id(subject, self.node, run)
        continues = self.state.last_event(head.stream) if head else None
        self._record(stream, 1, StreamOpened(continues, head.term + 1 if head else 1))
        return stream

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
