"""This node's log, as shipping sees it."""

from collections.abc import Callable, Sequence

from hive.cluster.frames import BadPeer
from hive.engine.arrivals import RefusedBatch
from hive.engine.writer import Writer
from hive.log.codec import Row, Shipped
from hive.log.cursors import Cursor, read_cursor, read_mark
from hive.log.events import Record

# With nothing to store, a cursor is not worth an fsync. Lagging this far costs one short batch.
CURSOR_SLACK = 500


class NodeStore:
    def __init__(self, writer: Writer, publish: Callable[[list[Record]], None]) -> None:
        self._writer = writer
        self._publish = publish

    def head(self) -> int:
        return self._writer.state.position

    def mark(self, position: int) -> str | None:
        return read_mark(self._writer.log, position)

    def rows(self, after: int, limit: int) -> Sequence[Row]:
        return self._writer.log.rows(after, limit)

    def cursor(self, peer: str) -> Cursor:
        return read_cursor(self._writer.log, peer)

    def ingest(self, peer: str, rows: list[Shipped], cursor: Cursor) -> range:
        start = self.head() + 1
        if rows or abs(cursor.position - self.cursor(peer).position) >= CURSOR_SLACK:
            try:
                records = self._writer.ingest(peer, rows, cursor)
            except RefusedBatch as error:
                raise BadPeer(str(error)) from error
            if self.head() >= start:
                self._publish(records)
        return range(start, self.head() + 1)
