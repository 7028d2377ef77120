"""Deciding, folding and committing a group of commands, with no waiting in between.

Nothing else runs from the first fold to the commit, so no reader can see what is not on disk.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from hive.domain.callers import HIVE, Caller
from hive.domain.rules import reactions
from hive.domain.subjects import LOCAL, NodeCreated
from hive.domain.transaction import NewId, Transaction
from hive.engine.arrivals import RefusedBatch, new_records
from hive.engine.loading import load_state
from hive.engine.upgrading import index_newly_known
from hive.errors import Conflict, NotSaved
from hive.log.codec import DamagedLog, Shipped, require_storable
from hive.log.cursors import Cursor
from hive.log.events import Receipt, Record
from hive.log.snapshots import Snapshots
from hive.log.store import EventLog


@dataclass(frozen=True, slots=True)
class Repeatable:
    """Hashes of an idempotency key with its caller, and of the request that it was sent with."""

    key: str
    request: str


@dataclass(slots=True)
class Command:
    caller: Caller
    decide: Callable[[Transaction], Any]
    """With `repeatable`, its result is stored, so it must be JSON and hold no erasable text."""
    reply: Callable[[Any, list[Record]], Any] | None = None
    """Makes the answer from the result and the events, before later commands change the state."""
    repeatable: Repeatable | None = None
    answer: Any = None
    error: Exception | None = None

    def outcome(self) -> Any:
        if self.error:
            raise self.error
        return self.answer


class Writer:
    def __init__(
        self, log: EventLog, snapshots: Snapshots, clock: Callable[[], int], random: NewId
    ) -> None:
        self.log = log
        self.clock = clock
        self._snapshots = snapshots
        self._random = random
        self.run = f"r-{random(8)}"
        self.state, self.snapshot_position = load_state(log, snapshots)
        self.node = self.state.local.node or f"n-{random(8)}"
        index_newly_known(log, lambda due: self.execute(HIVE, lambda tx: tx.emit(LOCAL, *due)))
        log.claim()
        if not self.snapshot_position:
            # One from before a restore could seem to fit again, once its last event is back.
            snapshots.drop()
        if not self.state.local.node:
            self.execute(HIVE, lambda tx: tx.emit(LOCAL, NodeCreated()))

    def execute(self, caller: Caller, decide: Callable[[Transaction], Any]) -> Any:
        """Carry out one command by itself, when nothing is listening for its events."""
        self.process([command := Command(caller, decide)])
        return command.outcome()

    def process(self, commands: Sequence[Command]) -> list[Record]:
        """Set each command's answer or error, and give what was committed."""
        records: list[Record] = []
        keyed: dict[str, list[Record]] = {}
        for command in commands:
            tx = Transaction(
                self.state, command.caller, self.clock(), self._random, self.node, self.run
            )
            try:
                self._decide(command, tx, keyed)
            except Exception as error:
                command.error = error
                if tx.records:
                    self._refold(records)
            else:
                records += tx.records
        try:
            if records:
                self.log.append(records)
        except NotSaved as error:
            for command in commands:
                command.error = error
            self._refold([])
            return []
        return records

    def ingest(self, peer: str, rows: list[Shipped], cursor: Cursor) -> list[Record]:
        """Fold and commit those of a peer's events that this log lacks, or none of them.

        Gives the ones that took effect: not those outside a workspace's history.
        """
        arrivals = new_records(rows, self.state.versions, self.log.command_of, self.state.position)
        records, before = [record for record, _ in arrivals], self.state.position
        try:
            self.state.replay(records, lambda: chain(self.log.read(until=before), records))
            self.log.append_shipped(arrivals, peer, cursor, self.run)
        except Exception as error:
            self._refold([])
            if isinstance(error, DamagedLog):
                raise RefusedBatch(
                    f"It sent an event that does not fit: {error.__cause__!r}."
                ) from error
            raise
        if self.state.closed.isdisjoint(record.stream for record in records):
            return records
        live = {}
        for workspace in self.state.workspaces:
            live.update(self.state.ancestry(self.state.heads[workspace].stream))
        closed = self.state.closed
        return [e for e in records if e.stream not in closed or e.version <= live.get(e.stream, 0)]

    def _decide(self, command: Command, tx: Transaction, keyed: dict[str, list[Record]]) -> None:
        once = command.repeatable
        if once and (records := keyed.get(once.key) or self.log.with_receipt(once.key)):
            receipt = records[0].receipt
            assert receipt is not None
            if receipt["request"] != once.request:
                raise Conflict("This Idempotency-Key was already used for a different request.")
            result = receipt["result"]
        else:
            result = command.decide(tx)
            tx.react(reactions)
            records = tx.records
            if once and records:
                records[0].receipt = Receipt(
                    key=once.key, request=once.request, result=result, events=len(records)
                )
            require_storable(records)
        command.answer = command.reply(result, records) if command.reply else result
        if once and records:
            keyed[once.key] = records

    def _refold(self, uncommitted: list[Record]) -> None:
        self.state = load_state(self.log, self._snapshots)[0].replay(uncommitted)
