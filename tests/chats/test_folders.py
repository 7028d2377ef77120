import os
from pathlib import Path
from urllib.parse import quote

import pytest

LAYOUT = """.claude .claude/agents .claude/skills .codex .codex/skills .hive .hive/agents
.hive/instructions.md .hive/skills .opencode .opencode/agent .opencode/agents .opencode/skills
AGENTS.md CLAUDE.md"""


def tree(folder):
    return sorted(str(each.relative_to(folder)) for each in Path(folder).rglob("*"))


async def names(chats):
    return [each["name"] for each in (await chats.user.get("/chat-groups"))["groups"]]


def route(folder):
    return f"/chat-folders/{quote(str(folder), safe='')}"


async def test_a_new_folder_has_the_portable_layout(chats, tmp_path):
    chat = await chats.new()
    assert tree(folder := tmp_path / "hive-chats" / chat) == LAYOUT.split()
    for pointer in ("CLAUDE.md", "AGENTS.md"):
        assert ".hive/instructions.md" in (folder / pointer).read_text()


async def test_an_existing_folder_keeps_what_it_has_and_its_links_are_not_followed(chats, tmp_path):
    (folder := tmp_path / "mine").mkdir()
    (outside := tmp_path / "outside").mkdir()
    (folder / "CLAUDE.md").write_text("Mine")
    (folder / "AGENTS.md").symlink_to(outside / "new")
    (folder / ".claude").symlink_to(outside)
    (folder / ".codex").write_text("a file")
    await chats.new(folder=str(folder))
    assert (folder / "CLAUDE.md").read_text() == "Mine"
    assert (folder / ".hive/instructions.md").exists() and tree(outside) == []


async def test_only_a_named_folder_stays_listed_after_its_last_chat(chats, tmp_path):
    places = ({}, {"folderName": "kept"}, {"folder": str(tmp_path / "outside")}, {"notes": True})
    for place in places:
        shown = await chats.show(await chats.new(**place))
        await chats.user.delete(f"/chats/{shown['id']}")
        assert os.path.isdir(shown["folder"])
    assert await names(chats) == ["kept"]
    assert [each["name"] for each in await chats.user.get("/chat-folders")] == ["Notes", "kept"]
    again = await chats.new(folder=str(tmp_path / "hive-chats/kept"))
    assert (await chats.show(again))["folderKind"] == "named" and await names(chats) == ["kept"]


async def test_deleting_a_folder_takes_its_chats_and_contents_and_nothing_else(chats, tmp_path):
    folder = Path((await chats.user.post("/chat-folders", name="Trip"))["path"])
    (precious := tmp_path / "precious").mkdir()
    (precious / "file").write_text("x")
    (folder / "link").symlink_to(precious)
    inside, other = [await chats.new(folderName="trip") for _ in range(2)], await chats.new()
    await chats.start(inside[0], "hold")
    await chats.user.delete("/chat-folders/trip", chats=1, status=409)
    assert (await chats.user.delete("/chat-folders/trip", chats=2))["chats"] == sorted(inside)
    assert not folder.exists() and tree(precious) == ["file"]
    assert [each["id"] for each in await chats.user.get("/chats")] == [other]
    await chats.user.delete("/chat-folders/trip", status=404)
    await chats.new(folderName="Trip")
    assert await names(chats) == ["Trip", "Other chats"] and await chats.verified()
    assert (await chats.user.delete(f"/chat-folders/{other}"))["chats"] == [other]


@pytest.mark.parametrize(
    ("where", "why"),
    [
        (".", "HIVE_HOME"),
        ("work/web", "the project web"),
        ("work", "the workspace"),
        ("hive-chats", "the chat folders"),
        ("hive-notes", "Notes vault"),
        ("outer", "another chat folder"),
    ],
)
async def test_a_folder_that_holds_something_else_is_not_deleted(chats, tmp_path, where, why):
    await chats.new(folder=str(tmp_path / "outer/inner"))
    chat = await chats.new(folder=str(folder := tmp_path / where))
    assert why in (await chats.user.delete(route(folder), status=409))["error"]
    assert folder.is_dir() and await chats.show(chat)


async def test_a_folder_that_became_a_link_is_not_deleted_through_it(chats, tmp_path):
    await chats.new(folder=str(folder := tmp_path / "a/b"))
    (tmp_path / "a").rename(tmp_path / "moved")
    (tmp_path / "a").symlink_to(tmp_path / "moved")
    await chats.user.delete(route(folder), status=409)
    assert (tmp_path / "moved/b/CLAUDE.md").exists()


@pytest.mark.parametrize(
    "place",
    [
        *({"folderName": name} for name in ("..", "a/b", ".hidden", " ", "a\nb", "x" * 65)),
        {"folder": "relative"},
        {"folder": "{}/node/inside"},
        {"folder": "{}/file"},
        {"folder": "{}/latin"},
        {"folderName": "a", "notes": True},
        {"notes": True, "design": True},
        {"folderName": "a", "attach": ["/no/such/file"]},
    ],
)
async def test_a_bad_place_is_refused_and_nothing_is_made(chats, tmp_path, place):
    (tmp_path / "file").touch()
    (tmp_path / "latin").symlink_to(os.fsdecode(b"caf\xe9"))
    place = {key: x.format(tmp_path) if key == "folder" else x for key, x in place.items()}
    await chats.user.post("/chats", provider="script", **place, status=400)
    assert not (tmp_path / "hive-chats").exists()


async def test_a_notes_chat_works_in_the_vault_wherever_it_now_is(chats, tmp_path):
    await chats.say(chat := await chats.new("n", notes=True), "one")
    moved = await chats.user.request("PATCH", "/settings/chat.notesVault", {"value": "~/vault"})
    assert moved.status_code == 200, moved.text
    await chats.say(chat, "two")
    vaults = [str(tmp_path / "hive-notes"), str(tmp_path / "vault")]
    assert [each.cwd for each in chats.provider.launches] == vaults
    assert tree(vaults[0]) == tree(vaults[1]) == []


async def test_a_design_chat_is_told_what_to_make_with_every_turn(chats, tmp_path):
    chat = await chats.new("d", design=True)
    for text in ("one", "two"):
        await chats.say(chat, text)
        assert "design/" in chats.provider.prompts[-1].context
    assert (tmp_path / "hive-chats" / chat / "design").is_dir()


async def test_only_an_attachment_ships_a_path_of_this_machine(chats, tmp_path):
    (file := tmp_path / "file").touch()
    chat = await chats.new(folder=str(tmp_path / "outside"), attach=[str(file)])
    await chats.say(chat, "hello", files=[str(file)])
    await chats.user.post(f"/chats/{chat}/fork")
    # An attachment's path is how other nodes ask for it.
    events = [x for x in await chats.user.get("/log") if x["stream"].startswith(("c-", "f-", "n-"))]
    assert "context.attached" in {each["type"] for each in events}
    assert str(tmp_path) not in str([x for x in events if x["type"] != "context.attached"])
