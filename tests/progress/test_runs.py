import subprocess
import sys

import pytest
import trio

from hive.domain.progress.wording import in_words, time_left
from hive.times import MINUTE
from tests.support.in_process import open_world


async def start(api, title="tests", **body):
    return f"/progress/{(await api.post('/progress', title=title, **body))['id']}"


async def newest(api, **query):
    return (await api.get("/progress", **query))["runs"][0]


def status(world, name):
    agent = world.workspace.agent(world.workspace.project("web").id, name)
    return world.node.progress.of_agent(world.workspace, agent.id)


async def test_a_run_from_start_to_finish(autojump_clock, world):
    agent = await world.agent("B1")
    run = await start(agent, "e2e", total=12, stepName="about", estimateMs=6 * MINUTE)
    position = world.node.engine.state.position
    await trio.sleep(30)
    for step in range(5):
        assert await agent.patch(run, step=step, stepName="login") == {"ok": True}
    assert world.node.engine.state.position == position
    shown = status(world, "B1")
    assert shown == {"title": "e2e", "step": 4, "total": 12, "stepName": "login", "etaMs": 330_000}
    assert in_words(shown) == "e2e 4/12, about 6 min left"
    await agent.post(f"{run}/finish", ok=False, exitCode=3, summary="two failed", logPath="/l")
    ended = await newest(world.script)
    assert (ended["state"], ended["exitCode"], ended["step"]) == ("failed", 3, 4)
    assert (ended["source"], ended["agentName"], ended["provider"]) == ("agent", "B1", "script")
    assert ended["finishedAt"] - ended["startedAt"] == 30_000
    assert (await newest(world.user, details=True))["summary"] == "two failed"
    assert "summary" not in await newest(world.script, details=True)
    assert status(world, "B1") is None
    await agent.patch(run, 409, step=5)
    await agent.post(f"{run}/finish", 409, ok=True)


async def test_bad_reports_change_nothing(world):
    bad = [
        {"total": 0},
        {"total": 100_001},
        {"total": 2, "step": 3},
        {"step": -1},
        {"step": 1.5},
        {"estimateMs": 7 * 86_400_000 + 1},
        {"stepName": "n" * 121},
        {"waiting": 5},
    ]
    for body in [*bad, {"title": " "}, {"title": "t" * 121}, {"command": "c" * 201}, {"pid": 0}]:
        await world.script.post("/progress", 400, **{"title": "t"} | body)
    run = await start(world.script)
    before = await world.script.get("/progress")
    for body in bad:
        await world.script.patch(run, 400, **body)
    await world.script.post(f"{run}/finish", 400)
    assert await world.script.get("/progress") == before
    assert len(before["runs"]) == 1


async def test_a_total_is_set_once_and_lowers_the_step(world):
    run = await start(world.script, step=9)
    await world.script.patch(run, total=5)
    await world.script.patch(run, 409, total=5)
    await world.script.patch(run, 400, step=6)
    shown = await newest(world.script)
    assert (shown["step"], shown["total"]) == (5, 5)


async def test_who_may_see_and_change_a_run(world):
    owner, colleague = await world.agent("B1"), await world.agent("B2")
    stranger = await world.agent("B3", "api")
    run, scripts = await start(owner), await start(world.script, "nightly")
    for api, route in ((colleague, run), (stranger, run), (owner, scripts)):
        await api.patch(route, 404, step=1)
        await api.post(f"{route}/finish", 404, ok=True)
    seen = [
        len((await api.get("/progress"))["runs"]) for api in (colleague, stranger, world.script)
    ]
    assert seen == [1, 0, 2]
    await world.script.post(f"{run}/finish", ok=True, stopped=True)
    assert (await newest(owner))["state"] == "stopped"


async def test_five_open_for_each_and_thirty_kept(world):
    reporters = [world.script, *[await world.agent(f"B{number}") for number in range(6)]]
    runs = [await start(api, command="make") for api in reporters[:5] for _ in range(5)]
    await world.user.post("/progress", 429, title="a sixth script")
    runs += [await start(reporters[5]) for _ in range(5)]
    await reporters[6].post("/progress", 429, title="a 31st")
    for run in (runs[9], runs[3]):
        await world.script.post(f"{run}/finish", ok=True)
    runs.append(await start(reporters[6]))
    kept = [f"/progress/{each['id']}" for each in (await world.script.get("/progress"))["runs"]]
    assert kept[::-1] == runs[:3] + runs[4:]
    assert len(world.node.engine.state.local.run_texts) == 24
    assert (await world.user.get("/log/verify"))["ok"]


@pytest.mark.parametrize(
    "body, minutes",
    [
        ({}, 10),
        ({"estimateMs": 30 * MINUTE}, 32),
        ({"estimateMs": 30 * MINUTE, "total": 12, "step": 2}, 5),
    ],
)
async def test_a_quiet_run_goes_stale_until_it_reports(autojump_clock, world, body, minutes):
    run = await start(world.script, **body)
    await trio.sleep(minutes * 60 - 1)
    assert (await newest(world.script))["state"] == "running"
    await trio.sleep(2)
    assert (await newest(world.script))["staleReason"] == "quiet"
    await world.script.patch(run)
    assert (await newest(world.script))["state"] == "running"


async def test_waiting_holds_the_estimate(autojump_clock, world):
    agent = await world.agent("B1")
    run = await start(agent, estimateMs=MINUTE)
    await trio.sleep(20)
    await agent.patch(run, waiting="a test slot")
    await trio.sleep(1200)
    shown = await newest(agent)
    assert (shown["state"], shown["waiting"]) == ("running", True)
    assert shown["waitingSince"] == shown["startedAt"] + 20_000
    assert status(world, "B1") == {"title": "tests", "waiting": "a test slot"}
    await agent.patch(run, waiting="")
    assert status(world, "B1")["etaMs"] == 40_000
    assert list(world.workspace.progress.reported.values()) == [world.node.engine.now()]


async def test_a_stopped_agents_run_is_stale_until_dismissed(world):
    run = await start(await world.agent("B1"))
    await world.user.post("/projects/web/agents/B1/stop")
    assert (await newest(world.script))["staleReason"] == "agent-stopped"
    await world.script.post(f"{run}/dismiss", 403)
    await world.user.post(f"{run}/dismiss")
    assert (await newest(world.script))["dismissed"]
    assert status(world, "B1") is None
    await world.script.patch(run, 409)


async def test_a_run_ends_when_its_reporter_is_gone(autojump_clock, world):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as reporter:
        await start(world.script, pid=reporter.pid)
        await trio.sleep(5)
        assert (await newest(world.script))["state"] == "running"
        reporter.kill()
    await trio.sleep(5)
    assert (await newest(world.script))["stopReason"] == "no-report"


async def test_turned_off_every_call_is_ignored(autojump_clock, world):
    earlier = await start(world.script)
    await world.user.patch("/settings/general.progressPanel", value="off")
    started = await world.script.post("/progress", title="t")
    assert started["ignored"] and started["id"]
    assert await world.script.post("/progress/any/finish", ok=True) == {"ok": True, "ignored": True}
    listing = await world.script.get("/progress")
    assert (listing["enabled"], listing["runs"]) == (False, [])
    await world.user.patch("/settings/general.progressPanel", value="on")
    assert await world.script.patch(earlier, step=1) == {"ok": True, "ignored": True}
    await trio.sleep(1)
    [only] = (await world.script.get("/progress"))["runs"]
    assert only["stopReason"] == "turned-off"


async def test_after_a_restart_runs_are_recent_and_their_ids_unknown(tmp_path):
    async with open_world(tmp_path) as world:
        run = await start(world.script)
    async with open_world(tmp_path) as world:
        await world.script.patch(run, 404, step=1)
        shown = await newest(world.script)
        assert (shown["state"], shown["stopReason"], shown["dismissed"]) == (
            "stopped",
            "hive-stopped",
            True,
        )


@pytest.mark.parametrize("said", [{"titleFromCommand": True}, {"command": "curl -u SECRET --long"}])
async def test_a_command_line_stays_on_its_node(world, said):
    run = await start(world.script, "curl -u SECRET", stepName="SECRET", waiting="SECRET", **said)
    shown = await newest(world.user)
    assert (shown["title"], shown["titleFromCommand"]) == ("a command", True)
    assert "SECRET" not in str(shown)
    assert (await newest(world.user, details=True))["title"] == "curl -u SECRET"
    await world.script.post(f"{run}/finish", ok=False, summary="SECRET", logPath="SECRET")
    assert {each.subject for each in world.node.engine.log.read() if "SECRET" in str(each)} == {
        "local"
    }


def test_the_time_left_is_never_zero():
    assert [time_left(each) for each in (45_000, 999, -59_000, -61_000)] == [
        "about 45 s left",
        "finishing",
        "finishing",
        "longer than expected",
    ]
