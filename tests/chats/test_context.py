import base64
import os

import pytest

from hive.runtime import chat_files

MIB = 2**20


def sized(path, size):
    with path.open("wb") as file:
        file.truncate(size)
    return str(path)


def inline(name, content=b"x"):
    return {"name": name, "data": base64.b64encode(content).decode()}


def saved(tmp_path, chat):
    return sorted(each.name for each in tmp_path.glob(f"hive-chats/{chat}/attachments/chats/*/*"))


async def test_files_are_saved_under_free_names_and_named_in_the_prompt(chats, tmp_path):
    chat = await chats.new()
    files = [sized(tmp_path / "a.png", 10 * MIB), inline("a.png", b"\x00\xff"), inline("b")]
    turn = await chats.say(chat, "", files=files)
    assert [(each["name"], each["size"]) for each in turn["files"]] == [
        ("a.png", 10 * MIB),
        ("a-2.png", 2),
        ("b", 1),
    ]
    path = f"attachments/chats/{chat}/a-2.png"
    assert (tmp_path / "hive-chats" / chat / path).read_bytes() == b"\x00\xff"
    assert path in chats.provider.prompts[0].text and turn["prompt"] == ""
    assert (await chats.show(chat))["title"] == "a.png, a-2.png, b"
    await chats.say(chat, "next")
    assert chats.provider.prompts[1].text == "next"


async def test_no_name_leads_out_of_the_messages_folder(chats, tmp_path):
    names = ["../../up", "..", "C:\\x\\win.txt", "two\nlines", "é" * 300 + ".txt"]
    await chats.say(chat := await chats.new(), "look", files=list(map(inline, names)))
    assert saved(tmp_path, chat) == ["file", "two_lines", "up", "win.txt", "é" * 100 + ".txt"]


async def test_files_past_a_limit_are_refused_and_none_is_saved(chats, tmp_path):
    chat, large = await chats.new(), sized(tmp_path / "large", 10 * MIB)
    os.mkfifo(tmp_path / "pipe")
    for files, status, why in (
        ([inline("a")] * 17, 413, "at most 16 files"),
        ([inline("a"), sized(tmp_path / "over", 10 * MIB + 1)], 413, "10 MiB"),
        ([*[large] * 3, sized(tmp_path / "rest", 2 * MIB + 1)], 413, "32 MiB"),
        ([large, str(tmp_path / "missing")], 400, "No such file"),
        ([str(tmp_path / "pipe")], 400, "not a regular file"),
        ([str(tmp_path)], 400, "not a regular file"),
        (["relative"], 400, "absolute"),
        ([], 400, "blank"),
    ):
        refusal = await chats.user.post(f"/chats/{chat}/turns", files=files, status=status)
        assert why in refusal["error"]
    assert saved(tmp_path, chat) == [] and (await chats.show(chat))["turnCount"] == 0
    most = [*[large] * 3, sized(tmp_path / "rest", 2 * MIB), *[inline("empty", b"")] * 12]
    assert len((await chats.say(chat, "all", files=most))["files"]) == 16


async def test_a_repeated_message_saves_its_files_once(chats, tmp_path):
    chat = await chats.new()
    for _ in range(2):
        body, key = {"files": [inline("a")]}, {"idempotency-key": "k"}
        assert (await chats.user.request("POST", f"/chats/{chat}/turns", body, key)).is_success
    assert saved(tmp_path, chat) == ["a"]


async def test_files_are_not_written_through_a_link(chats, tmp_path):
    chat = await chats.new()
    (outside := tmp_path / "outside").mkdir()
    (tmp_path / "hive-chats" / chat / "attachments").symlink_to(outside)
    await chats.user.post(f"/chats/{chat}/turns", files=[inline("a")], status=409)
    assert list(outside.iterdir()) == []


async def test_each_turn_is_told_what_is_attached_now(chats, tmp_path):
    async def told():
        await chats.say(chat, "hello")
        return chats.provider.prompts[-1].context

    chat, file = await chats.new("t"), sized(tmp_path / "big.bin", 100 * MIB)
    route = f"/chats/{chat}/attachments"
    assert await told() is None
    [attached] = await chats.user.post(route, paths=[file, file])
    assert attached["nodeId"] == chats.node.engine.state.local.node
    for _ in range(2):
        assert file in (context := await told()) and "unavailable" not in context
    before, after = chats.provider.launches
    assert not before.mcp_servers and after.mcp_servers and after.resume == "remote-1"
    os.unlink(file)
    assert "unavailable" in await told()
    await chats.user.delete(route, name="other", status=404)
    assert await chats.user.delete(route, name="BIG.bin") == []
    assert await told() == "Nothing is attached to this chat any more."
    assert await chats.verified()


async def test_a_chat_holds_64_attachments(chats, tmp_path):
    route = f"/chats/{await chats.new()}/attachments"
    *paths, extra = [sized(tmp_path / str(number), 0) for number in range(65)]
    await chats.user.post(route, paths=paths[:63])
    await chats.user.post(route, paths=[paths[63], extra], status=409)
    assert len(await chats.user.post(route, paths=paths)) == 64


@pytest.fixture
async def model(chats, tmp_path):
    """The client of a chat that has the folder `docs` attached."""
    for name in ("docs/a.md", "docs/sub/b.md", "docs/.git/config", "docs-private/c", "secret"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"Text of {name}")
    (tmp_path / "docs/link").symlink_to(tmp_path / "secret")
    (tmp_path / "docs/up").symlink_to(tmp_path)
    await chats.say(await chats.new(attach=[str(tmp_path / "docs")]), "hello")
    return chats.as_model()


async def test_a_chat_reads_only_what_its_listing_reports(chats, model, tmp_path):
    [listed] = await model.get("/chat-context")
    assert listed["files"] == ["a.md", "sub/b.md"] and listed["reachable"]
    wanted = f"{tmp_path}/docs/sub/b.md"
    assert (await model.get("/chat-context/file", path=wanted))["text"] == "Text of docs/sub/b.md"
    await model.get("/chat-context/file", path=wanted, nodeId="n-other", status=404)
    for name in ("secret", "docs/../secret", "docs/link", "docs/up/secret", "docs-private/c"):
        await model.get("/chat-context/file", path=f"{tmp_path}/{name}", status=404)
    await chats.say(await chats.new(), "another chat")
    await chats.as_model().get("/chat-context/file", path=wanted, status=404)


async def test_a_long_file_comes_in_pages_that_split_no_character(model, tmp_path):
    (file := tmp_path / "docs/long").write_text(text := "x" + "日本語é" * 5000)
    pages, page = [], {"end": 0, "size": 1}
    while page["end"] < page["size"]:
        page = await model.get("/chat-context/file", path=str(file), offset=page["end"])
        pages.append(page["text"])
    assert "".join(pages) == text and len(pages) == 4
    file.write_bytes(b"\x89PNG\0")
    await model.get("/chat-context/file", path=str(file), status=400)


def test_a_walk_stops_at_12_levels_and_4000_files(tmp_path):
    (twelfth := tmp_path.joinpath(*"abcdefghijk")).mkdir(parents=True)
    (twelfth / "last").touch()
    assert chat_files.walk(str(tmp_path)) == (["a/b/c/d/e/f/g/h/i/j/k/last"], False)
    (twelfth / "l").mkdir()
    (twelfth / "l/beyond").touch()
    assert chat_files.walk(str(tmp_path)) == (["a/b/c/d/e/f/g/h/i/j/k/last"], True)
    for number in range(4001):
        (tmp_path / str(number)).touch()
    files, truncated = chat_files.walk(str(tmp_path))
    assert len(files) == 4000 and truncated
