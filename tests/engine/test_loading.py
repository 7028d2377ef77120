"""Snapshots that can't be trusted, and logs of another age."""

import shutil
import sqlite3
from contextlib import closing

import orjson
import pytest

from hive import __version__
from hive.domain.board.events import CardRenamed
from hive.domain.digest import fingerprint
from hive.engine.loading import fold, load_state, save_state
from hive.log.codec import DamagedLog
from hive.log.snapshots import Snapshots
from hive.log.store import NewerLog


def edit_log(desk, statement, *parameters):
    desk.close()
    with closing(sqlite3.connect(desk.home.log)) as database, database:
        database.execute(statement, parameters)


def rewrite_last(desk, kind, schema, data):
    last = desk.log.at(desk.state.position)
    body = orjson.dumps((schema, last.at, last.actor, last.command, None, None, data))
    statement = "UPDATE stored_events SET topic = ?, state = ? WHERE rowid = ?"
    edit_log(desk, statement, kind, body, last.position)


def test_start_up_folds_only_what_follows_the_snapshot(desk):
    desk.add("a")
    save_state(desk.state, desk.snapshots)
    saved = desk.state.position
    desk.add("b")
    desk.restart()

    assert (desk.writer.snapshot_position, desk.titles) == (saved, ["a", "b"])


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"not a database" * 100,
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"original", b"tampered"),
        lambda data: data[:4096] + bytes(len(data) - 4096),
    ],
    ids=["empty", "foreign", "cut", "altered", "zeroed"],
)
def test_a_damaged_snapshot_is_ignored_and_replaced(desk, damage):
    desk.add("original")
    save_state(desk.state, desk.snapshots)
    desk.home.snapshots.write_bytes(damage(desk.home.snapshots.read_bytes()))
    desk.restart()

    assert (desk.writer.snapshot_position, desk.titles) == (0, ["original"])
    save_state(desk.state, desk.snapshots)
    assert load_state(desk.log, desk.snapshots)[1] == desk.state.position


def test_a_snapshot_of_other_rules_is_ignored(desk):
    save_state(desk.state, Snapshots(desk.home.snapshots, "older rules"))

    assert load_state(desk.log, desk.snapshots)[1] == 0


@pytest.mark.parametrize("since", [[], ["x", "y", "z"]], ids=["shorter", "gone another way"])
def test_a_snapshot_is_ignored_when_the_log_was_restored_from_a_backup(desk, tmp_path, since):
    desk.add("a")
    desk.restart()
    shutil.copy(desk.home.log, tmp_path / "backup")
    desk.add("lost")
    save_state(desk.state, desk.snapshots)
    desk.close()
    shutil.copy(tmp_path / "backup", desk.home.log)
    desk.restart()
    for title in since:
        desk.add(title)
    desk.restart()

    assert desk.titles == ["a", *since]
    assert fingerprint(desk.state) == fingerprint(fold(desk.log.read()))


def test_an_old_event_is_upcast_a_version_at_a_time_and_stays_as_stored(desk, monkeypatch):
    def upcast(data, schema):
        old, new = {1: ("name", "heading"), 2: ("heading", "title")}[schema]
        return {"card": data["card"], new: data[old]}

    desk.change(desk.add("a"), title="b")
    rewrite_last(desk, "card.renamed", 1, {"card": 1, "name": "from long ago"})
    stored = desk.home.log.read_bytes()
    monkeypatch.setattr(CardRenamed, "schema", 3)
    monkeypatch.setattr(CardRenamed, "upcast", upcast)
    desk.restart()

    assert desk.titles == ["from long ago"]
    desk.close()
    assert desk.home.log.read_bytes() == stored


@pytest.mark.parametrize(
    ("write_newer", "cause"),
    [
        (lambda desk: edit_log(desk, "UPDATE log_format SET format = 99"), "log format 99"),
        (lambda desk: rewrite_last(desk, "card.painted", 1, {}), "card.painted"),
        (lambda desk: rewrite_last(desk, "card.created", 99, {}), "card.created, schema 99"),
    ],
    ids=["format", "event", "schema"],
)
def test_a_newer_log_is_refused_and_left_unchanged(desk, write_newer, cause):
    desk.add("a")
    write_newer(desk)
    edit_log(desk, "UPDATE log_format SET written_by = '9.0'")
    stored = desk.home.log.read_bytes()

    with pytest.raises(NewerLog, match=f"Hive 9.0 .*{cause}.*Hive {__version__}.*Upgrade"):
        desk.restart()

    desk.close()
    assert desk.home.log.read_bytes() == stored


def test_what_follows_a_newer_event_is_not_mistaken_for_damage(desk):
    desk.change(desk.add("a"), comment="on a card that this build can't make")
    edit_log(desk, "UPDATE stored_events SET topic = 'card.grown' WHERE topic = 'card.created'")

    with pytest.raises(NewerLog, match=r"card\.grown"):
        desk.restart()


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE stored_events SET state = x'00' WHERE rowid = ?",
        "DELETE FROM stored_events WHERE rowid = ?",
    ],
    ids=["garbled", "missing"],
)
def test_damage_in_the_log_is_reported_with_its_position(desk, statement):
    desk.add("a")
    position = desk.state.position
    desk.add("b")
    edit_log(desk, statement, position)

    with pytest.raises(DamagedLog, match=f"position ({position}|{position + 1}) .*backup"):
        desk.restart()
