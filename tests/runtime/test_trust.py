from pathlib import Path

import pytest

from tests.support.noting_provider import Chat, install


@pytest.fixture
def provider(world):
    return install(world, "noting")


@pytest.fixture
def folder(world):
    (hooks := world.folder / "web" / ".hooks").mkdir()
    (hooks / "start").touch()
    return hooks.parent


async def test_the_user_is_told_until_the_folder_is_trusted(world, provider, folder):
    chat = await Chat.new(world, provider="noting", folder=str(folder))
    shown = await chat.up()
    assert (shown["trusted"], shown["ignored"]) == (False, [".hooks/start"])
    assert shown["notice"].endswith(f"hive trust {folder}")
    assert (await chat.send("hello"))["notice"] == shown["notice"]
    await chat.idle()

    assert (await world.user.post("/trust", path=f"{folder}/../web/"))["changed"]
    shown = await chat.up()
    assert (shown["trusted"], shown["ignored"], shown["notice"]) == (True, [], None)
    await world.user.delete("/trust", path=str(folder))
    await chat.up()
    assert [each.trusted for each in provider.launches] == [False, True, False]


async def test_trust_does_not_reach_the_folders_below(world, provider, folder):
    await world.user.post("/trust", path=str(world.folder))
    chat = await Chat.new(world, provider="noting", folder=str(folder))
    assert not (await chat.config())["trusted"]


async def test_a_folder_with_nothing_to_ignore_gets_no_notice(world, provider):
    assert (await (await Chat.new(world, provider="noting")).up())["notice"] is None


async def test_an_agent_goes_by_its_project_and_the_notice_is_posted_once(world, provider, folder):
    for name in ("First", "Second"):
        await world.user.post("/projects/web/agents", name=name, provider="noting")
        await world.start(name)
    events = [record.event for record in world.node.engine.log.read()]
    assert len([each for each in events if "hive trust" in str(each)]) == 1

    await world.user.post("/trust", path=str(folder))
    agent = next(iter(world.workspace.agents.values()))
    await Chat(world, agent.conversation).ask("hello")
    assert provider.launches[-1].trusted
    assert agent.session


async def test_only_the_user_gives_trust_and_only_to_a_folder(world, folder):
    agent = await world.agent("Builder")
    for caller in (agent, world.script):
        await caller.post("/trust", 403, path=str(folder))
    await world.user.post("/trust", 400, path=str(folder / "missing"))
    await world.user.delete("/trust", 404, path=str(folder))
    assert await world.user.get("/trust") == []


async def test_empty_folders_and_the_users_own_configuration_get_no_notice(world, provider):
    home = Path.home()
    for each in (home / ".git", home / ".hooks", home / "chat" / ".hooks" / "empty"):
        each.mkdir(parents=True)
    (home / ".hooks" / "own").touch()
    chat = await Chat.new(world, provider="noting", folder=str(home / "chat"))
    assert (await chat.config())["ignored"] == []

    (home / "chat" / ".hooks" / "empty" / "no-longer").touch()
    assert (await chat.config())["ignored"] == [".hooks/empty"]
