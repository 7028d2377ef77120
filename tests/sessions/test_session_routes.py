from functools import partial

import trio

from hive.domain.agents.locks import claim_file
from hive.domain.callers import HIVE
from hive.domain.conversations.events import ToolCallEnded, ToolCallMade, TurnEnded
from tests.support.in_process import Api

WEB = "/projects/web"


async def record(team, name, *makers):
    """Events of the agent's running turn, as a provider would cause them."""
    chat, engine = (await team.view(name))["sessionId"], team.world.node.engine
    turn = engine.state.conversations[chat].running.id
    await engine.submit(HIVE, lambda tx: tx.emit(chat, *(make(turn) for make in makers)))


async def test_start_name_stop_and_resume(team, autojump_clock):
    await team.script.post(f"{WEB}/sessions", 409)
    await team.script.get(f"{WEB}/usage", 404)
    await team.user.post(f"{WEB}/agents", name="A", provider="script")
    live = await team.script.post(f"{WEB}/sessions", name="Fix login")
    await team.script.post(f"{WEB}/sessions", 409)
    await team.agent("B")
    await team.script.post(f"{WEB}/sessions", 400)
    await team.script.post(f"{WEB}/stop?agent=b")
    await team.script.post(f"{WEB}/sessions", 400, agent="B", resumeId="../x")
    refusal = await team.script.post(f"{WEB}/sessions", 409, agent="B", resumeId=live["sessionId"])
    assert "open in A" in refusal["error"]
    await team.script.post(f"{WEB}/stop")
    again = await team.script.post(f"{WEB}/sessions", agent="A", resumeId=live["sessionId"])
    assert again["sessionId"] == live["sessionId"]
    listed = await team.script.get(f"{WEB}/sessions")
    assert [(e["name"], e["running"]) for e in listed] == [(None, False), ("Fix login", True)]


async def test_input_is_off_by_default_and_kept_to_an_agents_project(team, autojump_clock):
    await team.agent("A")
    other = await team.agent("C", "api")
    await team.script.post(f"{WEB}/input", 403, text="Hello")
    await team.user.patch("/settings/agentApi.allowSessionInput", value="on")
    await team.script.post(f"{WEB}/input", 400, text="Hello", submit=False)
    await team.script.post(f"{WEB}/input", text="Hello")
    await other.post(f"{WEB}/input", 403, text="Hello")
    await other.get(f"{WEB}/sessions", 403)
    await other.get(f"{WEB}/agents/A/activity", 403)
    assert await team.prompts("A") == ["Hello"]


async def test_activity_is_a_bounded_glimpse(team, autojump_clock):
    await team.agent("A", scenario='[[turn]]\nsteps = [{ say = "$prompt" }, { sleep = 60 }]')
    await team.say("A", "x" * 600)
    calls = [
        partial(ToolCallMade, call=str(n), tool="run", input={"command": f"make {n}"})
        for n in range(5)
    ]
    await record(team, "A", *calls, partial(ToolCallEnded, call="4", output="No", failed=True))
    await trio.sleep(5)
    brief = await team.script.get(f"{WEB}/agents/A/activity")
    assert (len(brief["currentTask"]), len(brief["latestReply"])) == (300, 500)
    assert brief["clipped"] == {"currentTask": 600, "latestReply": 600}
    assert (brief["toolCalls"], len(brief["recentTools"]), brief["userTypedSecondsAgo"]) == (
        5,
        3,
        5,
    )
    assert brief["recentTools"][-1] == {"tool": "run", "summary": "make 4", "failed": True}
    full = await team.script.get(f"{WEB}/agents/A/activity", detail=True)
    assert "clipped" not in full and len(full["recentTools"]) == 5
    assert (full["runtime"]["lifecycle"], full["runtime"]["turn"]) == ("running", "running")


async def test_cost_is_reported_or_estimated_or_unknown(team, autojump_clock):
    await team.busy("A")
    used = {"model": "m", "inputTokens": 1_000_000, "outputTokens": 500_000}
    await record(team, "A", partial(TurnEnded, outcome="completed", usage=used | {"costUsd": 1.5}))
    first = await team.script.get(f"{WEB}/usage", days=False)
    assert (first["costUsd"], first["costEstimated"], "days" in first) == (1.5, False, False)

    await trio.sleep(24 * 3600)
    await team.say("A", "More")
    await record(team, "A", partial(TurnEnded, outcome="completed", usage=used))
    assert (await team.script.get(f"{WEB}/usage"))["costUsd"] is None

    await team.user.patch("/settings/codex.prices", 400, value='{"m": {"input": -1}}')
    await team.user.patch(
        "/settings/codex.prices", value='{"m": {"input": 2, "cachedInput": 1, "output": 8}}'
    )
    settings = team.world.node.engine.state.local.settings
    settings["script.prices"] = settings["codex.prices"]  # It has no table of its own.
    total = await team.script.get(f"{WEB}/usage")
    assert (total["costUsd"], total["costEstimated"], total["inputTokens"]) == (7.5, True, 2e6)
    days = [(day["prompts"], day["costUsd"]) for day in total["days"].values()]
    assert days == [(1, 1.5), (1, 6)]


async def test_a_claim_lasts_for_the_turn_or_fifteen_minutes(team, autojump_clock):
    await team.busy("A")
    await team.agent("B")
    path = str(team.world.folder / "web" / "a.py")

    async def claim(name):
        decide = partial(claim_file, (await team.view(name))["sessionId"], path)
        clash = await team.world.node.engine.submit(HIVE, decide)
        return clash and clash.action

    assert [await claim("A"), await claim("A"), await claim("B")] == [None, None, "block"]
    assert (await team.user.get(f"{WEB}/agents/A/activity"))["lockedFiles"] == ["a.py"]
    for mode, action in (("ask", "ask"), ("warn", "warn"), ("off", None), ("block", "block")):
        await team.user.patch("/settings/project.fileLocks", value=mode, project="web")
        assert await claim("B") == action
    await trio.sleep(601)
    assert [await claim("B"), await claim("A")] == [None, "block"]
    await trio.sleep(15 * 60 + 1)
    assert await claim("A") is None


async def test_a_viewer_only_reads_and_revoking_ends_its_stream(team, autojump_clock):
    token = (await team.user.post("/viewers", name="Apiary"))["token"]
    await team.user.post("/viewers", 409, name="apiary")
    await team.script.post("/viewers", 403, name="Mine")
    viewer = Api(team.world.node, token)
    caller = (await viewer.get("/status"))["caller"]
    assert caller == {"role": "viewer", "name": "Apiary", "scope": "workspace", "readOnly": True}
    assert await viewer.get("/projects") == await team.script.get("/projects")
    await viewer.get("/token", 403)
    for route in ("/tasks", "/tasks/wait", "/no/such/route"):
        await viewer.post(route, 403)

    with trio.fail_after(2):
        await team.during(viewer.request("GET", "/events"), team.user.delete("/viewers/APIARY"))
    await viewer.get("/status", 401)
    await team.user.post("/viewers", name="Apiary")
    await viewer.get("/status", 401)


async def test_which_mcp_servers_are_on(team):
    (folder := team.world.folder / ".hive/mcp").mkdir(parents=True)
    (folder / "docs.json").write_text('{"command": "x", "env": {"KEY": "secret"}}')
    (folder / "torn.json").write_text("{")
    await team.user.patch("/settings/workspace.mcpEnabled", value="docs, torn")
    await team.user.patch("/settings/project.mcpDisabled", value="torn", project="web")
    docs, torn = await team.script.get("/mcp")
    assert docs == {"name": "docs", "description": "", "globallyEnabled": True, "error": None}
    assert "JSON" in torn["error"]
    await team.user.post(f"{WEB}/agents", name="A", provider="script")
    await team.user.post(f"{WEB}/agents", name="B", provider="script", mcpServers=[])
    project = await team.script.get(WEB)
    assert project["mcp"] == {"available": ["docs", "torn"], "on": ["docs"]}
    chosen = [(each["mcpChoice"], each["mcpServers"]) for each in project["agents"]]
    assert chosen == [("all", ["docs"]), ("only", [])]
