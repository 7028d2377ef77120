"""The hub's blobs. It keeps one for as long as a node's claim on it stands, and only answers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import orjson

from hive.cluster.frames import Frame
from hive.cluster.hub.connection import Database
from hive.log.blobs import pack, unpack

BLOBS = "hive_blobs"
"""The channel on which new contents are announced."""

_REPLY_BYTES = 4 * 2**20
_LOCK = int.from_bytes(b"hiveblob")
_PAIRS = "SELECT * FROM unnest(%s::text[], %s::text[])"


def _get(database: Database, request: Frame) -> Frame:
    names = request.head["names"]
    rows = database.query(
        "SELECT name, CASE WHEN sum(length(content)) OVER (ORDER BY name) - length(content) < %s"
        " THEN content END AS content FROM blobs WHERE name = ANY(%s::text[])",
        *(_REPLY_BYTES, names),
    )
    sizes, body = pack({row["name"]: row["content"] for row in rows if row["content"] is not None})
    return Frame({"sizes": sizes, "lacks": sorted({*names} - {row["name"] for row in rows})}, body)


def _list(database: Database, request: Frame) -> Frame:
    rows = database.query("SELECT name, event FROM claims")
    return Frame({}, orjson.dumps([(row["name"], row["event"]) for row in rows]))


def _claim(database: Database, request: Frame) -> Frame:
    names, events = _columns(request)
    with _changing(database):
        database.query(
            f"INSERT INTO claims {_PAIRS} AS sent (name, event) WHERE NOT EXISTS"
            " (SELECT 1 FROM erased WHERE tag = split_part(event, '/', 1)) ON CONFLICT DO NOTHING",
            *(names, events),
        )
        lacking = database.query(
            "SELECT DISTINCT name FROM claims WHERE name = ANY(%s::text[])"
            " AND NOT EXISTS (SELECT 1 FROM blobs WHERE name = claims.name)",
            names,
        )
    return Frame({"lacks": [row["name"] for row in lacking]})


def _put(database: Database, request: Frame) -> Frame:
    blobs = unpack(request.head["sizes"], request.body)
    with _changing(database):
        database.query(
            "INSERT INTO blobs SELECT * FROM unnest(%b::text[], %b::bytea[]) AS sent (name)"
            " WHERE EXISTS (SELECT 1 FROM claims WHERE name = sent.name) ON CONFLICT DO NOTHING",
            *(list(blobs), list(blobs.values())),
        )
        database.query(f"NOTIFY {BLOBS}")
    return Frame({})


def _drop(database: Database, request: Frame) -> Frame:
    names, events = _columns(request)
    with _changing(database):
        database.query(f"DELETE FROM claims WHERE (name, event) IN ({_PAIRS})", names, events)
        _delete_unclaimed(database, names)
    return Frame({})


def drop_claims_of(database: Database, subject: str) -> None:
    with _changing(database):
        dropped = database.query(
            "DELETE FROM claims WHERE split_part(event, '/', 1) = %s RETURNING name", subject
        )
        _delete_unclaimed(database, [row["name"] for row in dropped])


def _delete_unclaimed(database: Database, names: list[str]) -> None:
    database.query(
        "DELETE FROM blobs WHERE name = ANY(%s::text[])"
        " AND NOT EXISTS (SELECT 1 FROM claims WHERE name = blobs.name)",
        names,
    )


def _columns(request: Frame) -> tuple[list[str], list[str]]:
    claims = request.head["claims"]
    return [name for name, _ in claims], [event for _, event in claims]


@contextmanager
def _changing(database: Database) -> Iterator[None]:
    """One at a time, or a blob could be dropped just as another node claims it."""
    with database.transaction(commit=True):
        database.query("SELECT pg_advisory_xact_lock(%s)", _LOCK)
        yield


REQUESTS: dict[str, Callable[[Database, Frame], Frame]] = {
    "blobs.get": _get,
    "blobs.list": _list,
    "blobs.claim": _claim,
    "blobs.put": _put,
    "blobs.drop": _drop,
}


def answer(database: Database, request: Frame) -> Frame:
    reply = REQUESTS[request.head["t"]](database, request)
    return Frame({"t": "blobs.reply", "id": request.head["id"], **reply.head}, reply.body)
