"""The turns that a provider has missed, because another one or another node ran them."""

from collections.abc import Iterable, Iterator

from hive.domain.conversations.chat_events import TurnCopied
from hive.domain.conversations.events import TurnEnded
from hive.domain.conversations.transcript import Json, ran, turns_newest_first
from hive.log.events import Record


def turns_after(records: Iterable[Record], seen: str | None) -> Iterator[Json]:
    """The turns that ran after that one, newest first. It reads no further back than it must.

    They are told by when they ended, since a turn that steers overtakes those in the queue.
    """
    wanted: set[str] = set()

    def as_far_as_needed() -> Iterator[Record]:
        reached = False
        for record in records:
            if isinstance(record.event, TurnEnded | TurnCopied) and not reached:
                reached = record.event.turn == seen
                wanted.update([] if reached else [record.event.turn])
            if reached and not wanted:
                return
            yield record

    for turn in turns_newest_first(as_far_as_needed(), removed=True):
        if turn["id"] in wanted:
            wanted.remove(turn["id"])
            if ran(turn["items"]):
                yield turn
