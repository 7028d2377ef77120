"""The daemon: holds the node's lock, listens on loopback, and says where it is."""

import errno
import fcntl
import gc
import os
import shutil
import signal
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

import orjson
import trio

from hive import __version__
from hive.domain.settings.catalog import CATALOG
from hive.domain.settings.values import Settings
from hive.domain.state import State
from hive.engine.writer import Writer
from hive.errors import Conflict, Failure, Invalid, first_cause
from hive.home import Home, try_lock
from hive.log.store import EventLog
from hive.runtime.node import Node, open_writer, running_node, wind_down
from hive.server.api import answer, serve_peers
from hive.server.http import Connection
from hive.server.routes.node import API_VERSION

_LOCK_SECONDS = 60
_DISCOVERY_CHECK_SECONDS = 2
_LAST_REPLIES_SECONDS = 0.05
# With fewer bytes free, SQLite can't open the log, and says only "disk I/O error".
_NO_ROOM = 64 * 1024


class AlreadyRunning(Conflict):
    pass


def serve(home: Home, on_ready: Callable[[str], None]) -> None:
    """Run until asked to stop. `on_ready` gets the API's address."""
    home.create()
    try:
        with _sole_daemon(home), EventLog(home.log) as log:
            writer = open_writer(home, log)
            gc.freeze()  # Otherwise each full collection walks the whole board.
            gc.set_threshold(100_000)  # A batch of events is many objects, and no cycles.
            with _listening(writer.state) as listener:
                trio.run(_run, home, writer, listener, on_ready)
    except Exception as error:
        cause = first_cause(error)
        if isinstance(cause, OSError | Failure) and shutil.disk_usage(home.path).free < _NO_ROOM:
            raise Failure(f"The disk is full, so Hive can't run ({cause})") from error
        if isinstance(cause, OSError):
            raise Failure(f"Hive can't run: {cause}.") from error
        raise cause from None


async def _run(
    home: Home, writer: Writer, listening: socket.socket, on_ready: Callable[[str], None]
) -> None:
    url = f"http://127.0.0.1:{listening.getsockname()[1]}"
    listener = trio.SocketListener(trio.socket.from_stdlib_socket(listening))
    async with running_node(home, writer, url) as node, trio.open_nursery() as nursery:

        async def connected(stream: trio.SocketStream) -> None:
            await Connection(stream).serve(partial(answer, node))

        serve_peers(node)
        await nursery.start(_stop_on_signal, node)
        await nursery.start(trio.serve_listeners, connected, [listener])
        with _discoverable(node, listening.getsockname()[1]) as discovery:
            nursery.start_soon(_stop_when_deleted, node, discovery)
            on_ready(url)
            await node.stopping.wait()
        await wind_down(node)
        await trio.sleep(_LAST_REPLIES_SECONDS)
        nursery.cancel_scope.cancel()


async def _stop_on_signal(node: Node, task_status: trio.TaskStatus[None]) -> None:
    with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, signal.SIGHUP) as signals:
        task_status.started()
        async for _ in signals:
            node.stopping.set()


async def _stop_when_deleted(node: Node, discovery: IO[bytes]) -> None:
    """Without that file, as when HIVE_HOME is deleted, no command could find or stop this."""
    while not node.stopping.is_set() and _is_linked(discovery):
        await trio.sleep(_DISCOVERY_CHECK_SECONDS)
    node.stopping.set()


def _is_linked(file: IO[bytes]) -> bool:
    return os.fstat(file.fileno()).st_nlink > 0


@contextmanager
def _sole_daemon(home: Home) -> Iterator[None]:
    with home.daemon_lock.open("ab") as lock:
        deadline = time.monotonic() + _LOCK_SECONDS
        # A holder with no discovery file is still starting, or on its way out.
        while not try_lock(lock):
            if other := home.running_daemon():
                raise AlreadyRunning(
                    f"Hive is already running at {other['url']} (pid {other['pid']})."
                )
            if time.monotonic() > deadline:
                raise Failure(f"Another process holds {home.daemon_lock} and does not answer.")
            time.sleep(0.01)
        yield


def _listening(state: State) -> socket.socket:
    setting, port = CATALOG["agentApi.port"], Settings(state).number("agentApi.port")
    if chosen := os.environ.get("HIVE_API_PORT"):
        try:
            port = int(setting.parse(chosen) or 0)
        except Invalid:
            raise Failure(f'HIVE_API_PORT is "{chosen}", but takes {setting.takes}.') from None
    try:
        return socket.create_server(("127.0.0.1", port), backlog=1024)
    except OSError as error:
        if error.errno == errno.EADDRINUSE and port == setting.default:
            return socket.create_server(("127.0.0.1", 0), backlog=1024)
        raise Failure(
            f"Can't listen on port {port}: {os.strerror(error.errno or 0)}. "
            "Set HIVE_API_PORT to another, or to 0 for any free one."
        ) from error


@contextmanager
def _discoverable(node: Node, port: int) -> Iterator[IO[bytes]]:
    """The file is locked before it appears, so an unlocked one was left by a crash."""
    path = node.home.discovery
    described = {
        "app": "Hive",
        "version": __version__,
        "api": API_VERSION,
        "url": node.url,
        "port": port,
        "pid": os.getpid(),
        "startedAt": node.started_at,
        "note": "A crash leaves this file behind: check GET /v1/health before using it.",
    }
    with (draft := path.with_suffix(".draft")).open("wb", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.write(orjson.dumps(described))
        draft.replace(path)
        try:
            yield file
        finally:
            if _is_linked(file):  # Otherwise the name may be another daemon's by now.
                path.unlink(missing_ok=True)
