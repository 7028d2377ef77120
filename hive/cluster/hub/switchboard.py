"""Which nodes are connected to the hub now, and the frames that they pass to each other."""

import secrets
from dataclasses import dataclass

import orjson
from psycopg.types.json import Jsonb

from hive.cluster.frames import Frame
from hive.cluster.hub.blobs import BLOBS
from hive.cluster.hub.connection import Database, HubFailure
from hive.cluster.hub.tables import EVENTS

PRESENCE = "hive_presence"
Paths = dict[str, list[str]]

_FRAMES_AT_ONCE, _BYTES_AT_ONCE = 256, 16 * 2**20
# Any role may see another's process id and application name.
_LIVE = """EXISTS (
    SELECT 1 FROM pg_stat_activity
    WHERE pg_stat_activity.pid = present.pid AND application_name = present.session
)"""
_TAKE = """
    DELETE FROM mail WHERE session = %s AND number IN (
        SELECT number FROM (
            SELECT number, sum(length(body)) OVER (ORDER BY number) - length(body) AS before
            FROM mail WHERE session = %s ORDER BY number LIMIT %s
        ) AS waiting WHERE before < %s
    ) RETURNING number, head, body
"""


@dataclass(frozen=True)
class Presence:
    session: str
    paths: Paths
    """The nodes that it reaches without the hub."""


class Switchboard:
    """Every call blocks. A node is present for as long as the `listening` connection lasts."""

    def __init__(self, listening: Database, sending: Database) -> None:
        self._listening, self._sending = listening, sending
        self.session = f"hive_{secrets.token_hex(8)}"
        self._own_pid = sending.connection.info.backend_pid

    def enter(self, node: str, run: str) -> None:
        query = self._listening.query
        # The server ends the session of a node that has stopped looking, such as a closed laptop.
        self._listening.connection.execute(
            f"SET application_name = {self.session}; SET idle_session_timeout = '15s';"
            f"LISTEN {self.session}; LISTEN {PRESENCE}; LISTEN {EVENTS}; LISTEN {BLOBS}"
        )
        with self._listening.transaction(commit=True):
            query("LOCK TABLE present IN EXCLUSIVE MODE")
            query(f"DELETE FROM present WHERE NOT {_LIVE} OR (node, run) = (%s, %s)", node, run)
            if query("SELECT 1 FROM present WHERE node = %s", node):
                raise HubFailure(
                    "Another daemon is connected to the hub with this node's identity. "
                    "If its data folder was copied, only one of the copies may run."
                )
            entry = "INSERT INTO present VALUES (%s, pg_backend_pid(), %s, %s, '{}')"
            query(entry, self.session, node, run)
            query(f"NOTIFY {PRESENCE}")
        self.sweep()

    def leave(self) -> None:
        self._listening.query("DELETE FROM present WHERE session = %s", self.session)
        self._listening.query(f"NOTIFY {PRESENCE}")
        self.sweep()

    def sweep(self) -> None:
        """Frames are live: those for a node that has gone are dropped, not kept for it."""
        self._listening.query(
            f"DELETE FROM mail WHERE session NOT IN (SELECT session FROM present WHERE {_LIVE})"
        )

    def present(self) -> dict[str, Presence]:
        rows = self._listening.query(f"SELECT node, session, paths FROM present WHERE {_LIVE}")
        return {row["node"]: Presence(row["session"], row["paths"]) for row in rows}

    def heard(self) -> set[str]:
        """The channels that others have notified since the last call."""
        notices = self._listening.connection.notifies(timeout=0)
        return {each.channel for each in notices if each.pid != self._own_pid}

    def take(self) -> list[Frame]:
        mine = self.session
        rows = self._listening.query(_TAKE, mine, mine, _FRAMES_AT_ONCE, _BYTES_AT_ONCE)
        rows.sort(key=lambda row: row["number"])
        return [Frame(orjson.loads(row["head"]), row["body"]) for row in rows]

    def announce(self, paths: Paths) -> None:
        self._sending.query(
            "WITH changed AS (UPDATE present SET paths = %s WHERE session = %s AND paths <> %s"
            " RETURNING 1) SELECT pg_notify(%s, '') FROM changed",
            *(Jsonb(paths), self.session, Jsonb(paths), PRESENCE),
        )

    def post(self, session: str, frame: Frame) -> None:
        self._sending.query(
            "WITH posted AS (INSERT INTO mail (session, head, body) VALUES (%s, %s, %s))"
            " SELECT pg_notify(%s, '')",
            *(session, orjson.dumps(frame.head), frame.body, session),
        )
