"""One board from several real daemons."""

import json
import resource
import shutil

import pytest

from tests.support.daemon import eventually


def digests(*nodes):
    return {node.http().get("/log/replay").json()["digest"] for node in nodes}


def comments(node, number=1):
    return [each["text"] for each in node.http().get(f"/tasks/{number}").json()["comments"]]


def test_a_board_is_read_and_changed_from_any_node_also_through_a_relay(nodes):
    relay, home, far = nodes(3)
    home.init_repository().hive("agents", "add", "Ann", "--provider", "script")
    far.hive("cluster", "sync")
    states = {
        each["name"]: (each["state"], each["via"])
        for each in far.json("cluster", "status")["peers"]
    }
    assert states == {"n0": ("connected", None), "n1": ("relayed", "n0")}

    assert far.hive("tasks", "add", "From afar") == "1"
    assert far.json("tasks", "show", 1)["project"] == "work"
    assert "Moved to Review" in far.hive("tasks", "move", 1, "review")
    assert "Unknown task #9" in far.run("tasks", "comment", 9, "Hello").stderr
    assert far.json("tasks", "start", 1)["agent"] == "Ann"
    assert far.json("tasks", "show", 1)["column"] == "doing"
    far.hive("notes", "write", "plan.md", "The plan")
    eventually((home.folder / ".hive/shared/plan.md").exists)

    far.hive("cluster", "sync")
    assert len(digests(relay, home, far)) == 1
    assert all(each.json("log", "verify")["ok"] for each in (relay, home, far))


def test_with_the_home_away_card_changes_queue_and_nothing_else_does(nodes):
    home, laptop = nodes(2)
    home.init_repository().hive("tasks", "add", "First")
    home.hive("tasks", "add", "Second")
    laptop.hive("cluster", "sync")
    home.hive("tasks", "archive", 2)
    laptop.hive("stop")
    home.hive("stop")

    queued = laptop.run("tasks", "comment", 1, "On a train", "--json")
    assert (queued.returncode, json.loads(queued.stdout)["queued"]) == (4, True)
    assert laptop.run("tasks", "comment", 2, "Too late").returncode == 4
    before = laptop.json("cluster", "status")
    assert laptop.http().post("/tasks/1/comments", json={"text": "No Prefer"}).status_code == 503
    assert "which is away" in laptop.run("tasks", "start", 1).stderr
    after = laptop.json("cluster", "status")
    assert (after["events"], len(after["requests"])) == (before["events"], 2)
    assert after["peers"][0]["state"] == "away"
    assert "does not answer" in after["peers"][0]["lastError"]

    home.hive("status")
    laptop.hive("cluster", "sync")

    assert comments(laptop) == comments(home) == ["On a train"]
    assert "#2 is archived" in laptop.hive("notifications")


def test_a_workspace_is_handed_over(nodes):
    old, new = nodes(2)
    old.init_repository().hive("tasks", "add", "First")
    old.hive("tasks", "start", 1, "--provider", "script")
    old.hive("notes", "write", "plan.md", "The plan")

    assert new.json("workspace", "adopt", new.folder)["forced"] is False

    assert [(each["home"], each["path"]) for each in old.json("workspace", "list")] == [
        ("n1", str(new.folder))
    ]
    assert new.json("agents", "list")[0]["status"] == "stopped"
    eventually((new.folder / ".hive/shared/plan.md").exists)
    old.hive("tasks", "comment", 1, "From the old home")
    old.hive("workspace", "adopt", old.folder)
    new.hive("tasks", "comment", 1, "And back")
    assert comments(old) == ["From the old home", "And back"]
    assert old.json("workspace", "outside") == []


def test_a_forced_adoption_lists_what_it_left_outside_for_resubmitting(nodes):
    new, old = nodes(2)
    old.init_repository().hive("tasks", "add", "Shared")
    old.hive("cluster", "sync")
    new.hive("stop")
    old.hive("tasks", "add", "Only on the old home")
    old.hive("tasks", "comment", 2, "With a comment")
    old.hive("tasks", "start", 1, "--provider", "script")
    old.kill()

    assert "--force" in new.run("workspace", "adopt", new.folder).stderr
    new.hive("workspace", "adopt", new.folder, "--force")
    assert new.hive("tasks", "add", "On the new home") == "2"
    old.hive("cluster", "sync")

    assert len(digests(old, new)) == 1
    assert old.json("tasks", "show", 2)["title"] == "On the new home"
    assert "outside its history" in new.hive("notifications")
    first, second, *_ = old.json("workspace", "outside")
    assert (first["summary"], first["state"]) == ("#2 Created in Todo", "open")

    for _ in range(2):
        old.hive("workspace", "resubmit", first["command"], second["command"])
    assert [card["title"] for card in new.json("tasks", "list")][2:] == ["Only on the old home"]
    assert (comments(new, 2), comments(new, 3)) == ([], ["With a comment"])
    assert all(each.json("log", "verify")["ok"] for each in (old, new))
    old.hive("log", "export", exported := old.root / "log.jsonl")
    assert old.json("log", "replay", "--file", exported)["digest"] in digests(old)


def test_a_home_restored_from_a_backup_gets_its_events_back(nodes):
    peer, home = nodes(2)
    home.init_repository().hive("tasks", "add", "Before the backup")
    home.hive("stop")
    shutil.copytree(
        home.home.path, backup := home.root / "backup", ignore=shutil.ignore_patterns("*.sock")
    )
    home.hive("tasks", "add", "After it")
    home.hive("cluster", "sync")
    home.hive("stop")
    shutil.rmtree(home.home.path)
    backup.rename(home.home.path)

    assert home.hive("tasks", "add", "After the restore") == "3"

    home.hive("cluster", "sync")
    assert len(digests(home, peer)) == 1


@pytest.mark.full
def test_the_command_that_starts_a_node_sees_what_it_missed(nodes):
    home, laptop = nodes(2)
    laptop.hive("stop")
    home.init_repository()
    client = home.http()
    for number in range(300):
        client.post("/tasks", json={"title": f"Card {number}", "description": "x" * 10_000})

    assert laptop.json("tasks", "show", 300)["title"] == "Card 299"


@pytest.mark.full
def test_a_node_with_a_full_disk_says_so_and_catches_up_once_there_is_room(nodes):
    home, laptop = nodes(2)
    pid, limits = laptop.discovery["pid"], resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (4096, limits[1]))
    home.init_repository().hive("tasks", "add", "First")

    eventually(lambda: "saved" in (laptop.json("cluster", "status")["peers"][0]["lastError"] or ""))
    resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)
    laptop.hive("cluster", "sync")

    assert (len(digests(home, laptop)), laptop.discovery["pid"]) == (1, pid)
