"""The hub's log as one node's shipping sees it, on `eventsourcing`'s PostgreSQL recorder."""

from collections.abc import Sequence

from eventsourcing.persistence import StoredEvent
from eventsourcing.postgres import PostgresApplicationRecorder

from hive.cluster.frames import BadPeer
from hive.cluster.hub import erasing
from hive.cluster.hub.connection import Database
from hive.cluster.hub.tables import EVENTS
from hive.cluster.node_store import CURSOR_SLACK
from hive.cluster.shipping import BATCH_BYTES
from hive.domain.cluster.membership import MemberRemoved
from hive.engine.arrivals import RefusedBatch, new_records
from hive.log.codec import Row, Shipped, from_row, parts, to_row
from hive.log.cursors import START, Cursor
from hive.log.events import Record

_PAGE = 500


class HubStore(PostgresApplicationRecorder):
    """Every call blocks. Writers take turns under a table lock, so positions appear in order."""

    def __init__(self, database: Database, certificate: str) -> None:
        super().__init__(database, events_table_name=EVENTS)
        # A lock on the events themselves would wait for autovacuum, and then cancel it.
        self.lock_table_statements = ["LOCK TABLE hub IN EXCLUSIVE MODE"]
        self._database = database
        self._query = database.query
        self._certificate = certificate

    def head(self) -> int:
        return self.max_notification_id() or 0

    def mark(self, position: int) -> str | None:
        found = self._query(f"SELECT mark::text FROM {EVENTS} WHERE notification_id = %s", position)
        return found[0]["mark"] if found else None

    def rows(self, after: int, limit: int) -> Sequence[Row]:
        """It stops once a batch is full, or large rows would cross the network many times."""
        rows: list[Row] = []
        room, last_command = BATCH_BYTES, None
        while wanted := min(_PAGE, limit - len(rows)):
            page = self.select_notifications(rows[-1][0] + 1 if rows else after + 1, wanted)
            for e in page:
                rows.append(
                    row := (e.id, str(e.originator_id), e.originator_version, e.topic, e.state)
                )
                if (room := room - len(e.state)) <= 0:
                    command = from_row(row).command
                    if command != (last_command := last_command or command):
                        return rows
            if len(page) < wanted:
                break
        return rows

    def cursor(self, peer: str) -> Cursor:
        found = self._query("SELECT position, mark FROM cursors WHERE node = %s", peer)
        return Cursor(**found[0]) if found else START

    def ingest(self, peer: str, rows: list[Shipped], cursor: Cursor) -> range:
        if not rows and abs(cursor.position - self.cursor(peer).position) < CURSOR_SLACK:
            return range(0)
        with self._database.transaction(commit=True) as transaction:
            self._lock_table(transaction)
            # It may still read, since that is how it learns of its removal.
            if self._query("SELECT 1 FROM removed WHERE certificate = %s", self._certificate):
                return range(0)
            added = self._add(new) if (new := self._lacking(rows)) else range(0)
            self._query(
                "INSERT INTO cursors VALUES (%s, %s, %s) ON CONFLICT (node)"
                " DO UPDATE SET position = excluded.position, mark = excluded.mark",
                *(peer, *cursor),
            )
        return added

    def finish_erasures(self) -> None:
        for tag in erasing.unfinished(self._database):
            with self._database.transaction(commit=True) as transaction:
                self._lock_table(transaction)
                erasing.erase(self._database, tag)

    def _lacking(self, rows: list[Shipped]) -> list[tuple[Record, bytes]]:
        held = self._query(
            f"SELECT stream, (SELECT max(originator_version) FROM {EVENTS}"
            " WHERE originator_id = stream) AS version FROM unnest(%s::text[]) AS stream",
            list({row.stream for row in rows}),
        )
        versions = {row["stream"]: row["version"] or 0 for row in held}
        try:
            return new_records(rows, versions, self._command_of, self.head())
        except RefusedBatch as error:
            raise BadPeer(f"The hub refused this node's events. {error}") from error

    def _command_of(self, stream: str, version: int) -> str:
        [found] = self.select_events(stream, gt=version - 1, limit=1)
        return from_row((0, stream, version, found.topic, found.state)).command

    def _add(self, new: list[tuple[Record, bytes]]) -> range:
        records, bodies = [record for record, _ in new], [body for _, body in new]
        texts, deleted = erasing.texts_in(records), erasing.erased_by(self._database, records)
        erased = {*deleted, *erasing.erased_among(self._database, list(texts))}
        # Blanked before it is written, text that comes late reaches no file of PostgreSQL's.
        for tag in erased:
            for index in texts.get(tag, ()):
                records[index] = erasing.without(tag, records[index])
                bodies[index] = to_row(records[index])[4]
        positions = self._insert(records, bodies)
        self._query(
            "INSERT INTO texts SELECT * FROM unnest(%s::text[], %s::bigint[])",
            [tag for tag, indexes in texts.items() for _ in indexes],
            [positions[index] for indexes in texts.values() for index in indexes],
        )
        for tag in erased:
            erasing.erase(self._database, tag)
        for record in records:
            if isinstance(record.event, MemberRemoved):
                removal = "INSERT INTO removed SELECT unnest(%s::text[]) ON CONFLICT DO NOTHING"
                self._query(removal, record.event.certificates)
        return range(positions[0], positions[-1] + 1)

    def _insert(self, records: list[Record], bodies: list[bytes]) -> Sequence[int]:
        events = [
            StoredEvent(record.stream, record.version, parts(record.event)[0], body)
            for record, body in zip(records, bodies, strict=True)
        ]
        return self.insert_events(events) or ()
