"""Other nodes' events that an earlier build kept unread, and so could neither index nor erase."""

from collections.abc import Callable

from hive import __version__
from hive.domain.erasure import ErasureIncomplete, TextErased
from hive.log.events import UNKNOWN_TAG
from hive.log.store import EventLog


def index_newly_known(log: EventLog, record: Callable[[list[ErasureIncomplete]], object]) -> None:
    """It comes before the log is claimed, so after a crash it is done again."""
    if log.written_by() == __version__:
        return
    tags = {each.position: each.event.tag(each.subject) for each in log.read(tag=UNKNOWN_TAG)}
    if tags:
        erased = {vars(each.event)["tagged"] for each in log.read(kinds=[TextErased.kind])}
        record([ErasureIncomplete(tag) for tag in sorted(erased.intersection(tags.values()))])
        log.retag(tags)
