"""Many chats against few, a long transcript against a short one, and 24 replies at once."""

import json
import statistics
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

from hive.domain.callers import USER
from hive.domain.conversations import chats, turns
from hive.domain.conversations.events import TurnEnded, TurnSaid
from hive.domain.conversations.folders import use_folder
from hive.domain.conversations.model import Setup
from hive.domain.conversations.requests import NewChat
from hive.engine.loading import save_state, snapshots_of
from hive.log.store import EventLog
from hive.runtime.node import open_writer
from tests.benchmarks.measure import Figure, interleaved, milliseconds
from tests.support.daemon import Daemon

# Few fills a page, and the rows that the log reads ahead, so both nodes give replies of one size.
FEW, MANY = (100, 100), (1_000, 10_000)
AT_ONCE, WORDS, PACE = 24, 200, 0.01
MEASURED = "Chat 0"


def run(scratch):
    with closing(Daemon(scratch / "few")) as few, closing(Daemon(scratch / "many")) as many:
        actions = {}
        for daemon, size in ((few, FEW), (many, MANY)):
            fill(daemon, *size)
            daemon.hive("chat", "list")
            for name, action in requests(daemon.http()).items():
                actions[name, size] = action
        for name in requests(None):
            pair = interleaved({size: actions[name, size] for size in (FEW, MANY)}, rounds=100)
            label = f"{name}, 1,000 chats and 10,000 turns"
            yield Figure(label, pair[MANY], pair[FEW], "ms", "100 chats and 100 turns", 1.25)
        yield streams(few)
        for daemon in (few, many):
            daemon.hive("stop")  # It writes a snapshot as it ends.


def requests(http):
    def get(route, _, **query):
        http.get(route, params=query).raise_for_status()

    return {
        "list": partial(get, "/chats"),
        "grouped list": partial(get, "/chat-groups"),
        "last page": partial(get, f"/chats/{MEASURED}", turns=20),
        "send": lambda _: exchange(http, MEASURED),
    }


def exchange(http, chat):
    """Send a message and follow its reply to the end. Gives the steps."""
    turn = http.post(f"/chats/{chat}/turns", json={"text": "Go on"}).json()["turn"]
    lines = http.get(f"/chats/{chat}/live", params={"turn": turn}).text.splitlines()
    assert json.loads(lines[-1])["outcome"] == "completed"
    return lines


def streams(daemon):
    words = " ".join(f"word{number}" for number in range(WORDS))
    scenario = daemon.scenario(f'[[turn]]\nsteps = [{{say = "{words}", pace = {PACE}}}]')
    new, clients = {"provider": "script", "model": str(scenario)}, []
    for _ in range(AT_ONCE):
        http = daemon.http()
        clients.append((http, http.post("/chats", json=new).json()["id"]))

    def timed(client):
        return milliseconds(exchange, *client)

    alone = statistics.median(map(timed, clients[:3]))
    with ThreadPoolExecutor(AT_ONCE) as pool:
        slowest = max(pool.map(timed, clients))
    name = f"slowest of {AT_ONCE} replies at once"
    return Figure(name, slowest, alone, "ms", f"one alone, {1 / PACE:.0f} deltas/s", 1.5)


def fill(daemon, count, length):
    """Write through the real rules, with no daemon."""

    def write(tx):
        for number in range(count):
            folder = use_folder(tx, str(daemon.root / f"folder {number % 5}"), "external")
            new, setup = NewChat(title=f"Chat {number}"), Setup("script", None, None)
            chat = tx.state.conversations[chats.create_chat(tx, tx.new_id("c"), new, setup, folder)]
            for _ in range(1 if number else length):
                turn = turns.request_turn(tx, chat, "A question of some length. " * 5)
                tx.emit(chat.id, TurnSaid(turn, "An answer. " * 60), TurnEnded(turn, "completed"))

    daemon.home.create()
    with EventLog(daemon.home.log) as log:
        (writer := open_writer(daemon.home, log)).execute(USER, write)
        save_state(writer.state, snapshots_of(daemon.home))
