import json
import os
import sqlite3
import stat
from contextlib import closing

import pytest

from hive.domain.rules import register_events
from hive.errors import HiveError
from hive.log.export import read_file


def test_events_can_be_filtered_and_followed(cli):
    def kinds(*filters):
        return cli.hive("log", "-w", cli.folder, *filters, "--jq", ".[].type").split()

    cli.hive("tasks", "add", "One")
    cli.hive("tasks", "add", "Two", env={"HIVE_API_TOKEN": cli.hive("token")})
    cli.hive("tasks", "move", 1, "doing", "--comment", "Off we go")
    moved = cli.json("log", "--card", 1, "--type", "card.moved")[0]

    assert kinds("--card", "#1") == ["card.created", "card.moved", "card.commented"]
    assert kinds("--type", "workspace", "--type", "CARD.MOVED") == [
        "workspace.created",
        "card.moved",
    ]
    assert kinds("--actor", "api") == ["card.created"]
    assert kinds("--since", moved["position"]) == kinds("-n", 2) == ["card.moved", "card.commented"]
    assert kinds("--since", "1h") == kinds()
    assert kinds("--since", "2999-01-01") == []
    assert cli.hive("log", "--card", 1).split("\n")[1].split("\t") == [
        str(moved["position"]),
        moved["at"],
        "You",
        "card.moved",
        "#1 Moved to Doing",
    ]
    assert "not a log position" in cli.run("log", "--since", "soon").stderr

    following = cli.spawn("log", "--follow", "--card", 2, "--jsonl")
    following.stdout.readline()
    cli.hive("tasks", "comment", 1, "Other")
    cli.hive("tasks", "comment", 2, "Live")
    assert json.loads(following.stdout.readline())["data"] == {"card": 2, "text": "Live"}


def test_an_export_replays_to_the_same_state_with_no_daemon(cli, tmp_path):
    cli.hive("tasks", "add", "One")
    cli.hive("tasks", "move", 1, "done")
    position = cli.json("log", "--card", 1)[-1]["position"]
    cli.hive("log", "export", file := tmp_path / "log.jsonl")
    offline = {"env": {"HIVE_HOME": str(tmp_path / "unused")}}
    last = json.loads(file.read_text().splitlines()[-1])["position"]

    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "--force" in cli.run("log", "export", file).stderr
    live = cli.json("log", "replay", "--to", last)
    assert cli.json("log", "replay", "--file", file, **offline) == live
    windows = "\ufeff" + file.read_text().replace("\n", "\r\n\r\n")
    earlier = cli.json(
        "log", "replay", "--file", "-", "--to", position - 1, input=windows, **offline
    )
    assert [each["workspaces"][-1]["cards"]["done"] for each in (earlier, live)] == [0, 1]
    assert earlier["digest"] != live["digest"]
    assert (
        cli.json("log", "--file", cli.home.log, "--since", position, **offline)[0]["type"]
        == "card.moved"
    )
    assert not (tmp_path / "unused").exists()


def test_a_file_that_is_no_whole_export_is_refused_with_the_cause(cli, tmp_path):
    register_events()
    header, *events = cli.hive("log", "export").encode().split(b"\n")
    cases = [
        ("cut short", [header, *events[:-1]]),
        ("line 3.*it is not JSON", [header, events[0], events[1][:20]]),
        ("line 1", [b"5"]),
        ("line 2", [header, events[0].replace(b'"data":{', b'"data":7,"was":{')]),
        ("line 2", [header, events[0].replace(b'"at":', b'"at":7,"was":')]),
        ("line 2.*term", [header, events[0].replace(b'"term"', b'"turn"')]),
        ("log format 99", [header.replace(b":1,", b":99,", 1), *events]),
        ("not UTF-8", [b"\xff"]),
        ("no events", []),
    ]
    for words, lines in cases:
        (file := tmp_path / "bad.jsonl").write_bytes(b"\n".join(lines))
        with pytest.raises(HiveError, match=words):
            list(read_file(file))


def test_verify_notices_a_log_that_was_edited(repo):
    repo.hive("tasks", "add", "Original")
    assert repo.hive("log", "verify").endswith(repo.json("log", "replay")["digest"])
    with closing(sqlite3.connect(repo.home.log)) as database, database:
        database.execute("UPDATE stored_events SET state = replace(state, 'Original', 'Edited')")

    failed = repo.run("log", "verify")

    assert (failed.returncode, failed.stdout) == (1, "Not OK.\n")
    assert "differs from the live state" in failed.stderr


def test_a_forced_export_replaces_only_an_ordinary_file(cli, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    refused = {
        cli.home.log: "in HIVE_HOME",
        pipe: "not a regular file",
        tmp_path: "not a regular file",
        tmp_path / "missing" / "log.jsonl": "no folder",
    }
    for file, words in refused.items():
        done = cli.run("log", "export", file, "--force")
        assert (done.returncode, words in done.stderr) == (1, True), done
    assert pipe.is_fifo()
    assert cli.home.log.read_bytes().startswith(b"SQLite")

    (link := tmp_path / "link").symlink_to(real := tmp_path / "real")
    cli.hive("log", "export", link, "--force")
    assert link.is_symlink()
    assert real.read_text().startswith('{"hiveLog"')
