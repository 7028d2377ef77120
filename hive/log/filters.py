"""Choosing events, the same way from the live log and from a file."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import takewhile

from hive.log.codec import parts
from hive.log.events import Record
from hive.log.store import END, EventLog

When = int | str
"""A position, or a time as the log spells it."""


def card_tag(number: int) -> str:
    return f"#{number}"


def up_to(records: Iterable[Record], when: When | None) -> Iterable[Record]:
    if when is None:
        return records
    if isinstance(when, int):
        return takewhile(lambda record: record.position <= when, records)
    return takewhile(lambda record: record.at <= when, records)


@dataclass(frozen=True)
class LogFilter:
    card: int | None = None
    types: tuple[str, ...] = ()
    since: When | None = None
    subject: str | None = None
    actor: str | None = None

    @property
    def globs(self) -> list[str]:
        """`card` stands for every `card.*` event."""
        return [name.lower() if "." in name else f"{name.lower()}.*" for name in self.types]

    def matches(self, record: Record) -> bool:
        kind, _, data = parts(record.event)
        since = self.since
        return (
            (self.card is None or data.get("card") == self.card)
            and (not self.types or any(fnmatchcase(kind, glob) for glob in self.globs))
            and (not isinstance(since, int) or record.position >= since)
            and (not isinstance(since, str) or record.at >= since)
            and (self.subject is None or record.subject == self.subject)
            and (self.actor is None or self.actor.casefold() in record.actor["name"].casefold())
        )

    def select(
        self, log: EventLog, after: int = 0, until: int = END, *, newest_first: bool = False
    ) -> Iterator[Record]:
        if isinstance(self.since, int):
            after = max(after, self.since - 1)
        tag = None if self.card is None else card_tag(self.card)
        found = log.read(after, until, tag=tag, kinds=self.globs, newest_first=newest_first)
        return filter(self.matches, found)
