"""Shipping between two daemons on loopback, over mutual TLS."""

import statistics
import threading
import time
from contextlib import closing

import psutil

from hive.domain.board.operations import Operation, perform
from hive.domain.board.requests import CardChange, NewCard
from hive.domain.callers import USER
from hive.domain.projects.decisions import create_workspace
from hive.engine.loading import save_state, snapshots_of
from hive.engine.writer import Command
from hive.log.store import EventLog
from hive.runtime.node import open_writer
from tests.benchmarks.measure import Figure, milliseconds
from tests.benchmarks.stock import TEXT
from tests.support.daemon import Daemon, eventually

EVENTS, SMALL = 1_000_000, 1_000


def run(scratch):
    reconnects = []
    for events in (SMALL, EVENTS):
        with (
            closing(Daemon(scratch / f"a{events}")) as source,
            closing(Daemon(scratch / f"b{events}")) as peer,
        ):
            fill(source, events)
            code = source.hive("cluster", "invite", "--listen", "127.0.0.1:0")
            peer.hive("status")
            figures = list(catch_up(source, peer, code))
            yield from figures if events == EVENTS else latency(source, peer)
            reconnects.append(statistics.median(reconnect(source, peer) for _ in range(3)))
    yield Figure(
        "reconnect at 1,000,000 events", reconnects[1], reconnects[0], "ms", "at 1,000", at_most=1.5
    )


def fill(daemon, events):
    """A card for every ten events; the rest are comments and moves all over the board."""
    daemon.home.create()
    with EventLog(daemon.home.log) as log:
        writer = open_writer(daemon.home, log)
        workspace = writer.execute(
            USER, lambda tx: create_workspace(tx, str(daemon.folder), is_repository=True)
        )
        board, columns = writer.state.workspaces[workspace], ("todo", "doing", "review", "passed")

        def change(number):
            if number % 10 == 0:
                return Operation("create", NewCard(title=f"Card {number}", description=TEXT))
            card = 1 + number * 7919 % board.board.last_number
            column = columns[(columns.index(board.board.cards[card].column) + 1) % 4]
            fields = {"column": column} if number % 3 == 0 else {"comment": f"{TEXT} {number}"}
            return Operation("change", CardChange(**fields), card)

        for start in range(0, events, 1000):
            numbers = range(start, start + 1000)
            writer.process(
                [Command(USER, lambda tx, n=n: perform(tx, board, change(n))) for n in numbers]
            )
        save_state(writer.state, snapshots_of(daemon.home))


def catch_up(source, peer, code):
    reader, user, replies, done = source.http(), peer.http(), [], threading.Event()

    def keep_asking():
        while not done.wait(0.02):
            replies.append(milliseconds(reader.get, "/tasks/1"))

    (asking := threading.Thread(target=keep_asking)).start()
    start = time.perf_counter()
    user.post("/cluster/join", json={"code": code}).raise_for_status()
    events = user.post("/cluster/sync", timeout=600).json()["events"]
    rate = events / (time.perf_counter() - start)
    done.set()
    asking.join()
    yield Figure(f"catch up on {EVENTS:,} events", rate, 50_000, "/s", "the target", at_least=1)
    yield Figure(
        "slowest read at the source meanwhile",
        max(replies, default=0),
        100,
        "ms",
        "the budget",
        at_most=1,
    )
    caught_up, loaded = (
        psutil.Process(each.discovery["pid"]).memory_info().rss / 2**20 for each in (peer, source)
    )
    yield Figure("memory once caught up", caught_up, loaded, "MB", "the source", at_most=1.5)


def latency(source, peer):
    """From before the write is sent until a follower of the peer's log has read it."""
    writer, taken = source.http(), []
    with peer.http().stream(
        "GET", "/log/stream", params={"follow": True, "limit": 0, "card": 1}
    ) as stream:
        lines = stream.iter_lines()
        for number in range(500):
            time.sleep(0.005)
            start = time.perf_counter()
            writer.post("/tasks/1/comments", json={"text": f"Number {number}", "reply": "short"})
            assert f"Number {number}" in next(lines)
            taken.append((time.perf_counter() - start) * 1000)
    p99 = statistics.quantiles(taken, n=100)[98]
    yield Figure("write to readable on a peer, p99", p99, 20, "ms", "the budget", at_most=1)


def reconnect(source, peer):
    """The peer is started first, so that only making the link and levelling it is timed."""
    for each in (peer, source):
        each.hive("stop")
    for each in (peer, source):
        each.hive("tasks", "show", 1)
        if each is peer:
            time.sleep(8)  # Its backoff is now long, so it dials when asked to and not before.
    user = peer.http()
    taken = milliseconds(user.post, "/cluster/sync")
    eventually(lambda: user.get("/cluster").json()["peers"][0]["state"] == "connected")
    return taken
