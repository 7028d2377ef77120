import random

import pytest
import trio

from tests.support.noting_provider import Chat, install


@pytest.fixture
def one(world):
    return install(world, "one")


@pytest.fixture
def two(world):
    return install(world, "two")


@pytest.fixture
async def chat(world, one):
    return await Chat.new(world, provider="one", model="a")


async def prompted(provider):
    while not provider.prompts:
        await trio.sleep(0.001)


def earlier(provider):
    """The prompts that its last prompt quoted."""
    lines = (provider.prompts[-1].context or "").splitlines()
    return [line.removeprefix("User: ") for line in lines if line.startswith("User: ")]


async def setting(world, name, value):
    await world.user.patch(f"/settings/{name}", value=value)


async def test_a_change_restarts_the_provider_in_the_same_conversation(chat, one):
    await chat.ask("first")
    changed = await chat.config(model="b", mode="auto", mcpServers=["x", "y", "x"])
    assert (changed["changed"], changed["pending"]) == (True, False)
    assert (await chat.ask("second"))["reply"] == "Answered by b."
    before, after = one.launches
    assert (before.resume, before.mcp_selection) == (None, None)
    assert (after.resume, after.mode, after.mcp_selection) == (
        f"id-of-{id(one)}",
        "auto",
        ("x", "y"),
    )
    assert earlier(one) == []


async def test_no_change_no_restart(chat, one):
    await chat.ask("first")
    assert not (await chat.config(model="a", provider="ONE"))["changed"]
    await chat.ask("second")
    assert len(one.launches) == 1


async def test_a_running_turn_ends_as_it_began_and_the_queue_follows_the_change(chat, one, two):
    await chat.send("hold on")
    await chat.send("queued")
    await prompted(one)
    assert (await chat.config(provider="two", model="b"))["pending"]
    one.may_answer.set()
    assert [each["reply"] for each in await chat.idle()] == ["Answered by a.", "Answered by b."]
    assert two.launches[0].resume is None
    assert earlier(two) == ["hold on"]


async def test_a_provider_that_comes_back_resumes_and_is_told_what_it_missed(chat, one, two):
    await chat.ask("first")
    await chat.config(provider="two")
    await chat.ask("second")
    await chat.ask("third")
    await chat.config(provider="one")
    await chat.ask("fourth")
    assert one.launches[-1].resume == f"id-of-{id(one)}"
    assert earlier(one) == ["second", "third"]
    await chat.ask("fifth")
    assert earlier(one) == []
    await chat.config(provider="two")
    await chat.ask("sixth")
    assert earlier(two) == ["fourth", "fifth"]


async def test_a_turn_that_never_reached_the_provider_is_not_taken_as_seen(chat, one, two):
    await chat.ask("first")
    await chat.config(provider="two")
    await chat.ask("second")
    one.refusal = "Not today."
    await chat.config(provider="one")
    assert (await chat.ask("third"))["error"] == "Not today."
    one.refusal = None
    await chat.ask("fourth")
    assert earlier(one) == ["second", "third"]


async def test_a_turn_that_was_overtaken_in_the_queue_still_counts_as_missed(chat, one, two):
    await chat.send("hold on")
    await prompted(one)
    await chat.send("queued")
    await chat.send("hold, steered", steer=True)
    while len(one.prompts) < 2:
        await trio.sleep(0.001)
    await chat.config(provider="two")
    one.may_answer.set()
    await chat.idle()
    await chat.config(provider="one")
    await chat.ask("last")
    assert earlier(one) == ["queued"]


async def test_a_command_goes_as_typed_and_the_missed_turns_wait_even_over_a_restart(chat, two):
    await chat.ask("first")
    await chat.config(provider="two")
    await chat.ask("/tidy up")
    assert two.prompts[-1].with_context == "/tidy up"
    await chat.config(model="b")
    await chat.ask("/usr/bin is full")
    assert not two.prompts[-1].is_command
    assert earlier(two) == ["first", "/tidy up"]


@pytest.mark.parametrize("seed", range(5))
async def test_whatever_is_changed_a_provider_knows_every_earlier_turn(chat, one, two, seed):
    chance, sent = random.Random(seed), []
    providers, known = {"one": one, "two": two}, {"one": set(), "two": set()}
    for number in range(20):
        name = chance.choice(list(providers))
        provider = providers[name]
        await chat.config(provider=name, model=chance.choice("ab"))
        provider.refusal = chance.choice([None, None, "Not now."])
        text = chance.choice([f"turn {number}", f"/tidy {number}"])
        if (await chat.ask(text))["outcome"] == "completed":
            known[name] |= {text, *earlier(provider)}
            assert text.startswith("/") or known[name] >= set(sent)
            sent.append(text)


async def test_a_default_that_does_not_fit_names_its_setting(world, one):
    await setting(world, "chat.provider", "one")
    await setting(world, "chat.mode", "wild")
    assert "chat.mode" in (await world.user.post("/chats", 400))["error"]


async def test_another_provider_drops_the_model_mode_and_servers(chat):
    await chat.config(mode="auto", mcpServers=[])
    shown = await chat.config(provider="script")
    assert (shown["model"], shown["mode"], shown["mcpServers"]) == (None, None, None)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"provider": "nope"}, "Unknown provider"),
        ({"mode": "wild"}, "ask, auto"),
        ({"model": "--help"}, "model"),
        ({"mcpServers": ["a,b"]}, "mcpServers"),
        ({"provider": "script", "mcpServers": []}, "no choice of MCP servers"),
    ],
)
async def test_a_bad_change_is_refused_whole(chat, change, said):
    before = await chat.config()
    assert said in (await chat.config(400, **{"model": "b"} | change))["error"]
    assert await chat.config() == before


async def test_an_agents_conversation_is_configured_through_the_agent(world):
    await world.agent("Builder")
    [agent] = world.workspace.agents.values()
    assert "hive agents" in (await Chat(world, agent.conversation).config(409, model="b"))["error"]


async def test_the_model_alone_is_remembered_for_its_provider(world, chat, two):
    await chat.config(model="b", mode="auto", mcpServers=["x"])
    fresh = await (await Chat.new(world, provider="one")).config()
    assert (fresh["model"], fresh["mode"], fresh["mcpServers"]) == ("b", None, None)
    assert (await (await Chat.new(world, provider="two")).config())["model"] is None
    assert (await (await Chat.new(world, provider="one", model="")).config())["model"] is None


async def test_saved_defaults_are_settings_and_start_new_chats(world, chat, two):
    await chat.config(mode="auto", mcpServers=[], saveAsDefault=True)
    assert (await world.user.get("/settings/chat.mcpServers"))["value"] == "none"
    fresh = await (await Chat.new(world)).config()
    assert [fresh[each] for each in ("provider", "model", "mode", "mcpServers")] == [
        "one",
        "a",
        "auto",
        [],
    ]
    other = await (await Chat.new(world, provider="two")).config()
    assert (other["model"], other["mode"]) == (None, None)


async def test_the_later_of_a_remembered_model_and_a_default_wins(world, chat):
    await setting(world, "chat.provider", "one")
    await chat.config(model="b")
    await setting(world, "chat.model", "c")
    assert (await (await Chat.new(world)).config())["model"] == "c"
    await chat.config(model="d")
    assert (await (await Chat.new(world)).config())["model"] == "d"


async def test_capabilities_appear_once_it_has_started_and_follow_a_change(chat, one):
    shown = await chat.config()
    assert (shown["capabilities"], shown["models"][0]["name"]) == (None, "small")
    shown = await chat.up()
    assert shown["capabilities"]["commands"] == [{"name": "tidy", "description": "Tidies"}]
    assert (shown["capabilities"]["model"], shown["models"][0]["name"]) == ("a-1", "large")
    await chat.config(model="b")
    assert (await chat.up())["capabilities"]["model"] == "b-1"
    assert one.prompts == []


async def test_a_provider_that_cannot_start_says_why(chat, one):
    one.refusal = "Not today."
    assert (await chat.up(409))["error"] == "Not today."
    one.refusal = None
    assert (await chat.up())["capabilities"]


async def test_a_mode_ignores_letter_case(world, chat, one):
    assert (await chat.config(mode="AUTO"))["mode"] == "auto"
    await chat.ask("first")
    await world.user.post("/projects/web/agents", name="Ann", provider="one", mode="Auto")
    await world.user.post("/projects/web/agents/Ann/start")
    while len(one.launches) < 2:
        await trio.sleep(0.001)
    assert [each.mode for each in one.launches] == ["auto", "auto"]
