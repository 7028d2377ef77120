"""Erasure in the hub's rows. It runs in the transaction that stores events, under its lock."""

from collections import defaultdict
from dataclasses import replace
from itertools import groupby

from hive.cluster.hub.blobs import drop_claims_of
from hive.cluster.hub.connection import Database
from hive.cluster.hub.tables import EVENTS
from hive.domain.conversations.chat_events import ChatDeleted
from hive.domain.conversations.events import ConversationCreated
from hive.domain.conversations.folders import FolderDeleted
from hive.log.codec import from_row, to_row
from hive.log.erasure import blanked
from hive.log.events import Record, UnknownEvent

_PAGE = 500
_TO_BLANK = f"""
    SELECT position, originator_id, originator_version, topic, state
    FROM texts JOIN {EVENTS} ON notification_id = position
    WHERE tag = %s AND position > %s ORDER BY position LIMIT {_PAGE}
"""


def erased_by(database: Database, records: list[Record]) -> list[str]:
    """The tags that these erase. A folder takes its chats along, also those made unawares."""
    tags = [each.subject for each in records if isinstance(each.event, ChatDeleted | FolderDeleted)]
    if created := {
        each.subject: each.event.folder
        for each in records
        if isinstance(each.event, ConversationCreated) and each.event.folder
    }:
        database.query(
            "INSERT INTO chats SELECT * FROM unnest(%s::text[], %s::text[]) ON CONFLICT DO NOTHING",
            *(list(created.values()), list(created)),
        )
        tags += erased_among(database, list(created.values()))
    inside = database.query("SELECT chat FROM chats WHERE folder = ANY(%s)", tags) if tags else []
    return [*tags, *(row["chat"] for row in inside)]


def texts_in(records: list[Record]) -> dict[str, list[int]]:
    """For each tag, the indexes of the records that its erasure would change."""
    found: dict[str, dict[int, None]] = defaultdict(dict)
    for _, grouped in groupby(enumerate(records), lambda each: each[1].command):
        command = list(grouped)
        # A receipt's hash of the request would confirm a guess at the text.
        receipts = [index for index, record in command if record.receipt]
        for index, record in command:
            if _may_hold_text(record) and (tag := _tag(record)):
                found[tag] |= dict.fromkeys([*receipts, index])
    return {tag: list(indexes) for tag, indexes in found.items()}


def without(tag: str, record: Record) -> Record:
    blank = blanked(record)
    return blank if _tag(record) == tag else replace(record, receipt=blank.receipt)


def erased_among(database: Database, tags: list[str]) -> list[str]:
    rows = database.query("SELECT tag FROM erased WHERE tag = ANY(%s::text[])", tags)
    return [row["tag"] for row in rows]


def unfinished(database: Database) -> list[str]:
    """Erased tags that still have events which the build at hand did not know."""
    rows = database.query(
        "SELECT tag FROM erased WHERE EXISTS (SELECT 1 FROM texts WHERE tag = erased.tag)"
    )
    return [row["tag"] for row in rows]


def erase(database: Database, tag: str) -> None:
    database.query("INSERT INTO erased VALUES (%s) ON CONFLICT DO NOTHING", tag)
    drop_claims_of(database, tag)
    after = 0
    while rows := database.query(_TO_BLANK, tag, after):
        records = [without(tag, from_row(tuple(row.values()))) for row in rows]
        database.query(
            f"UPDATE {EVENTS} SET state = blank FROM unnest(%s::bigint[], %s::bytea[])"
            " AS blanks (position, blank) WHERE notification_id = position AND state <> blank",
            [each.position for each in records],
            [to_row(each)[4] for each in records],
        )
        done = [each.position for each in records if _is_known(each)]
        database.query("DELETE FROM texts WHERE tag = %s AND position = ANY(%s)", tag, done)
        after = records[-1].position


def _is_known(record: Record) -> bool:
    return not isinstance(record.event, UnknownEvent)


def _may_hold_text(record: Record) -> bool:
    return not _is_known(record) or bool(record.event.text_fields)


def _tag(record: Record) -> str | None:
    return record.event.tag(record.subject) if _is_known(record) else record.subject
