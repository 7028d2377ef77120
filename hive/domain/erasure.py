"""An event that calls for erasure puts a tag in `Local.erasing`. This one takes it out."""

from hive.domain.state import Local
from hive.domain.subjects import LocalEvent
from hive.log.events import Record, event


@event("log.erased")
class TextErased(LocalEvent):
    """The text of the events with this tag is in none of this node's files any more."""

    tagged: str
    called_for_by: str

    def apply(self, local: Local, record: Record) -> None:
        # An event that came during the erasure calls for another.
        if local.erasing.get(self.tagged) == self.called_for_by:
            del local.erasing[self.tagged]


@event("log.erasure_incomplete")
class ErasureIncomplete(LocalEvent):
    """An earlier build erased this tag, but for events that it could not read."""

    tagged: str

    def apply(self, local: Local, record: Record) -> None:
        local.erasing[self.tagged] = record.id
