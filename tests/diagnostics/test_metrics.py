from hive.runtime import metric_files, metrics
from hive.server.routes.metrics import TOOL_NAMES
from hive_cli.mcp import server
from hive_cli.mcp.assistant import assistant_tools
from hive_cli.mcp.console import CONSOLE_TOOLS
from tests.support.in_process import open_world

CALL = {"tool": "hive_inbox", "mode": "compact", "ok": True, "chars": 10, "bytes": 12, "ms": 3}


def series(part, route):
    return sum(each["count"] for each in part["api"] if each["route"] == route)


def test_every_tool_has_a_label():
    tools = server.TOOLS | CONSOLE_TOOLS | assistant_tools("projects", settings=True)
    assert tools.keys() == TOOL_NAMES


async def test_requests_tools_and_launches_are_counted_once(world):
    agent = await world.agent("Ada")
    await agent.post("/tasks", title="One")
    await agent.get("/tasks/1")
    await agent.get("/tasks/99", 404)
    await world.script.get("/nowhere", 404)
    await world.script.request("GET", "/tasks", headers={"authorization": "Bearer wrong"})
    calls = [CALL, CALL | {"ok": False, "ms": 20_000}, CALL | {"tool": "x"}, CALL | {"ms": -1}, 7]
    reply = await agent.post("/metrics/mcp", calls=calls, catalog={"tools": 2, "toolsBytes": 90})
    assert reply == {"accepted": 3, "refused": 2}
    await agent.post("/metrics/mcp", 400, calls=[CALL] * 51)
    await world.script.post("/metrics/mcp", 403, calls=[CALL])

    report = await world.script.get("/metrics", trend=1)
    [web], own = report["projects"], report["workspace"]
    [read] = [each for each in web["api"] if each["route"] == "GET /v1/tasks/{number}"]
    assert (read["count"], read["failed"], sum(read["histogram"])) == (2, 1, 2)
    assert series(own, "(other)") == 1
    assert series(web, "POST /v1/metrics/mcp") == 0
    other, inbox = web["mcp"]
    assert other["tool"] == "(other)"
    assert (inbox["count"], inbox["failed"], inbox["chars"], inbox["maxMs"]) == (2, 1, 20, 20_000)
    assert inbox["histogram"] == [0, 0, 1, *[0] * 10, 1]
    assert web["catalog"] == [{"role": "agent", "count": 1, "tools": 2, "toolsBytes": 90}]
    [launch] = web["guidance"]
    assert launch["guidanceBytes"] == len((await agent.get("/guidance"))["text"].encode())
    assert report["app"]["refused"] == [{"reason": "token", "count": 1}]
    [usage] = report["providers"]
    assert (usage["provider"], usage["running"], usage["unknown"]) == ("script", 1, 1)
    requests = sum(each["count"] for each in web["api"] + own["api"])
    assert sum(each["requests"] for each in report["trend"]) == requests


async def test_scopes_and_filters(world):
    agent = await world.agent("Ada")
    await agent.get("/tasks")
    for query in ({}, {"scope": "project", "project": "api"}, {"scope": "project", "project": "x"}):
        await agent.get("/metrics", 403, **query)
    own = await agent.get("/metrics", scope="project", project="WEB")
    assert series(own["projects"][0], "GET /v1/tasks") == 1
    assert not own.keys() & {"workspace", "app", "skills"}
    for query in ({"role": "api"}, {"own": 1}):
        report = await world.script.get("/metrics", **query)
        assert report["projects"] == report["providers"] == []
    codex = await world.script.get("/metrics", provider="codex")
    assert codex["projects"][0]["guidance"] == codex["providers"] == []
    assert "api" in codex["filters"]["notFiltered"]
    for bad in ({"from": "soon"}, {"from": "9000-01-01"}, {"scope": "project"}, {"provider": "x"}):
        await world.script.get("/metrics", 400, **bad)
    whole = await world.script.get("/metrics", trend=1, to="9999-01-01", **{"from": "1900-01-01"})
    assert (len(whole["trend"]), whole["trendStep"]) == (200, "day")


async def test_they_outlast_a_restart_for_30_days(tmp_path, mock_clock):
    async def seen(world):
        report = await world.script.get("/metrics", **{"from": "2020-01-01"})
        return series(report["workspace"], "GET /v1/tasks"), report["coverage"]["observedMs"]

    async with open_world(tmp_path) as world:
        await world.script.get("/tasks")
        mock_clock.jump(7200)
    mock_clock.jump(3600)
    async with open_world(tmp_path) as world:
        await world.script.get("/tasks")
        await world.user.patch("/settings/sessions.recordPerformance", value=False)
        await world.script.get("/tasks")
        mock_clock.jump(3600)
        assert await seen(world) == (2, 7_200_000)
        await world.user.patch("/settings/sessions.recordPerformance", value=True)
        mock_clock.jump(31 * 86_400)
        await world.script.get("/tasks")
        mock_clock.jump(3600)
        await world.script.get("/lanes")
        assert (await seen(world))[0] == 1


async def test_they_are_bounded(world, monkeypatch, mock_clock):
    monkeypatch.setattr(metrics, "MOST_SERIES", 1)
    await world.script.get("/tasks")
    assert (await world.script.get("/metrics"))["dropped"] == 1
    monkeypatch.setattr(metric_files, "MOST_BYTES", 1)
    mock_clock.jump(3600)
    await world.script.get("/tasks")
    assert "evictedThrough" in (await world.script.get("/metrics"))["coverage"]
