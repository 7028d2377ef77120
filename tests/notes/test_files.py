"""The files follow the events, and what is done to them by hand becomes events."""

import shutil

import pytest
import trio

from hive.domain.callers import USER
from hive.domain.notes.editing import write_note
from hive.log.store import EventLog
from hive.runtime.node import open_writer
from hive.runtime.note_files import NoteFiles
from tests.support.in_process import open_world

BY_HAND = "a file edit"


async def recorded(world, check):
    with trio.fail_after(60):
        await world.node.engine.until(["note"], lambda: check(world.workspace.notes) or None)


async def test_changes_by_hand_are_recorded_without_a_request(shelf, world):
    await shelf.put("a.md", "Hive's")
    shelf.by_hand("a.md", "mine")
    shelf.by_hand("new/b.md", "\ufeffnew")
    await recorded(world, lambda notes: len(notes) == 2 and notes["a.md"].content == "mine")
    await recorded(world, lambda notes: notes["new/b.md"].content == "new")
    (shelf.root / "a.md").unlink()
    await recorded(world, lambda notes: "a.md" not in notes)
    assert (await shelf.changes("a.md"))[-2:] == [("written", BY_HAND), ("deleted", BY_HAND)]


async def test_an_edit_by_hand_is_recorded_before_a_write_replaces_it(shelf, world):
    stale = (await shelf.put("a.md", "one"))["revision"]
    shelf.by_hand("a.md", "two")
    edited = (await shelf.put("a.md", "three", 409, expectedRevision=stale))["revision"]
    shelf.by_hand("a.md", "four")
    await shelf.put("a.md", "five")
    assert [by for _, by in await shelf.changes("a.md")] == [
        "Agent API",
        BY_HAND,
        BY_HAND,
        "Agent API",
    ]
    assert (await shelf.read("a.md", revision=edited))["content"] == "two"
    assert (await world.user.get("/log/verify"))["ok"]


@pytest.mark.parametrize("content", [b"caf\xe9", b"a\0b", b"x" * (2 * 2**20 + 1)], ids=range(3))
async def test_a_file_that_cannot_be_recorded_is_never_written_over(shelf, world, content):
    shelf.by_hand("odd.md", content)
    refused = await world.script.request("PUT", "/shared/file", {"content": "x"}, path="odd.md")
    assert refused.status_code in (409, 413)
    assert await world.script.get("/shared") == []
    assert (shelf.root / "odd.md").read_bytes() == content


async def test_a_missing_folder_is_written_again_and_watched_again(shelf, world):
    await shelf.put("deep/a.md", "kept")
    shutil.rmtree(shelf.root.parent)
    with trio.fail_after(60):
        while not (shelf.root / "deep/a.md").exists():
            await trio.sleep(0.02)
    assert await shelf.changes("deep/a.md") == [("written", "Agent API")]
    await trio.sleep(0.3)
    shelf.by_hand("b.md", "new")
    await recorded(world, lambda notes: "b.md" in notes)


async def crash_before_the_file_is_written(tmp_path, shelf_of):
    async with open_world(tmp_path) as world:
        await shelf_of(world).put("a.md", "old")
    with EventLog(world.node.home.log) as log:
        open_writer(world.node.home, log).execute(
            USER, lambda tx: write_note(tx, tx.state.workspaces[world.workspace.id], "a.md", "new")
        )
    return shelf_of(world)


async def test_after_a_crash_the_file_catches_up(tmp_path, shelf_of):
    before = await crash_before_the_file_is_written(tmp_path, shelf_of)
    assert (before.root / "a.md").read_text() == "old"
    async with open_world(tmp_path) as world:
        assert await shelf_of(world).changes("a.md") == [
            ("written", "Agent API"),
            ("written", "You"),
        ]
        assert (before.root / "a.md").read_text() == "new"


async def test_when_both_changed_both_are_kept(tmp_path, shelf_of):
    (await crash_before_the_file_is_written(tmp_path, shelf_of)).by_hand("a.md", "mine")
    async with open_world(tmp_path) as world:
        shelf = shelf_of(world)
        copy, original = (each["name"] for each in await world.script.get("/shared"))
        assert (await shelf.text(original), await shelf.text(copy)) == ("new", "mine")
        assert (shelf.root / copy).read_text() == "mine"
        [notice] = await world.user.get("/notifications")
        assert copy in notice["message"]


async def test_changes_made_while_hive_was_stopped_are_recorded(tmp_path, shelf_of):
    async with open_world(tmp_path) as world:
        for name in ("edited.md", "deleted.md"):
            await (shelf := shelf_of(world)).put(name, "old")
    shelf.by_hand("edited.md", "mine")
    (shelf.root / "deleted.md").unlink()
    async with open_world(tmp_path) as world:
        await recorded(world, lambda notes: [each.content for each in notes.values()] == ["mine"])


def test_a_file_that_changes_during_a_write_is_left_alone(tmp_path):
    (files := NoteFiles(str(tmp_path))).create()
    (file := files.root / "a.md").write_text("old")
    stamp = files.stamp("a.md")
    file.write_text("edited")
    assert not files.replace("a.md", "new", stamp)
    assert [each.read_text() for each in files.root.iterdir()] == ["edited"]
