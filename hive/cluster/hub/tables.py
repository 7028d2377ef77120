"""The hub's tables, which the first node to join creates."""

import secrets

from eventsourcing.postgres import PostgresApplicationRecorder

from hive import __version__
from hive.cluster.hub.connection import SCHEMA, Database
from hive.log import store

FORMAT = 1
"""Goes up when an older build could no longer use the tables."""

EVENTS = "hive_events"
"""The recorder's table, and the channel on which it announces new rows."""

_CREATION_LOCK = int.from_bytes(b"hive")
_TABLES = f"""
    -- Every later format keeps this table, so that any build can say who made the hub.
    CREATE TABLE hub (id text, format integer, written_by text, log_format integer);
    -- After a restore, the same event can reach the same position by another history.
    ALTER TABLE {EVENTS} ADD mark uuid NOT NULL DEFAULT gen_random_uuid();
    CREATE TABLE removed (certificate text PRIMARY KEY);
    CREATE TABLE cursors (node text PRIMARY KEY, position bigint NOT NULL, mark text);

    -- The events that erasing a tag would change, and the tags that are erased.
    CREATE TABLE texts (tag text, position bigint, PRIMARY KEY (tag, position));
    CREATE TABLE erased (tag text PRIMARY KEY);
    CREATE TABLE chats (folder text, chat text, PRIMARY KEY (folder, chat));

    CREATE TABLE blobs (name text PRIMARY KEY, content bytea NOT NULL);
    CREATE TABLE claims (name text, event text, PRIMARY KEY (name, event));
    CREATE INDEX ON claims (split_part(event, '/', 1));

    -- What is live needs neither the WAL nor a replica.
    CREATE UNLOGGED TABLE present (
        session text PRIMARY KEY, pid integer NOT NULL,
        node text NOT NULL, run text NOT NULL, paths jsonb NOT NULL
    );
    CREATE UNLOGGED TABLE mail (
        session text, number bigserial, head bytea NOT NULL, body bytea NOT NULL,
        PRIMARY KEY (session, number)
    );

    -- The planner's statistics would keep samples of erased text.
    ALTER TABLE {EVENTS} ALTER state SET STATISTICS 0;
    ALTER TABLE blobs ALTER content SET STATISTICS 0;
    ALTER TABLE blobs SET (autovacuum_vacuum_threshold = 0);
    ALTER TABLE mail ALTER head SET STATISTICS 0, ALTER body SET STATISTICS 0;
    -- The recorder expects rows never to change, and so all but turns autovacuum off.
    ALTER TABLE {EVENTS} SET (autovacuum_vacuum_threshold = 0, autovacuum_vacuum_scale_factor = 0);
"""


def open_tables(database: Database) -> str:
    """The hub's id. A database that has no hub yet, or has lost it, gets a new one."""
    with database.transaction(commit=True) as cursor:
        database.query("SELECT pg_advisory_xact_lock(%s)", _CREATION_LOCK)
        if not database.query(
            "SELECT 1 FROM pg_tables WHERE schemaname = %s AND tablename = 'hub'", SCHEMA
        ):
            # Even with IF NOT EXISTS this needs a right that the schema's owner may lack.
            if not database.query("SELECT 1 FROM pg_namespace WHERE nspname = %s", SCHEMA):
                cursor.execute(f"CREATE SCHEMA {SCHEMA}")
            PostgresApplicationRecorder(database, events_table_name=EVENTS).create_table()
            cursor.execute(_TABLES)
            made = (secrets.token_hex(8), FORMAT, __version__, store.FORMAT)
            database.query("INSERT INTO hub VALUES (%s, %s, %s, %s)", *made)
        [hub] = database.query("SELECT * FROM hub")
    if hub["format"] > FORMAT:
        why = f"hub format {hub['format']}; this build reads up to {FORMAT}"
        raise store.NewerLog("The hub", hub["written_by"], why)
    store.require_format("The hub", hub["log_format"], hub["written_by"])
    return f"hub-{hub['id']}"
