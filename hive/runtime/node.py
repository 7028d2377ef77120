"""Wires a node's parts together, and starts and stops them in order."""

import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

import trio

from hive.cluster.cluster import Cluster
from hive.cluster.hub.joining import resume_hub
from hive.cluster.peers import Peers
from hive.cluster.syncing import catch_up
from hive.domain.callers import HIVE
from hive.domain.cluster.membership import is_member
from hive.domain.recovery import close_open_work
from hive.engine.engine import Engine
from hive.engine.erasing import Eraser
from hive.engine.loading import save_state, snapshots_of
from hive.engine.snapshotting import keep_snapshots
from hive.engine.timers import run_timers
from hive.engine.writer import Writer
from hive.errors import NotSaved
from hive.home import Home
from hive.log.store import EventLog
from hive.runtime.asset_replicas import keep_assets
from hive.runtime.attachments import Attachments
from hive.runtime.briefings import Briefings
from hive.runtime.carrying import Carrying
from hive.runtime.chat_context import ChatFiles
from hive.runtime.console import Console
from hive.runtime.conversations import Conversations
from hive.runtime.external import ExternalSessions
from hive.runtime.feed import Feed
from hive.runtime.folders import ProjectFinder
from hive.runtime.followers import Followers
from hive.runtime.hosting import Hosting, outside_counts
from hive.runtime.lane_runs import LaneRuns
from hive.runtime.launches import Launches
from hive.runtime.metrics import Metrics
from hive.runtime.notes import Notes
from hive.runtime.notice_command import NoticeCommand
from hive.runtime.notice_relay import NoticeRelay
from hive.runtime.progress import LiveProgress
from hive.runtime.providers import Providers
from hive.runtime.relaunching import relaunch_on_change
from hive.runtime.replicas import Replicas
from hive.runtime.runner import Services
from hive.runtime.sign_ins import SignIns
from hive.runtime.tokens import Tokens
from hive.runtime.worktrees import Worktrees
from hive.times import iso, wall_clock

# A shorter tail is folded faster than a snapshot of a large board is written.
_TAIL_WORTH_A_SNAPSHOT = 1000


class Node:
    def __init__(
        self,
        home: Home,
        engine: Engine,
        cluster: Cluster,
        peers: Peers,
        url: str,
        nursery: trio.Nursery,
    ) -> None:
        self.home = home
        self.engine = engine
        self.cluster, self.peers = cluster, peers
        self.url = url
        self.started_at = iso(engine.now())
        self.stopping = trio.Event()
        self.tokens = Tokens(home)
        self.providers = Providers()
        self.metrics, self.console = Metrics(engine, home.path / "metrics"), Console(engine)
        self.launches = Launches(home, self.tokens, url, Briefings(self.metrics))
        self.project_finder = ProjectFinder(engine)
        self.external = ExternalSessions(engine, nursery)
        self.replicas = Replicas(engine, home, cluster, nursery)
        self.attachments = Attachments(engine, home, cluster, nursery)
        files = ChatFiles(self.replicas, self.attachments, nursery)
        self.carrying = Carrying(engine, home, self.providers, cluster)
        services = Services(
            engine, self.providers, self.launches, Followers(), files, self.carrying
        )
        self.conversations = Conversations(services, nursery)
        relaunch_on_change(engine, self.conversations)
        self.eraser = Eraser(engine, home, self.conversations.forget, files.forget)
        self.notes = Notes(engine, nursery)
        self.progress = LiveProgress(engine, nursery)
        self.feed = Feed(engine, self.progress, self.notes)
        self.worktrees = Worktrees(engine, self.launches, nursery)
        NoticeRelay(cluster, NoticeCommand(engine, nursery).ring)
        SignIns(engine, home, self.providers, nursery)
        LaneRuns(engine, self.worktrees, self.stopping, nursery)
        nursery.start_soon(self.eraser.run)
        nursery.start_soon(self.metrics.run)
        nursery.start_soon(keep_assets, engine, self.providers)
        nursery.start_soon(run_timers, engine)
        nursery.start_soon(keep_snapshots, engine, home)


def random_hex(digits: int) -> str:
    return secrets.token_hex(digits // 2)


def open_writer(home: Home, log: EventLog, clock: Callable[[], int] = wall_clock) -> Writer:
    writer = Writer(log, snapshots_of(home), clock, random_hex)
    if not is_member(writer.state):  # A member does this once it has caught up.
        writer.execute(HIVE, partial(close_open_work, crashed=True))
    return writer


@asynccontextmanager
async def running_node(home: Home, writer: Writer, url: str) -> AsyncIterator[Node]:
    async with trio.open_nursery() as nursery:
        nursery.start_soon((engine := Engine(writer)).run)
        before = outside_counts(engine.state)
        await (peers := Peers(cluster := Cluster(home, engine, nursery))).start()
        resume_hub(cluster)
        if is_member(engine.state):
            await catch_up(cluster)
            await engine.submit(HIVE, partial(close_open_work, crashed=True))
        node = Node(home, engine, cluster, peers, url, nursery)
        Hosting(cluster, node.conversations, before, nursery)
        yield node
        nursery.cancel_scope.cancel()
    if writer.state.position - writer.snapshot_position >= _TAIL_WORTH_A_SNAPSHOT:
        save_state(writer.state, snapshots_of(home))


async def wind_down(node: Node) -> None:
    """End the sessions and turns. If that can't be saved, the next start does it."""
    with suppress(NotSaved):
        await node.engine.submit(HIVE, partial(close_open_work, crashed=False))
