import pytest
import trio

from hive.domain.notes import editing


async def test_a_note_is_written_read_and_appended_to(shelf):
    first = await shelf.put("docs/rules.md", "one")
    assert await shelf.read("docs/rules.md") == {
        "path": "docs/rules.md",
        "content": "one",
        "revision": first["revision"],
    }
    second = await shelf.put("DOCS/Rules.md", "two\r\n", append=True)
    assert second["path"] == "docs/rules.md"
    assert second["revision"] != first["revision"]
    assert (shelf.root / "docs/rules.md").read_bytes() == b"one\ntwo\r\n"
    assert (await shelf.read("docs/rules.md", revision=first["revision"]))["content"] == "one"
    assert (await shelf.read("docs/rules.md", revision=second["revision"]))[
        "content"
    ] == "one\ntwo\r\n"
    await shelf.read("docs/rules.md", 404, revision="0" * 12)
    await shelf.read("other.md", 404)


async def test_of_writers_who_read_one_revision_only_one_passes(shelf, world):
    revision = (await shelf.put("a.md", "start"))["revision"]
    replies = []

    async def write(number):
        body = {"content": f"by {number}", "expectedRevision": revision}
        replies.append(await world.script.request("PUT", "/shared/file", body, path="a.md"))

    async with trio.open_nursery() as nursery:
        for number in range(8):
            nursery.start_soon(write, number)
    assert sorted(each.status_code for each in replies) == [200] + [409] * 7
    assert {each.json()["revision"] for each in replies} == {(await shelf.read("a.md"))["revision"]}


async def test_concurrent_appends_are_all_kept(shelf):
    async with trio.open_nursery() as nursery:
        for number in range(8):
            nursery.start_soon(lambda n=number: shelf.put("log.md", f"{n}\n", append=True))
    assert sorted((shelf.root / "log.md").read_text().split()) == list("01234567")


async def test_a_bad_expected_revision_writes_nothing(shelf):
    for bad in ("", " ", None, 12, ["a"]):
        await shelf.put("a.md", "x", 400, expectedRevision=bad)
    assert (await shelf.put("a.md", "x", 409, expectedRevision="abc"))["revision"] is None
    await shelf.read("a.md", 404)


async def test_the_tree_has_folders_first_and_no_dot_names(shelf, world):
    for path in ("b.md", "A.md", "z/deep/n.md"):
        await shelf.put(path, "x")
    shelf.by_hand(".draft.md", "hidden")
    tree = await world.script.get("/shared")
    assert [(each["name"], each["isDir"]) for each in tree] == [
        ("z", True),
        ("A.md", False),
        ("b.md", False),
    ]
    [note] = tree[0]["children"][0]["children"]
    assert (note["relPath"], note["path"]) == ("z/deep/n.md", str(shelf.root / "z/deep/n.md"))
    assert note["modified"].endswith("Z")


async def test_no_path_leaves_the_folder(shelf, world):
    outside = str(world.folder / "x.md")
    for path in (
        "../x",
        "a/../../x",
        outside,
        "..\\x",
        "C:\\x",
        ".",
        ".git/x",
        "a\0",
        "a/",
        "n" * 300,
    ):
        await shelf.put(path, "x", 400)
        await shelf.read(path, 400)
    assert await world.script.get("/shared") == []


@pytest.mark.parametrize("link, path", [("out", "out/own.md"), ("own.md", "own.md")])
async def test_no_link_is_followed(shelf, world, tmp_path, link, path):
    (tmp_path / "out").mkdir()
    (target := tmp_path / "out/own.md").write_text("mine")
    await shelf.put("a.md", "x")
    (shelf.root / link).symlink_to(target if link == path else target.parent)
    await shelf.read(path, 400)
    await shelf.put(path, "theirs", 400)
    assert [each["name"] for each in await world.script.get("/shared")] == ["a.md"]
    assert target.read_text() == "mine"


async def test_the_folder_itself_may_not_be_a_link(shelf, world, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/own.md").write_text("mine")
    await world.script.get("/shared")
    shelf.root.rmdir()
    shelf.root.symlink_to(tmp_path / "out")
    await world.script.get("/shared", 400)
    await shelf.put("own.md", "theirs", 400)
    assert world.workspace.notes == {}


async def test_a_name_is_a_note_or_a_folder(shelf):
    await shelf.put("a/b.md", "x")
    await shelf.put("a", "x", 409)
    await shelf.put("a/b.md/c.md", "x", 409)


async def test_limits(shelf, monkeypatch):
    await shelf.put("big.md", "x" * (editing.LARGEST_NOTE - 2))
    await shelf.put("big.md", "yy", 413, append=True)
    monkeypatch.setattr(editing, "MOST_NOTES", 1)
    await shelf.put("second.md", "x", 413)
    await shelf.put("big.md", "small")


async def test_only_the_user_deletes_and_the_past_stays(shelf, world):
    revision = (await shelf.put("a.md", "kept"))["revision"]
    await world.script.delete("/shared/file", 403, path="a.md")
    await world.user.delete("/shared/file", path="a.md")
    assert not (shelf.root / "a.md").exists()
    assert await shelf.changes("a.md") == [("written", "Agent API"), ("deleted", "You")]
    assert (await shelf.read("a.md", revision=revision))["content"] == "kept"
