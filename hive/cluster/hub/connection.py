"""One connection to the hub's database, used from trio. No error from here holds the password."""

import os
import socket
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, TypeVar

import psycopg
import trio
from eventsourcing.postgres import PostgresDatastore
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import DictRow, dict_row

from hive.errors import Failure, Invalid

T = TypeVar("T")

SCHEMA = "hive"
_OLDEST_SERVER = 14
_CALL_SECONDS = 300
_DEFAULTS: dict[str, Any] = {
    "application_name": "hive",
    "connect_timeout": 10,
    "keepalives_idle": 5,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 20_000,
}
# A node that vanishes, or is suspended, must not keep the others waiting for its lock.
_SESSION = f"""
    SET search_path = {SCHEMA};
    SET default_transaction_isolation = 'read committed';
    SET idle_in_transaction_session_timeout = '30s';
    SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
"""


class HubFailure(Failure):
    """The database can't be reached, or refused a statement."""


def parse(url: str) -> dict[str, Any]:
    """libpq's own complaints quote the URL, so they are not passed on."""
    try:
        parts = conninfo_to_dict(url) if url.isprintable() else None
    except psycopg.Error:
        parts = None
    # With a bare @ or / in the password, the rest of it is taken for one of these.
    if parts is None or any("@" in str(parts.get(each)) for each in ("host", "port", "dbname")):
        raise Invalid(
            "That is not a PostgreSQL URL. Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
            "and in the password write %40 for @, %2F for /, %25 for % and %20 for a space."
        )
    return parts


def shown(url: str) -> str:
    """The URL without its password and options."""
    parts = parse(url)
    user = f"{parts['user']}@" if "user" in parts else ""
    port = f":{parts['port']}" if "port" in parts else ""
    return f"postgresql://{user}{parts.get('host', '')}{port}/{parts.get('dbname', '')}"


class Database(PostgresDatastore):
    """The recorder's datastore on one connection, since a pool hides why it can't connect."""

    def __init__(self, url: str) -> None:
        super().__init__("", "", "", "", "", schema=SCHEMA, originator_id_type="text")
        with _explained():
            self.connection: psycopg.Connection[DictRow] = psycopg.connect(
                row_factory=dict_row, autocommit=True, **(_DEFAULTS | parse(url))
            )
        self.socket = socket.socket(fileno=os.dup(self.connection.fileno()))
        self._in_use = threading.Lock()
        self._turns = trio.CapacityLimiter(1)

    def prepare(self) -> None:
        if (found := self.connection.info.server_version // 10_000) < _OLDEST_SERVER:
            raise HubFailure(f"A hub needs PostgreSQL {_OLDEST_SERVER} or newer, not {found}.")
        self.connection.execute(_SESSION)

    @contextmanager
    def get_connection(self) -> Iterator[psycopg.Connection[DictRow]]:
        with _explained():
            yield self.connection

    def query(self, statement: str, *parameters: object) -> list[DictRow]:
        with self.get_connection() as connection:
            cursor = connection.execute(statement, parameters, binary=True)
            return cursor.fetchall() if cursor.description else []

    async def run(self, work: Callable[..., T], *arguments: object) -> T:
        """Do blocking work on the connection, one piece at a time."""

        def guarded() -> T:
            with self._in_use, _explained():
                return work(*arguments)

        with trio.move_on_after(_CALL_SECONDS):
            return await trio.to_thread.run_sync(
                guarded, abandon_on_cancel=True, limiter=self._turns
            )
        raise HubFailure(f"PostgreSQL gave no answer for {_CALL_SECONDS} s.")

    def hang_up(self) -> None:
        """Closing a connection that a thread still uses would crash, so fail its call first."""
        if not self._in_use.acquire(blocking=False):
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_RDWR)
            self._in_use.acquire()
        self.connection.close()
        self.socket.close()
        self._in_use.release()


@asynccontextmanager
async def open_database(url: str) -> AsyncIterator[Database]:
    database = await trio.to_thread.run_sync(Database, url, abandon_on_cancel=True)
    try:
        await database.run(database.prepare)
        yield database
    finally:
        with trio.CancelScope(shield=True):
            await trio.to_thread.run_sync(database.hang_up)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        # The lines after the first can quote a row.
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise HubFailure(f"PostgreSQL: {' '.join(cause.split())}.") from None
