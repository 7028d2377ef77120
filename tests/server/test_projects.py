"""Workspaces, their projects, and the agents in those."""

from urllib.parse import quote

import pytest


async def names(caller, **query):
    return [project["name"] for project in await caller.get("/projects", **query)]


@pytest.fixture
async def second(world, tmp_path):
    """Another workspace, which also has a project `api`."""
    for project in ("api", "docs"):
        (tmp_path / "other" / project).mkdir(parents=True)
    await world.user.post("/workspaces", path=str(tmp_path / "other"))
    return tmp_path / "other"


async def test_each_subfolder_becomes_a_project_but_a_dot_folder(world):
    for name in ("Late", ".hidden", "bad|name"):
        (world.folder / name).mkdir()
    (world.folder / "file").touch()

    assert await names(world.script) == ["api", "Late", "web"]
    assert (await world.script.get("/projects", view="short"))[0] == {
        "name": "api",
        "workspace": "work",
        "active": False,
        "branch": None,
        "agents": [],
    }


async def test_a_link_to_a_folder_with_an_undecodable_name_spoils_nothing(world, tmp_path):
    (odd := tmp_path / "\udcff" / "inner").mkdir(parents=True)
    (world.folder / "link").symlink_to(odd)
    (world.folder / "late").mkdir()

    assert await names(world.user) == ["api", "late", "web"]


async def test_a_removed_project_cannot_be_named_and_comes_back_with_its_cards(world):
    await world.user.post("/tasks", title="Kept", project="web")
    await world.script.delete("/projects/web", 403)
    await world.user.delete("/projects/web")

    assert await names(world.user) == ["api"]
    await world.user.get("/projects/web", 404)
    await world.user.post("/projects", path=str(world.folder / "web"))
    assert len(await world.user.get("/tasks", project="web")) == 1


async def test_cards_and_agents_follow_a_renamed_folder(world):
    await world.user.post("/projects/web/agents", name="Ann", provider="script")
    await world.user.post("/tasks", title="Kept", project="web")
    (world.folder / "web").rename(world.folder / "site")

    moved = await world.user.patch("/projects/web", path=str(world.folder / "site"))

    assert [agent["name"] for agent in moved["agents"]] == ["Ann"]
    assert await names(world.user) == ["api", "site"]
    assert (await world.user.get("/tasks/1"))["project"] == "site"


async def test_bad_folders_and_names_are_refused(world, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    for path in ("relative", str(tmp_path / "missing"), "/nul\0"):
        await world.user.post("/projects", 400, path=path)
        await world.user.post("/workspaces", 400, path=path)
    for name in (".dot", "dot.", "a/b", "a\nb", "a|b"):
        await world.user.post("/projects", 400, path=str(outside), name=name)
    await world.user.post("/projects", 409, path=str(outside), name="WEB")
    for nested in (tmp_path, world.folder / "web"):
        await world.user.post("/workspaces", 409, path=str(nested))


async def test_a_project_is_active_while_an_agent_runs(world):
    assert (await world.script.post("/projects/API/activate"))["active"]
    assert not (await world.script.post("/projects/api/deactivate"))["active"]
    await world.user.post("/projects/web/agents", provider="script")
    ann = await world.agent("Ann")

    project = await ann.get("/projects/web")
    assert (project["active"], project["status"]) == (True, "ready")
    assert [(a["name"], a["status"]) for a in project["agents"]] == [
        ("Agent 1", "stopped"),
        ("Ann", "ready"),
    ]
    assert project["sessionId"] == project["agents"][1]["sessionId"] is not None
    await world.user.post("/projects/web/deactivate", 409)
    await world.user.delete("/projects/web", 409)


async def test_agents_have_distinct_names_and_a_limit(world):
    route = "/projects/web/agents"
    await world.user.patch("/settings/agents.perProject", value=2)
    await world.script.post(route, 403, provider="script")
    await world.user.post(route, name="Ann", provider="script")
    await world.user.post(route, 409, name="ANN", provider="script")
    await world.user.post(route, 400, name="A\x1b", provider="script")
    await world.user.post(route, name="Bob", provider="script")

    assert "agents.perProject" in (await world.user.post(route, 409, provider="script"))["error"]
    await world.user.patch(f"{route}/Bob", 409, name="ann")


async def test_removing_an_agent_can_release_its_unfinished_cards(world):
    await world.agent("Ann")
    for column in ("doing", "review", "done"):
        await world.user.post("/tasks", title=column, project="web", column=column, agent="Ann")

    await world.user.delete("/projects/web/agents/Ann", release=True)

    cards = [(card["column"], card["agentName"]) for card in await world.user.get("/tasks")]
    assert cards == [("todo", None), ("review", None), ("done", "Ann")]


async def test_with_several_workspaces_a_request_says_which(world, second, tmp_path):
    (link := tmp_path / "a link").symlink_to(second)
    await world.script.get("/tasks", 400)
    await world.script.get("/workspace", 400)
    await world.script.get("/tasks", 404, workspace="nowhere")
    assert (await world.script.get("/status"))["workspace"] is None

    for header in (
        {"X-Hive-Workspace": quote(str(link))},
        {"X-Hive-Workspace": "OTHER"},
        {"X-Hive-Folder": quote(str(second / "docs" / "deep"))},
    ):
        await world.script.request("POST", "/tasks", {"title": "There"}, header)

    assert [c["number"] for c in await world.script.get("/tasks", workspace="other")] == [1, 2, 3]
    assert await world.script.get("/tasks", workspace=str(world.folder)) == []


async def test_a_project_is_looked_up_in_every_workspace(world, second):
    assert await names(world.script) == ["api", "web", "api", "docs"]
    assert (await world.script.get("/projects/docs"))["workspace"] == "other"
    assert "work/api or other/api" in (await world.script.get("/projects/api", 409))["error"]
    assert (await world.script.get("/projects/other%2Fapi"))["path"] == str(second / "api")
    await world.script.get("/projects/work%2Fdocs", 404)


async def test_a_name_that_two_workspaces_share_is_refused_with_both_paths(world, tmp_path):
    (twin := tmp_path / "elsewhere" / "work").mkdir(parents=True)
    await world.user.post("/workspaces", path=str(twin))

    refusal = await world.user.get("/tasks", 409, workspace="work")

    assert all(str(path) in refusal["error"] for path in (world.folder, twin))


async def test_an_agent_stays_in_its_own_workspace(world, tmp_path):
    ann = await world.agent("Ann")
    (tmp_path / "other" / "docs").mkdir(parents=True)
    await world.user.post("/workspaces", path=str(tmp_path / "other"))

    assert await names(ann, workspace="other") == ["api", "web"]
    assert [each["name"] for each in await ann.get("/workspaces")] == ["work"]
    await ann.get("/projects/other%2Fdocs", 404)


async def test_a_moved_workspace_keeps_its_board(world):
    await world.user.post("/tasks", title="Kept", project="web")
    (moved := world.folder.parent / "elsewhere/work").parent.mkdir()
    world.folder.rename(moved)

    refusal = await world.user.post("/workspaces", status=409, path=str(moved))
    assert "hive workspace adopt" in refusal["error"]
    await world.user.post("/workspace/adopt", path=str(moved))

    assert (await world.user.get("/projects/web"))["path"] == str(moved / "web")
    assert (await world.user.get("/tasks/1"))["title"] == "Kept"
