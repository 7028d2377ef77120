"""Chats from any node, on real daemons and the script provider."""

import json
import shutil
from contextlib import closing

import pytest

from tests.support.chats import files_holding
from tests.support.cluster import join
from tests.support.daemon import eventually
from tests.support.terminal import ENTER, Terminal

SCENARIO = r"""
[[turn]]
match = "^drip"
steps = [{think = "Hm."}, {say = "First second", pace = 600}]
[[turn]]
match = "^run"
steps = [{run = "echo $HOME", approve = true}, {say = "In $output"}]
[[turn]]
match = "^read"
steps = [{run = "head -c 15 attachments/chats/*/*"}, {say = "Read $output"}]
[[turn]]
steps = [{say = "Echo: $prompt"}]
"""


def view(node, chat):
    return node.http().get(f"/chats/{chat}").json()


def until(node, chat, check):
    client = node.http()

    def fits():
        reply = client.get(f"/chats/{chat}")
        return reply.is_success and check(reply.json()) and reply.json()

    return eventually(fits)


def new_chat(node, title):
    model = str(node.scenario(SCENARIO))
    body = {"provider": "script", "model": model, "title": title}
    return node.http().post("/chats", json=body).json()["id"]


def send(node, chat, text, **options):
    reply = node.http().post(f"/chats/{chat}/turns", json={"text": text, **options})
    assert reply.is_success, reply.text
    return reply.json()


def answered(node, chat):
    send(node, chat, "hello")
    until(node, chat, lambda shown: shown["unread"])


def outline(shown):
    return [(each["prompt"], each["outcome"], each["ranOn"]) for each in shown["turns"]]


@pytest.fixture
def pair(nodes):
    return nodes(2)


def test_a_running_turn_is_watched_steered_approved_and_stopped_from_another_node(pair):
    desk, laptop = pair
    chat, there = new_chat(desk, "Trip"), "n0"
    send(desk, chat, "drip")
    until(laptop, chat, lambda shown: shown["workingOn"] == there)
    assert f"working on {there}" in laptop.hive("chat", "list")
    assert laptop.http().get("/chat-groups").json()["working"] == 1

    with laptop.http().stream("GET", f"/chats/{chat}/live") as stream:
        live = map(json.loads, filter(None, stream.iter_lines()))

        def next_step(kind):
            return next(x for x in live if x["type"] == kind and not x.get("thinking"))

        assert next_step("delta")["text"].strip() == "First"
        (file := laptop.root / "big.txt").write_text("from the laptop" + " " * 3_000_000)
        assert send(laptop, "Trip", "read", files=[str(file)])["queued"]
        unwanted = send(laptop, chat, "never")["turn"]
        assert laptop.http().delete(f"/chats/{chat}/turns/{unwanted}").is_success
        send(laptop, chat, "run", steer=True)
        assert next_step("approval")["id"] == view(laptop, chat)["approvals"][0]["id"]
        laptop.hive("chat", "approve", chat)
        assert next_step("text")["text"] == f"In {desk.env['HOME']}"
        assert next_step("text")["text"] == "Read from the laptop"

    until(laptop, chat, lambda shown: shown["status"] == "idle")
    assert laptop.hive("chat", "send", chat, "mine") == "Echo: mine"
    until(desk, chat, lambda shown: shown["turnCount"] == 4 and shown["status"] == "idle")
    send(desk, chat, "drip")
    until(laptop, chat, lambda shown: shown["workingOn"])
    laptop.hive("chat", "stop", chat)
    assert outline(view(laptop, chat)) == [
        ("drip", "stopped", there),
        ("run", "completed", there),
        ("read", "completed", there),
        ("mine", "completed", None),
        ("drip", "stopped", there),
    ]

    send(desk, chat, "drip tangerine")
    until(laptop, chat, lambda shown: shown["workingOn"])
    assert laptop.http().delete(f"/chats/{chat}").is_success
    eventually(lambda: not files_holding(desk.home.path, "tangerine"))


def test_a_chat_goes_on_without_the_node_that_ran_it_and_deletion_reaches_that_node(pair):
    desk, laptop = pair
    kept, doomed = new_chat(desk, "Kept"), new_chat(desk, "Doomed")
    desk.hive("chat", "send", doomed, "tangerine")
    turn = send(desk, kept, "drip")["turn"]
    until(laptop, kept, lambda shown: shown["workingOn"])
    with laptop.http().stream("GET", f"/chats/{kept}/live", params={"turn": turn}) as stream:
        desk.kill()
        assert json.loads([*filter(None, stream.iter_lines())][-1])["type"] == "away"

    assert view(laptop, kept)["status"] == "idle"
    assert "n0 is away" in laptop.hive("chat", "show", kept)
    assert laptop.http().post(f"/chats/{kept}/stop").status_code == 503
    assert laptop.hive("chat", "send", kept, "offline") == "Echo: offline"
    laptop.hive("chat", "delete", doomed, "--yes")

    desk.hive("chat", "list")
    shown = until(laptop, kept, lambda shown: shown["turns"][0]["outcome"] != "running")
    assert outline(shown) == [("drip", "interrupted", "n0"), ("offline", "completed", None)]
    eventually(lambda: not files_holding(desk.home.path, "tangerine"))
    assert desk.http().get(f"/chats/{doomed}").status_code == 404


def test_what_was_missed_is_read_or_unread_by_when_the_node_joined_and_rings_no_bell(nodes):
    desk, laptop = nodes(2, joined=False)
    bell = laptop.root / "bell"
    laptop.hive("settings", "set", "notifications.command", f'echo "$HIVE_NOTICE_CHAT" >> {bell}')
    desk.hive("cluster", "invite", "--listen", "127.0.0.1:0")
    before, missed, live = (new_chat(desk, each) for each in ("Before", "Missed", "Live"))
    answered(desk, before)
    join(laptop, desk, "laptop")
    laptop.hive("stop")
    answered(desk, missed)
    laptop.hive("cluster", "sync")
    with laptop.http().stream("GET", "/events") as stream:
        answered(desk, live)
        assert any("finished its reply" in line for line in stream.iter_lines())

    assert eventually(lambda: bell.exists() and bell.read_text()).split() == [live]
    assert [each["chat"] for each in laptop.http().get("/notifications").json()] == [
        before,
        missed,
        live,
    ]
    laptop.http().post(f"/chats/{live}/read")
    laptop.hive("cluster", "sync")
    unread = [[view(node, x)["unread"] for x in (before, missed, live)] for node in (desk, laptop)]
    assert unread == [[True, True, True], [False, True, False]]


@pytest.mark.full
def test_an_agents_conversation_is_reached_through_a_relay(nodes):
    _, home, laptop = nodes(3)
    home.init_repository()
    model = home.scenario(SCENARIO)
    home.hive("agents", "add", "Ann", "--provider", "script", "--model", model)
    home.hive("agents", "start", "Ann")
    route = "/projects/work/agents/Ann"
    chat = eventually(lambda: laptop.http().get(route).json().get("sessionId"))
    with closing(Terminal(laptop, "agents", "attach", "Ann")) as terminal:
        terminal.sees("/help")
        terminal.type("drip\r")
        terminal.sees("First")
        terminal.sees("on n1")
        send(laptop, chat, "run", steer=True)
        terminal.sees("Allow run?")
        laptop.hive("agents", "approve", "Ann")
        # A long path wraps.
        terminal.until(lambda shown: f"In{home.env['HOME']}" in "".join(shown.split()))
        terminal.process.kill()
    assert outline(view(home, chat))[0] == ("drip", "stopped", None)
    assert laptop.http().get(f"/chats/{chat}/config").is_success


@pytest.mark.full
def test_a_restored_node_ends_the_turn_that_it_had_lost(pair):
    server, desk = pair
    chat = new_chat(desk, "Trip")
    desk.hive("stop")
    shutil.copy(desk.home.log, backup := desk.root / "backup")
    desk.hive("chat", "send", chat, "drip", "--detach")
    until(server, chat, lambda shown: shown["workingOn"])
    desk.kill()
    for each in desk.home.path.glob(f"{desk.home.log.name}*"):
        each.unlink()
    shutil.copy(backup, desk.home.log)
    desk.hive("cluster", "sync")
    until(server, chat, lambda shown: outline(shown) == [("drip", "interrupted", "n1")])
    assert desk.hive("chat", "send", chat, "again") == "Echo: again"


@pytest.mark.full
def test_the_interactive_chat_attaches_a_file_of_another_node(pair):
    desk, laptop = pair
    (desk.root / "home/my plan.md").write_text("Ghent")
    chat = new_chat(laptop, "Trip")

    with closing(Terminal(laptop, "chat", "open", chat, columns=200)) as screen:
        screen.sees("Trip")
        screen.type("/attach --node n0 ~/my plan.md", ENTER)
        screen.sees("Attached: ")

    [attached] = laptop.json("chat", "attachments", chat)
    assert (attached["node"], attached["path"]) == ("n0", f"{desk.root}/home/my plan.md")
