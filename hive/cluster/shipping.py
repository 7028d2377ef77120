"""Log shipping with one peer: frames come in and frames go out. It does no I/O of its own.

Each side follows the other's log from a cursor. A batch names the cursor that it continues, so
one that is lost, repeated or out of order is noticed, and the follower says again where it is.
"""

from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import orjson

from hive.cluster.frames import BadPeer, Frame
from hive.domain.subjects import LOCAL
from hive.log.codec import Row, Shipped
from hive.log.cursors import START, Cursor

__all__ = ["Cursor", "Shipped", "Shipping", "Store"]

BATCH_EVENTS = 10_000
BATCH_BYTES = 4 * 2**20
_NO_ROWS: Sequence[Row] = ()
_NEVER_SHIPPED = f"{LOCAL}/"


class Store(Protocol):
    def head(self) -> int: ...

    def mark(self, position: int) -> str | None:
        """What identifies the log up to a position, if it is that long, also across restores."""

    def rows(self, after: int, limit: int) -> Sequence[Row]: ...

    def cursor(self, peer: str) -> Cursor: ...

    def ingest(self, peer: str, rows: list[Shipped], cursor: Cursor) -> range:
        """Commit those that it lacks, with the cursor. Gives their new positions."""


class Lag(NamedTuple):
    """In log positions. None until the peer has said."""

    to_receive: int | None
    to_send: int | None


class Shipping:
    TYPES = ("follow", "batch", "ack", "beat")

    def __init__(self, store: Store, peer: str, batch_events: int = BATCH_EVENTS) -> None:
        self._store = store
        self._peer = peer
        self._batch_events = batch_events
        self.cursor = store.cursor(peer)
        self.their_head: int | None = None
        self.acked: int | None = None
        self._sent: Cursor | None = None
        self._asked_again = False
        self._from_peer: deque[range] = deque()

    @property
    def head(self) -> int:
        return self._store.head()

    @property
    def lag(self) -> Lag:
        behind = None if self.their_head is None else max(0, self.their_head - self.cursor.position)
        return Lag(behind, None if self.acked is None else self._store.head() - self.acked)

    def opening(self) -> Frame:
        return Frame({"t": "follow", "cursor": list(self.cursor), "head": self._store.head()})

    def beat(self) -> Frame:
        """Sent now and then, so that losing the last batch or its ack is noticed too."""
        sent = self._sent and list(self._sent)
        return Frame({"t": "beat", "sent": sent, "head": self._store.head()})

    def received(self, frame: Frame) -> list[Frame]:
        """Gives the frames to answer with. Raises BadPeer, having kept nothing."""
        head = frame.head
        self.their_head = _number(head.get("head"))
        if head["t"] == "batch":
            return self._take(_cursor(head.get("after")), _cursor(head.get("cursor")), frame.body)
        if head["t"] == "beat":
            level = head.get("sent") == list(self.cursor)
            return [self._ack() if level else self.opening()]
        cursor = _cursor(head.get("cursor"))
        # A cursor that does not fit is from before this log was restored from a backup.
        known = cursor if self._store.mark(cursor.position) == cursor.mark else START
        self.acked = known.position
        if head["t"] == "follow":
            self._sent = known
        return []

    def next_batch(self) -> Frame | None:
        after = self._sent
        if after is None or after.position >= self._store.head():
            return None
        if self._is_echo(after.position + 1):
            # What came from the peer need not even be read.
            end, rows = self._from_peer[0][-1], _NO_ROWS
        elif rows := self._whole_commands(after.position):
            end = rows[-1][0]
        else:
            return None
        self._sent = Cursor(end, self._store.mark(end))
        lines = [
            b"%b\t%d\t%b\t%b\n" % (stream.encode(), version, kind.encode(), body)
            for position, stream, version, kind, body in rows
            if not (
                stream.startswith(_NEVER_SHIPPED) or (self._from_peer and self._is_echo(position))
            )
        ]
        cursors = {"after": list(after), "cursor": list(self._sent)}
        return Frame({"t": "batch", "head": self._store.head(), **cursors}, b"".join(lines))

    def _take(self, after: Cursor, cursor: Cursor, body: bytes) -> list[Frame]:
        if after not in (self.cursor, START):
            asked, self._asked_again = self._asked_again, True
            return [] if asked else [self.opening()]
        if added := self._store.ingest(self._peer, _parse(body), cursor):
            self._from_peer.append(added)
        self.cursor, self._asked_again = cursor, False
        return [self._ack()]

    def _ack(self) -> Frame:
        return Frame({"t": "ack", "cursor": list(self.cursor), "head": self._store.head()})

    def _is_echo(self, position: int) -> bool:
        while self._from_peer and self._from_peer[0].stop <= position:
            self._from_peer.popleft()
        return bool(self._from_peer) and position in self._from_peer[0]

    def _whole_commands(self, after: int) -> Sequence[Row]:
        limit = self._batch_events
        while True:
            rows = self._store.rows(after, limit + 1)
            end, size = 0, 0
            while end < min(limit, len(rows)) and size < BATCH_BYTES:
                size += len(rows[end][4])
                end += 1
            if end == len(rows):
                return rows
            last = _command(rows[end - 1])
            while end < len(rows) and _command(rows[end]) == last:
                end += 1
            if end < len(rows) or len(rows) <= limit:
                return rows[:end]
            # The page ends inside a command, so stop before that one, or else read further.
            while end and _command(rows[end - 1]) == last:
                end -= 1
            if end:
                return rows[:end]
            limit *= 2


def _command(row: Row) -> object:
    return orjson.loads(row[4])[3]


def _parse(body: bytes) -> list[Shipped]:
    *lines, rest = body.split(b"\n")
    try:
        if rest:
            raise ValueError("its last line is cut short")
        fields = (line.split(b"\t", 3) for line in lines)
        return [
            Shipped(stream.decode(), int(version), kind.decode(), data)
            for stream, version, kind, data in fields
        ]
    except ValueError as error:
        raise BadPeer(f"It sent a malformed batch: {error}.") from error


def _number(value: Any) -> int:
    if type(value) is not int or not 0 <= value < 2**62:
        raise BadPeer("It sent a malformed position.")
    return value


def _cursor(value: Any) -> Cursor:
    match value:
        case [position, str() | None as mark]:
            return Cursor(_number(position), mark)
    raise BadPeer("It sent a malformed cursor.")
