"""Real daemons that meet through a real PostgreSQL."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.chats import files_holding
from tests.support.cluster import join
from tests.support.daemon import eventually
from tests.support.folders import folder_of, shell_chat, tree, write

pytestmark = pytest.mark.full


def digest(node):
    return node.http().get("/log/replay").json()["digest"]


def peers(node):
    return {each["name"]: each for each in node.http().get("/cluster").json()["peers"]}


def state_of(node, name):
    return peers(node).get(name, {}).get("state")


def titles(node):
    return {each["title"] for each in node.json("tasks", "list")}


def sync(*nodes):
    for node in nodes:
        eventually(
            lambda node=node: node.hive("cluster", "sync") and state_of(node, "hub") == "connected"
        )
        node.hive("cluster", "sync")


def take_turn(node, other):
    sync(other)
    other.hive("stop")
    sync(node)


def test_two_nodes_that_are_never_up_together_converge(nodes, server, database):
    home, laptop = nodes(2, joined=False)
    home.init_repository().hive("tasks", "add", "Plan")
    chat = shell_chat(home)
    write(folder_of(home, chat), {"src/large.txt": "0123456789" * 500_000})
    home.hive("chat", "send", chat, "echo from home > first.txt")
    home.hive("cluster", "join", server.url(database))
    home.hive("stop")

    laptop.hive("cluster", "join", server.url(database))
    assert "from home" in laptop.hive(
        "chat", "send", chat, "cat first.txt; echo reply > second.txt"
    )
    assert laptop.run("tasks", "comment", 1, "On a train").returncode == 4
    take_turn(home, laptop)

    assert "On a train" in home.hive("tasks", "show", 1)
    assert "reply" in home.hive("chat", "send", chat, "cat second.txt; rm first.txt")
    sync(home)
    expected = digest(home), tree(folder_of(home, chat))
    take_turn(laptop, home)

    assert laptop.json("cluster", "status")["requests"] == []
    assert (digest(laptop), tree(folder_of(laptop, chat))) == expected
    assert {name for name in expected[1] if ".txt" in name} == {"src/large.txt", "second.txt"}
    assert "from home" not in server.sql(
        database, "SELECT encode(content, 'escape') FROM hive.blobs"
    )


def test_erasure_reaches_the_hub_and_what_a_node_wrote_while_away(fleet, server, database):
    home, laptop = fleet(2)
    chat = shell_chat(home, folderName="plans")
    home.hive("chat", "send", chat, "echo tangerine > tangerine.txt")
    take_turn(laptop, home)
    assert "tangerine" in server.sql(database, "SELECT encode(content, 'escape') FROM hive.blobs")
    server.control("stop")
    laptop.hive("chat", "send", chat, "echo tangerine again > late.txt")
    unawares = shell_chat(laptop, folderName="plans")
    laptop.hive("chat", "send", unawares, "echo tangerine")
    laptop.hive("stop")
    server.control("start")

    home.hive("chat", "delete", chat, "--yes")
    home.hive("chat", "folders", "delete", "plans", "--yes")
    sync(home)
    assert "tangerine" not in server.dump(database)
    take_turn(laptop, home)

    assert laptop.json("chat", "list") == []
    assert unawares in server.dump(database)
    assert "tangerine" not in server.dump(database)
    assert server.sql(database, "SELECT count(*) FROM hive.blobs") == "0"
    eventually(lambda: files_holding(laptop.home.path, "tangerine") == [])


def test_connected_nodes_call_each_other_through_the_hub_and_a_relay(
    nodes, server, database, deaf_address
):
    home, laptop, far = nodes(3, joined=False)
    join(far, laptop, "far")
    # Otherwise the home would dial the laptop itself.
    laptop.hive("cluster", "invite", "--advertise", deaf_address)
    for number, node in reversed([*enumerate((home, laptop))]):
        node.hive("cluster", "join", server.url(database), "--name", f"n{number}")
    home.init_repository()
    eventually(lambda: state_of(far, "n0") == "relayed" and state_of(home, "far") == "relayed")
    sync(home)

    assert laptop.hive("tasks", "add", "Through the hub") == "1"
    assert far.hive("tasks", "add", "And a relay") == "2"

    assert peers(laptop)["n0"]["via"] == "hub"
    eventually(lambda: len({digest(each) for each in (home, laptop, far)}) == 1)
    eventually(lambda: server.sql(database, "SELECT count(*) FROM hive.mail") == "0")
    home.kill()
    eventually(lambda: state_of(laptop, "n0") == "away")
    assert laptop.run("tasks", "comment", 1, "Later").returncode == 4


def test_ten_nodes_converge_while_postgresql_restarts(fleet, server):
    nodes = fleet(10)
    nodes[0].init_repository().hive("tasks", "add", "Shared")
    sync(nodes[0])
    eventually(lambda: all(each.http().get("/tasks/1").is_success for each in nodes))
    done, said = threading.Event(), []

    def comment(node):
        client, count = node.http(), 0
        while not done.wait(0.3):
            text = f"{node.root.name} {(count := count + 1)}"
            headers = {"Prefer": "respond-async", "Idempotency-Key": text}
            while True:
                reply = client.post("/tasks/1/comments", json={"text": text}, headers=headers)
                if reply.status_code != 503:
                    break
            assert reply.is_success, reply.text
            said.append(text)

    def more_are_said():
        wanted = len(said) + 20
        eventually(lambda: len(said) >= wanted, 90)

    with ThreadPoolExecutor(len(nodes)) as pool:
        writers = [pool.submit(comment, each) for each in nodes]
        try:
            for mode in ("fast", "immediate"):
                eventually(lambda: all(state_of(each, "hub") == "connected" for each in nodes), 90)
                more_are_said()
                server.control("stop", mode)
                more_are_said()
                server.control("start")
            more_are_said()
        finally:
            done.set()
        for each in writers:
            each.result()

    def comments(node):
        return sorted(each["text"] for each in node.http().get("/tasks/1").json()["comments"])

    eventually(lambda: all(len(comments(each)) >= len(said) for each in nodes), 120)
    assert all(comments(each) == sorted(said) for each in nodes)
    eventually(lambda: len(set(map(digest, nodes))) == 1, 60)


def test_a_hub_restored_from_a_backup_is_refilled_and_read_again(fleet, server, database):
    home, laptop = fleet(2)
    home.init_repository().hive("tasks", "add", "Old")
    sync(home, laptop)
    backup = server.dump(database)
    home.hive("tasks", "add", "Lost by the hub")
    sync(home, laptop)
    laptop.hive("stop")

    server.restore(database, backup)
    home.hive("tasks", "add", "New")
    sync(home)
    home.hive("stop")
    sync(laptop)

    assert titles(laptop) == {"Old", "Lost by the hub", "New"}


def test_a_dropped_schema_is_made_again(fleet, server, database):
    home, laptop = fleet(2)
    home.init_repository().hive("tasks", "add", "Old")
    before = peers(home)["hub"]["node"]

    server.sql(database, "DROP SCHEMA hive CASCADE")
    home.hive("tasks", "add", "New")
    eventually(lambda: peers(home)["hub"]["node"] != before)
    sync(home, laptop)

    assert titles(laptop) == {"Old", "New"}


def test_a_removed_node_adds_nothing_and_stops_using_the_hub(fleet, server, database):
    kept, removed = fleet(2)
    sync(kept)
    removed.hive("stop")
    kept.hive("cluster", "remove", "n1", "--yes")
    sync(kept)
    kept.hive("stop")
    server.control("stop")
    removed.hive("chat", "new", "--provider", "script", "--title", "Unwanted")
    server.control("start")

    eventually(lambda: removed.json("cluster", "status")["hub"] is None)

    assert not (removed.home.path / "hub.json").exists()
    assert "Unwanted" not in server.dump(database)
    connections = f"SELECT count(*) FROM pg_stat_activity WHERE datname = '{database}'"
    eventually(lambda: server.sql("postgres", connections) == "0")


def test_a_node_leaves_and_can_come_back(fleet, server, database):
    staying, leaving = fleet(2)

    assert leaving.json("cluster", "leave", "--yes")["told"]

    assert files_holding(leaving.home.path, "postgresql://") == []
    eventually(lambda: set(peers(staying)) == {"hub"})
    leaving.hive("cluster", "join", server.url(database))
    eventually(lambda: state_of(staying, "n1") == "relayed")


def test_a_running_copy_of_a_node_is_refused(fleet):
    original, copy = fleet(2)
    original.hive("stop")
    copy.hive("stop")
    shutil.rmtree(copy.home.path)
    shutil.copytree(
        original.home.path, copy.home.path, symlinks=True, ignore=shutil.ignore_patterns("*.sock")
    )
    sync(original)

    copy.hive("status")

    assert "this node's identity" in eventually(lambda: peers(copy)["hub"]["lastError"])
    assert state_of(original, "hub") == "connected"
