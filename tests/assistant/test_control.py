import pytest
import trio

from hive.domain.callers import SCRIPT
from hive.server.assistant_control import AT_ANY_LEVEL, CHANGES, FOR_SCRIPTS
from hive.server.table import ROUTES

AGENTS = "/projects/web/agents"
DAYS = "/settings/board.archiveDoneDays"


async def activity(world):
    return await world.user.get("/assistant/activity")


async def tell(world, text="Go on"):
    chat = (await world.user.get("/assistant"))["sessionId"]
    await world.user.post(f"/chats/{chat}/turns", text=text)
    return chat


def test_every_change_that_is_open_to_it_is_classified():
    open_to_it = {
        f"{each.method} {each.path}"
        for each in ROUTES
        if each.method != "GET" and "assistant" in each.roles
    }
    assert open_to_it - {*CHANGES, *AT_ANY_LEVEL, *FOR_SCRIPTS} == set()


async def test_it_is_in_no_project_and_its_token_lasts_one_launch(
    autojump_clock, world, assistant, start_assistant
):
    status = await assistant.get("/status")
    assert (status["caller"]["role"], status["caller"]["control"]) == ("assistant", "projects")
    assert [(e["project"], e["agent"]) for e in status["liveSessions"]] == [(None, "Assistant")]
    assert [each["agents"] for each in await assistant.get("/projects")] == [[], []]
    await assistant.get("/tasks", 404, workspace="other")
    await assistant.get("/projects/other%2Fweb", 404)
    for route in ("/assistant", "/events", "/chats", "/token"):
        await assistant.get(route, 403)
    for call in ("sessions", "stop", "input"):
        await assistant.post(f"/projects/web/{call}", 400)
    await world.user.post("/assistant/start", 409)

    await world.user.post("/assistant/stop")
    again = await start_assistant()

    await assistant.get("/tasks", 401)
    await again.get("/tasks")


async def test_each_level_allows_what_it_names(autojump_clock, world, assistant):
    created = await assistant.post("/projects", name="docs")
    assert created["active"]
    assert (world.folder / "docs").is_dir()
    await assistant.post("/projects", 409, name="docs")
    await assistant.post("/projects", 400, name="../out")
    await assistant.post("/projects", 403, path=str(world.folder.parent))

    await world.user.patch("/settings/assistant.control", value="agents")
    await assistant.post("/projects", 403, name="more")
    assert (await assistant.post("/tasks", title="A", column="hold"))["createdBy"] == "Assistant"

    await world.user.patch("/settings/assistant.control", value="look")
    for name in CHANGES:
        method, route = name.split(" /v1")
        route = route.format(project="web", agent="B", number=1, lane="l", id="agents.perProject")
        assert (await assistant.request(method, route, {})).status_code == 403, name
    assert (await activity(world))[-1]["error"] == "Not allowed by Settings → Assistant → Control"
    await assistant.post("/notify", title="Look")
    await assistant.post("/shared/handovers", project="web", title="State", content="Fine")
    assert "look and advise" in (await assistant.post("/inbox"))["items"][-1]["text"]


async def test_it_has_thirty_changes_for_each_message_of_the_users(
    autojump_clock, world, assistant, start_assistant
):
    await assistant.post("/tasks", 400, title="")
    for _ in range(29):
        await assistant.post("/tasks", title="A card")
    await assistant.post("/tasks/batch", numbers=[1, 2, 99], column="hold")
    listed = [(e.get("card"), e["ok"], e.get("column")) for e in (await activity(world))[-3:]]
    assert listed == [(1, True, "hold"), (2, True, "hold"), (None, False, None)]

    assert (await assistant.post("/tasks/batch", 429, numbers=[3], column="hold"))["fits"] == 0
    # Neither a new launch nor a turn that Hive begins renews them.
    await world.user.post("/assistant/stop")
    assistant = await start_assistant()
    await world.user.patch("/settings/assistant.control", value="agents")
    await assistant.post("/tasks", 429, title="One more")

    await tell(world)
    await assistant.post("/tasks", title="One more")
    assert (await world.user.get("/assistant"))["changesLeft"] == 29


async def test_calls_made_together_cannot_pass_the_limit(autojump_clock, world, assistant):
    async with trio.open_nursery() as nursery:
        for _ in range(35):
            nursery.start_soon(assistant.request, "POST", "/tasks", {"title": "A card"})
    assert len(await assistant.get("/tasks")) == 30


async def test_it_cannot_widen_what_runs(autojump_clock, world, team, assistant):
    await team.cards(1)
    await assistant.post(AGENTS, name="B", provider="claude-code", mode="plan")
    for wider in (
        {"provider": "script", "model": "/anywhere/run.toml"},
        {"provider": "claude-code", "mode": "bypassPermissions"},
        {"provider": "openrouter", "mode": "auto"},
    ):
        await assistant.post(AGENTS, 403, **wider)
        await assistant.patch(f"{AGENTS}/B", 403, **wider)
        await assistant.post("/tasks/1/start", 403, **wider)
    await assistant.patch(f"{AGENTS}/B", 403, worktree=False)
    await assistant.delete(f"{AGENTS}/B", 403)
    await assistant.post("/lanes/run", 403, cards=[1], builder="B", reviewer="B", check="true")

    [only] = (await world.user.get("/projects/web"))["agents"]
    assert (only["provider"], only["mode"]) == ("claude-code", "plan")


async def test_its_words_reach_an_agent_as_its_own_and_never_as_the_users(
    autojump_clock, world, team, assistant
):
    await assistant.post(AGENTS, name="B", prompt="/dangerous")
    await trio.sleep(1)

    [task] = await team.deliveries("B")
    assert (task["from"], task["text"]) == ("Assistant", "/dangerous")
    assert all(each.startswith("[Hive] New in your inbox") for each in await team.prompts("B"))
    assert [each["text"] for each in await activity(world)] == ["Added B to web", "Started B"]
    assert (await world.user.get("/assistant"))["changesLeft"] == 29


async def test_an_agent_that_cannot_start_is_still_added(
    autojump_clock, world, assistant, monkeypatch
):
    monkeypatch.setenv("PATH", str(world.folder))
    assert (await assistant.post(AGENTS, name="B", provider="codex", start=True))["startError"]
    assert [e["text"] for e in await activity(world)] == ["Added B to web", "Could not start B"]


async def test_the_list_names_each_changes_targets(autojump_clock, world, team, assistant):
    await team.agent("R")
    await assistant.post("/tasks", title="A", project="web")
    await assistant.post("/tasks/reorder", column="todo", cards=[1])
    await assistant.post("/tasks/1/start", name="B")
    await assistant.patch(f"{AGENTS}/B", name="Bo")
    lane = await assistant.post("/lanes", project="web", builder="Bo", cards=[1])
    assert "Watch #1" in lane["note"]
    await assistant.post("/lanes/join", project="web", builder="Bo", reviewer="R")
    await assistant.post("/tasks/1/comments", text="Hello")
    await assistant.patch("/tasks/1", column="review")
    await trio.sleep(1)
    await assistant.post(f"{AGENTS}/R/prompt", text="Look")
    await assistant.post(f"{AGENTS}/R/message", cancel=True)
    await assistant.post(f"/lanes/{(name := lane['lane']['id'])}/end", abandoned=True)
    await assistant.post("/projects/api/activate")
    await assistant.post("/projects/api/deactivate")
    await assistant.post("/projects/web/deactivate", 409)

    assert [(each["kind"], each["text"]) for each in await activity(world)] == [
        ("create-task", "Created #1"),
        ("reorder-tasks", "Put Todo in order"),
        ("add-agent", "Added B to web"),
        ("start-task", "Started #1 on B"),
        ("update-agent", "Changed Bo"),
        ("lane-start", f"Started {name} for Bo"),
        ("lane-join", f"Joined R to {name}"),
        ("comment-task", "Commented on #1"),
        ("update-task", "Changed #1 (in Review)"),
        ("prompt-agent", "Gave R a task"),
        ("cancel-messages", "Cancelled the messages for R"),
        ("lane-end", f"Ended {name}"),
        ("activate-project", "Activated api"),
        ("deactivate-project", "Could not deactivate web"),
    ]


async def test_the_stream_tells_of_its_actions_but_none_of_its_words(
    autojump_clock, world, team, assistant
):
    heard = []

    async def hear(frame):
        heard.append(frame.decode())

    await world.user.patch("/settings/assistant.changeSettings", value=True)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(world.node.feed.serve, SCRIPT, hear, lambda: True)
        await trio.sleep(1)
        await assistant.post(AGENTS, name="B", prompt="MARKER")
        await assistant.post(f"{AGENTS}/MARKER/message", 404, text="MARKER")
        await assistant.post("/projects/MARKER/activate", 404)
        await assistant.patch("/settings/general.userName", value="MARKER")
        await assistant.patch("/settings/MARKER", 404, value=1)
        await world.user.post("/assistant/stop")
        await trio.sleep(1)
        nursery.cancel_scope.cancel()

    stream = "".join(heard)
    assert stream.count("event: assistant-activity") == len(listed := await activity(world)) == 7
    assert "event: agent-added" in stream
    assert "event: session-exit" in stream
    assert "MARKER" not in stream
    assert "MARKER" in listed[2]["detail"]


async def test_it_changes_only_harmless_settings_and_the_user_can_revert(
    autojump_clock, world, assistant
):
    await assistant.patch(DAYS, 403, value=3)
    await world.user.patch("/settings/assistant.changeSettings", value="on")
    for name in ("assistant.control", "project.worktreeSetup", "runtime.allowRoot", "chat.mode"):
        await assistant.patch(f"/settings/{name}", 403, value=None, project="web")
    await assistant.patch(DAYS, 400, value=999)

    await assistant.patch("/settings/project.loopRounds", value=4, project="web")
    await assistant.patch(DAYS, value=3)
    rounds, days = (await activity(world))[-2:]
    assert (rounds["detail"], rounds["project"]) == ("inherit → 4", "web")

    await assistant.post(f"/assistant/activity/{rounds['id']}/revert", 403)
    assert (await world.user.post(f"/assistant/activity/{rounds['id']}/revert"))["new"] == "inherit"
    assert (await activity(world))[-1]["revertOf"] == rounds["id"]
    await world.user.post(f"/assistant/activity/{rounds['id']}/revert", 409)
    await world.user.patch(DAYS, value=5)
    await world.user.post(f"/assistant/activity/{days['id']}/revert", 409)
    assert (await world.user.get(DAYS))["value"] == "5"


@pytest.mark.parametrize("allow", [True, False, None])
async def test_stopping_a_busy_agent_needs_the_users_yes(
    autojump_clock, world, team, assistant, allow
):
    await team.agent("Idle")
    assert (await assistant.post(f"{AGENTS}/Idle/stop"))["wasRunning"]
    await team.busy("B")
    chat = await tell(world)

    async def answer():
        [asked] = (await world.user.get(f"/chats/{chat}"))["approvals"]
        assert asked["input"] == {"agent": "B (web)", "status": "working", "reason": "It loops"}
        if allow is not None:
            await world.user.post(f"/chats/{chat}/approvals", allow=allow)

    stop = assistant.post(f"{AGENTS}/B/stop", 200 if allow else 409, reason="It loops")
    await team.during(stop, answer())

    assert ((await team.view("B"))["status"] == "stopped") == bool(allow)
    assert (await world.user.get(f"/chats/{chat}"))["approvals"] == []
    assert (await world.user.get("/assistant"))["status"] == "working"


async def test_it_and_the_user_are_answered_while_the_api_is_off(autojump_clock, team, assistant):
    agent = await team.agent("B")
    await team.user.patch("/settings/agentApi.enabled", value=False)

    for refused in (agent, team.script):
        await refused.get("/tasks", 403)
    await team.script.get("/health", 403)
    await team.user.get("/tasks")
    await assistant.post("/tasks", title="A")
    assert "no inbox" in (await assistant.post(f"{AGENTS}/B/prompt", 409, text="Go"))["error"]
