"""What 200 open waits and 500 watches cost: a wake's delay, writes a second, and idling."""

import statistics
import time
from contextlib import ExitStack, closing, contextmanager
from itertools import cycle

import psutil

from hive.home import read_token
from tests.benchmarks.bench_http import requests_a_second
from tests.benchmarks.boards import fill
from tests.benchmarks.measure import Figure
from tests.benchmarks.wire import Wire
from tests.support.daemon import Daemon

WAITS, WATCHES, AGENTS_A_PROJECT = 200, 500, 20
WRITTEN_CARDS, MOVES, ROUNDS, IDLE_SECONDS = 1000, 1000, 5, 20


def run(scratch):
    with ExitStack() as stack:
        plain, busy = (stack.enter_context(node(scratch / name)) for name in "ab")
        open_watches(busy, stack)
        waits = open_waits(busy, stack)

        delays = sorted(wake_delays(busy))
        yield Figure("move to reply, median", delays[MOVES // 2], 10, "ms", "the budget")
        yield Figure("move to reply, p99", delays[MOVES * 99 // 100], 10, "ms", "the budget", 1)

        rates = [
            [requests_a_second(each, comment) for each in (busy, plain)] for _ in range(ROUNDS)
        ]
        with_waits, without = map(statistics.median, zip(*rates, strict=True))
        yield Figure("comments", with_waits, without, "/s", "with none open", at_least=0.8)

        yield Figure("idle", idle_cpu(busy), 5, "ms/s", "0.5% of a core", 1)

        # Figures taken after a wait or a watch had ended would flatter.
        assert not any(each.answered() for each in waits)
        agents = [each for project in busy.json("projects", "list") for each in project["agents"]]
        assert sum(each["status"] == "watching" for each in agents) == WATCHES


@contextmanager
def node(root):
    daemon = Daemon(root)
    for number in range(WATCHES // AGENTS_A_PROJECT):
        (daemon.folder / f"p{number}").mkdir()
    daemon.hive("init")
    daemon.hive("stop")
    fill(daemon.home, WRITTEN_CARDS)
    daemon.hive("settings", "set", "agents.perProject", 24)
    with closing(daemon):
        yield daemon
        daemon.hive("stop")


def comment(card):
    return "POST", f"/tasks/{1 + card % WRITTEN_CARDS}/comments", {"text": "Hi", "reply": "short"}


def new_card(user, project):
    return user.call("POST", "/tasks", {"title": "Awaited", "project": project})["number"]


def users_wire(daemon):
    return Wire(daemon, read_token(daemon.home.user_token))


def open_watches(daemon, stack):
    """Each is a running agent's. One in ten is on its project's lanes as well as a card."""
    user = stack.enter_context(users_wire(daemon))
    for number in range(WATCHES):
        project = f"p{number // AGENTS_A_PROJECT}"
        agents = f"/projects/{project}/agents"
        user.call("POST", agents, {"name": f"A{number}", "provider": "script"})
        session = user.call("POST", f"{agents}/A{number}/runs")
        held = stack.enter_context(users_wire(daemon))
        held.ask("GET", f"{agents}/A{number}/runs/{session['runId']}")
        watch = {"wake": True, "cards": [new_card(user, project)]}
        with Wire(daemon, session["env"]["HIVE_API_TOKEN"]) as agent:
            agent.call("POST", "/tasks/wait", watch if number % 10 else watch | {"lanes": ["all"]})


def open_waits(daemon, stack):
    waits = [stack.enter_context(users_wire(daemon)) for _ in range(WAITS)]
    for each in waits:
        each.ask("POST", "/tasks/wait", {"cards": [new_card(each, "p0")], "timeoutSeconds": 840})
    return waits


def wake_delays(daemon):
    """From sending the move, so the delay includes its commit."""
    with users_wire(daemon) as mover, users_wire(daemon) as waiter:
        card, columns = new_card(mover, "p0"), cycle(("review", "todo"))
        for _ in range(MOVES):
            column = next(columns)
            waiter.ask("POST", "/tasks/wait", {"cards": [card], "column": column})
            time.sleep(0.005)  # For the wait to open.
            start = time.perf_counter()
            mover.ask("PATCH", f"/tasks/{card}", {"column": column, "reply": "short"})
            assert b'"timedOut":false' in waiter.reply()
            yield (time.perf_counter() - start) * 1000
            mover.reply()


def idle_cpu(daemon):
    """Milliseconds a second, of the daemon and its warm process."""
    root = psutil.Process(daemon.discovery["pid"])

    def used():
        return sum(sum(each.cpu_times()[:2]) for each in (root, *root.children(recursive=True)))

    time.sleep(2)  # What the writes set off, such as a snapshot, is not idling.
    before = used()
    time.sleep(IDLE_SECONDS)
    return (used() - before) * 1000 / IDLE_SECONDS
