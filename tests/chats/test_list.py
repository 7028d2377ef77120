import pytest
import trio

from hive.domain.callers import USER
from hive.domain.conversations.chat_events import ChatRenamed
from hive.domain.conversations.titles import title_for


async def groups(chats, **query):
    listed = await chats.user.get("/chat-groups", **query)
    return [(each["name"], [chat["title"] for chat in each["chats"]]) for each in listed["groups"]]


async def test_notes_come_first_then_folders_by_name_and_chats_newest_first(
    chats, tmp_path, autojump_clock
):
    places = {
        "loose": {},
        "z1": {"folderName": "Zoo"},
        "outside": {"folder": str(tmp_path / "middle")},
        "a": {"folderName": "apples"},
        "z2": {"folderName": "zOO"},
        "note": {"notes": True},
        "loose too": {},
    }
    ids = {}
    for title, place in places.items():
        ids[title] = await chats.new(title, **place)
        await trio.sleep(1)
    await chats.say(ids["z1"], "activity changes nothing")
    expected = [
        ("Notes", ["note"]),
        ("apples", ["a"]),
        ("middle", ["outside"]),
        ("Zoo", ["z2", "z1"]),
        ("Other chats", ["loose too", "loose"]),
    ]
    assert await groups(chats) == expected
    flat = [title for _, titles in expected for title in titles]
    assert [each["title"] for each in await chats.user.get("/chats")] == flat
    page = await chats.user.request("GET", "/chats", limit=2, offset=3)
    assert [each["title"] for each in page.json()] == flat[3:5]
    assert page.headers["x-total-count"] == "7"
    assert await groups(chats, limit=1, groups=1, offset=3) == [("Zoo", ["z2"])]
    assert await groups(chats, group="zoo") == [expected[3]]
    assert [x["title"] for x in await chats.user.get("/chats", activity="READ")] == flat[:4] + flat[
        5:
    ]
    assert (await chats.show(":latest"))["title"] == "z1"


async def test_working_beats_unread_in_a_group_and_overall(chats):
    async def rolled_up():
        listed = await chats.user.get("/chat-groups")
        return [listed["activity"], *(each["activity"] for each in listed["groups"])]

    one, two = [await chats.new(folderName="a") for _ in range(2)]
    await chats.new(folderName="b")
    assert await rolled_up() == ["read", "read", "read"]
    await chats.say(one, "hello")
    assert await rolled_up() == ["unread", "unread", "read"]
    await chats.start(two, "hold")
    assert await rolled_up() == ["working", "working", "read"]
    for activity, chat in (("working", two), ("unread", one)):
        assert [each["id"] for each in await chats.user.get("/chats", activity=activity)] == [chat]
    await chats.user.post(f"/chats/{two}/stop")
    await chats.user.post(f"/chats/{one}/read")
    assert await rolled_up() == ["read", "read", "read"]
    assert await chats.verified()


async def test_a_read_marker_is_local_and_covers_only_the_answer_seen(chats):
    chat = await chats.new()
    first, second = await chats.say(chat, "one"), await chats.say(chat, "two")
    digest = (await chats.user.get("/log/verify"))["digest"]
    await chats.user.post(f"/chats/{chat}/read", turn=first["id"])
    assert (await chats.show(chat))["unread"]
    for _ in range(2):
        await chats.user.post(f"/chats/{chat}/read", turn=second["id"])
    assert not (await chats.show(chat))["unread"]
    [marker] = await chats.user.get("/log", type="chat.read")
    assert marker["stream"].startswith("local/")
    assert (await chats.user.get("/log/verify"))["digest"] == digest


async def test_a_chat_is_named_by_id_prefix_or_title(chats):
    await chats.user.get("/chats/:latest", status=404)
    chat = await chats.new("Straße")
    for name in (chat, chat[:6], chat[2:7], " STRASSE "):
        assert (await chats.show(name))["id"] == chat
    await chats.user.post("/chats/strasse/title", title="  Road ")
    await chats.user.get("/chats/strasse", status=404)
    other = await chats.new("road")
    assert other in (await chats.user.get("/chats/Road", status=409))["error"]


@pytest.mark.parametrize("title", ["", "  ", "x" * 65, "a\nb", "\x1b[2J"])
async def test_a_bad_title_is_refused(chats, title):
    await chats.user.post(f"/chats/{await chats.new()}/title", title=title, status=400)


async def test_the_provider_improves_on_the_title_from_the_first_message(chats):
    chat = await chats.new()
    assert (await chats.show(chat))["title"] == "New chat"
    await chats.start(chat, "hold on")
    await trio.testing.wait_all_tasks_blocked(0.05)
    assert (await chats.show(chat))["title"] == "hold on"
    await chats.as_model().post("/chat-context/title", title="Holding the line")
    chats.provider.gate.set()
    await chats.say(chat, "again")
    first, second = chats.provider.prompts
    assert "hive_set_chat_title" in first.context and second.context is None
    assert (await chats.show(chat))["title"] == "Holding the line"
    assert [each.name for each in chats.provider.launches[0].mcp_servers] == ["hive-chat-context"]

    await chats.user.post(f"/chats/{chat}/title", title="Mine")
    await chats.as_model().post("/chat-context/title", title="Theirs", status=409)
    assert (await chats.show(chat))["title"] == "Mine"


async def test_a_provider_that_sets_no_title_is_asked_once(chats):
    chat = await chats.new()
    await chats.say(chat, "Why is the sky blue?")
    await chats.say(chat, "And at night?")
    assert chats.provider.prompts[1].context is None
    assert (await chats.show(chat))["title"] == "Why is the sky blue?"


@pytest.mark.parametrize("options", [{"title": "Named"}, {"askForTitle": False}])
async def test_a_chat_that_needs_no_tool_gets_no_mcp_server(chats, options):
    await chats.say(await chats.new(**options), "hello")
    assert chats.provider.launches[0].mcp_servers == ()
    assert chats.provider.prompts[0].context is None


@pytest.mark.parametrize(
    ("message", "title"),
    [
        ("\ufeff\r\n\r\n## Fix the **login** `bug`\r\nmore", "Fix the login bug"),
        ("```python\nprint(1)\n```", "print(1)"),
        (
            "one two three four five six seven eight nine",
            "one two three four five six seven eight…",
        ),
        ("x" * 500, "x" * 63 + "…"),
        ("red\x1b[31m\ttext", "red [31m text"),
        ("```", ""),
    ],
)
def test_titles_from_messages(message, title):
    assert title_for(message) == title


async def test_association_is_only_metadata(chats):
    chat = await chats.new(project="web")
    shown = await chats.show(chat)
    assert shown["project"] == "web" and shown["folderKind"] == "generated"
    await chats.user.post(f"/chats/{chat}/project", project="nope", status=404)
    assert (await chats.user.post(f"/chats/{chat}/project", project="API"))["project"] == "api"
    assert await chats.user.get("/chats", project="web") == []
    assert len(await chats.user.get("/chats", project="api")) == 1
    await chats.user.delete("/projects/api")
    assert (await chats.say(chat, "still here"))["outcome"] == "completed"
    assert (await chats.user.post(f"/chats/{chat}/project", project=None))["project"] is None


async def test_only_the_user_reaches_chats_and_an_agents_conversation_is_none(chats):
    await chats.world.agent("ann")
    [session] = chats.node.engine.state.conversations
    assert await chats.user.get("/chats") == []
    await chats.user.delete(f"/chats/{session}", status=409)
    await chats.say(chat := await chats.new(), "hello")
    for caller in (chats.world.script, chats.as_model()):
        await caller.get(f"/chats/{chat}", status=403)
        await caller.delete(f"/chats/{chat}", status=403)


async def test_of_two_renames_the_later_clock_wins_whichever_comes_last(chats):
    chat = await chats.new()
    renames = (ChatRenamed(5, "Later", "user"), ChatRenamed(4, "Earlier", "user"))
    await chats.node.engine.submit(USER, lambda tx: tx.emit(chat, *renames))
    assert (await chats.show("later"))["id"] == chat
