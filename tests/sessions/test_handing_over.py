import trio

from tests.support.in_process import open_world


def hand_over(api, to, status=200, **more):
    return api.post("/projects/web/handover", status, **{"from": "A", "to": to}, **more)


async def write_note(api):
    await api.post("/shared/handovers", project="web", title="Auth", content="Half done")
    await trio.sleep(1)


async def failures(api):
    listed = await api.get("/notifications")
    return [each["message"] for each in listed if each["title"] == "A handover in web failed"]


async def test_a_stopped_agent_starts_once_the_note_exists(team, autojump_clock):
    giver = await team.agent("A")
    await team.user.post("/projects/web/agents", name="B", provider="script")
    await hand_over(team.user, "B", 409, handover=False)
    await hand_over(team.user, "B")
    await hand_over(team.user, "B", 409)
    assert "hive_create_handover" in await team.woken(giver)
    assert (await team.view("B"))["status"] == "stopped"

    await write_note(giver)
    [given] = await team.deliveries("B")
    assert given["kind"] == "handover" and "-web-auth.md" in given["text"]
    rows = {each["agent"]: each for each in await team.user.get("/projects/web/sessions")}
    assert rows["B"]["running"] and rows["B"]["handedOverFrom"] == rows["A"]["id"]
    assert await failures(team.user) == []


async def test_to_itself_it_goes_on_in_a_new_conversation_after_its_turn(team, autojump_clock):
    giver = await team.agent("A", scenario="[[turn]]\nsteps = [{ sleep = 60 }]")
    first = (await team.view("A"))["sessionId"]
    await hand_over(team.user, "A")
    await team.woken(giver)
    await write_note(giver)
    assert (await team.view("A"))["sessionId"] == first
    await trio.sleep(60)
    new = (await team.user.get("/projects/web/sessions"))[0]
    assert new["id"] != first and new["handedOverFrom"] == first
    assert "Take over" in (await team.user.get("/projects/web/agents/A/activity"))["currentTask"]


async def test_it_needs_the_input_setting_and_an_idle_agent(team, autojump_clock):
    await team.busy("A")
    other = await team.agent("C", "api")
    await hand_over(team.script, "A", 403)
    await team.user.patch("/settings/agentApi.allowSessionInput", value="on")
    await hand_over(other, "A", 403)
    await hand_over(team.script, "A", 409)
    await hand_over(team.script, "Nobody", 404)


async def test_it_says_so_when_no_note_comes(team, autojump_clock):
    await team.agent("A")
    await hand_over(team.user, "A")
    await trio.sleep(31 * 60)
    assert await failures(team.user) == ["It was not done within 30 minutes."]
    assert await team.states("A") == ["cancelled"]


async def test_it_says_so_after_a_crash(tmp_path, autojump_clock):
    async with open_world(tmp_path) as world:
        await world.agent("A")
        await hand_over(world.user, "A")
    async with open_world(tmp_path) as world:
        assert await failures(world.user) == ["A's session ended first."]
        assert not world.workspace.handovers
