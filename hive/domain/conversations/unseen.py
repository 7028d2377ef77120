"""The turns that a provider has missed, because another one or another node ran them."""

from collections.abc import Iterable, Iterator

from hive.domain.conversations.model import Conversation
from hive.domain.conversations.transcript import Json, ran, turns_newest_first
from hive.log.events import Record


def missed_turns(conversation: Conversation, records: Iterable[Record]) -> Iterator[Json]:
    """Newest first, as the records are. It reads no further back than it must."""
    missed = conversation.missed()
    wanted = [spot for spot in conversation.order if spot.turn in missed]
    return (turn for turn in turns_newest_first(wanted, records) if ran(turn["items"]))
