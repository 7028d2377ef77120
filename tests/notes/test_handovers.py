from pathlib import Path

from hive.domain.notes.handovers import handover_hint


async def listed(world, **query):
    return [each["path"] for each in await world.script.get("/shared/handovers", **query)]


async def test_a_handover_is_dated_signed_and_never_overwritten(autojump_clock, world):
    agent = await world.agent("B1")
    body = {"title": "Auth: the\nrefactor!", "content": "## State", "agent": "someone else"}
    first, second = [await agent.post("/shared/handovers", **body) for _ in range(2)]
    assert Path(first["path"]).name == "2030-01-01-web-auth-the-refactor.md"
    assert Path(second["path"]).name == "2030-01-01-web-auth-the-refactor-2.md"
    title, _, project, date, author, session, _, content = (
        Path(first["path"]).read_text().splitlines()
    )
    assert (title, project, content) == ("# Auth: the refactor!", "- **Project:** web", "## State")
    assert date.startswith("- **Date:** 20") and date.endswith(" UTC)")
    assert author == "- **Author:** B1 (script)"
    assert session.startswith("- **Session:** c-")
    assert await listed(world, project="web") == [second["relPath"], first["relPath"]]
    assert await listed(world, project="api") == []
    assert second["relPath"] in handover_hint(world.workspace, world.workspace.project("web").id)
    assert handover_hint(world.workspace, world.workspace.project("api").id) is None
    assert second["path"] in (await world.user.get("/notifications"))[-1]["message"]


async def test_bad_handovers_are_refused(world):
    await world.script.get("/shared/handovers", 404, project="nope")
    await world.script.post("/shared/handovers", 404, project="nope", title="t", content="c")
    await world.script.post("/shared/handovers", 400, project="web", title=" ", content="c")
    await world.script.post("/shared/handovers", 400, title="Which project?", content="c")
    assert await listed(world) == []


async def test_the_project_line_decides_between_names_that_begin_alike(world, shelf):
    (world.folder / "web-site").mkdir()
    await world.script.get("/projects")
    shelf.by_hand("handovers/2029-01-02-web-site-map.md", "# Site map\r\n- **Project:** WEB\r\n")
    shelf.by_hand("handovers/2029-01-01-web-site-launch.md", "no header")
    assert await listed(world, project="web") == ["handovers/2029-01-02-web-site-map.md"]
    assert await listed(world, project="web-site") == ["handovers/2029-01-01-web-site-launch.md"]
    assert [path[10:20] for path in await listed(world)] == ["2029-01-02", "2029-01-01"]


async def test_handovers_follow_a_renamed_project(world):
    made = await world.script.post("/shared/handovers", project="web", title="t", content="c")
    (world.folder / "web").rename(world.folder / "shop")
    await world.user.patch("/projects/web", path=str(world.folder / "shop"))
    (world.folder / "web").mkdir()
    assert await listed(world, project="shop") == [made["relPath"]]
    assert await listed(world, project="web") == []
