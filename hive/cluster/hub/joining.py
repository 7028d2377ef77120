"""Whether this node uses a hub. The URL holds a password, so it stays in a file of its own."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from importlib import import_module
from pathlib import Path

import orjson
import trio

from hive.cluster.cluster import Cluster
from hive.cluster.frames import LinkLost, Wire
from hive.domain.cluster.membership import MemberRemoved
from hive.errors import Failure, Invalid, Unavailable
from hive.home import write_whole
from hive.log.events import Record

_UNKNOWN = "hub-"


@dataclass(frozen=True)
class Hub:
    id: str
    address: str
    """The URL as it may be shown."""
    url: str = field(repr=False)


def is_hub_url(text: str) -> bool:
    return text.strip().lower().startswith(("postgresql:", "postgres:"))


def hub_of(cluster: Cluster) -> Hub | None:
    """A file that can't be read gives a hub with no URL, which then fails to link."""
    try:
        return Hub(**orjson.loads(_file(cluster).read_bytes()))
    except FileNotFoundError:
        return None
    except (OSError, ValueError, TypeError):
        return Hub(_UNKNOWN, str(_file(cluster)), "")


async def join_hub(cluster: Cluster, url: str, name: str | None = None) -> Hub:
    """Nothing changes unless the database can be used. It replaces the hub in use, if any."""
    await _require_extra()
    from hive.cluster.hub.connection import HubFailure, open_database, shown
    from hive.cluster.hub.tables import open_tables

    scheme, _, rest = url.strip().partition(":")
    address = shown(url := f"{scheme.lower()}:{rest}")
    try:
        async with open_database(url) as database:
            hub = Hub(await database.run(open_tables, database), address, url)
    except HubFailure as error:
        raise Unavailable(f"Can't use {address} as a hub. {error}") from None
    await cluster.enrol(name)
    _use(cluster, hub)
    return hub


def resume_hub(cluster: Cluster) -> None:
    """Called once, when the daemon starts."""
    cluster.engine.listen(partial(_leave_if_removed, cluster), foreign=True)
    if not cluster.joined:
        leave_hub(cluster)
    elif hub := hub_of(cluster):
        cluster.dialler.keep_linked(hub.id, partial(_connect, cluster, hub))


def leave_hub(cluster: Cluster) -> None:
    if hub := hub_of(cluster):
        _file(cluster).unlink()
        _unlink(cluster, hub)


def _use(cluster: Cluster, hub: Hub) -> None:
    before = hub_of(cluster)
    try:
        write_whole(_file(cluster), orjson.dumps(asdict(hub)))
    except OSError as error:
        raise Failure(f"Can't write {_file(cluster)}: {error.strerror}.") from error
    if before:
        _unlink(cluster, before)
    cluster.dialler.keep_linked(hub.id, partial(_connect, cluster, hub))


def _unlink(cluster: Cluster, hub: Hub) -> None:
    cluster.dialler.stop_linking(hub.id)
    cluster.errors.pop(hub.id, None)


def _leave_if_removed(cluster: Cluster, records: list[Record]) -> None:
    """A node that removes itself keeps the link, until it has said so."""
    news = (each for each in records if each.node != cluster.node)
    if any(isinstance(each.event, MemberRemoved) for each in news) and not cluster.joined:
        leave_hub(cluster)


@asynccontextmanager
async def _connect(cluster: Cluster, hub: Hub) -> AsyncIterator[tuple[Wire, str]]:
    if not hub.url:
        raise Failure(f"{hub.address} is damaged. Join the hub again.")
    await _require_extra()
    from hive.cluster.hub.wire import hub_wire

    run, certificate = cluster.engine.writer.run, cluster.usable_identity().certificate
    async with hub_wire(hub.url, cluster.node, run, certificate) as (wire, found):
        if found != hub.id:
            _use(cluster, replace(hub, id=found))
            raise LinkLost("The database holds another hub than it did.")
        yield wire, found


async def _require_extra() -> None:
    try:
        # In a thread, since it takes long enough to hold up every request.
        await trio.to_thread.run_sync(import_module, "eventsourcing.postgres")
    except ImportError:
        raise Invalid(
            "A hub needs Hive's `hub` extra, which is not installed. Install Hive again as "
            "'hive-agent-board[hub]', or from a checkout with: pip install '.[hub]'"
        ) from None


def _file(cluster: Cluster) -> Path:
    return cluster.home.path / "hub.json"
