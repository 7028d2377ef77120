import trio

from hive.domain.watches import starting


async def watch(api, **body):
    return await api.post("/tasks/wait", wake=True, **body)


async def test_a_watch_wakes_once_and_ends_when_the_wake_is_read(team, autojump_clock):
    await team.cards(2)
    rex = await team.agent("Rex")

    reply = await watch(rex, cards=[1, 2], column="review")
    view = await team.view("Rex")
    assert reply["watching"] == view["statusMessage"] == "Waiting for #1, #2 → Review"
    assert (view["status"], view["watching"]["cards"]) == ("watching", [1, 2])
    await team.user.post("/projects/web/agents/Rex/prompt", status=409, text="Hello")
    await team.user.post("/tasks/1/start", status=409, agent="Rex")

    await team.user.patch("/tasks/1", column="review", comment="Ready")
    await trio.sleep(1)
    assert await team.deliveries("Rex") == []
    await trio.sleep(1)
    await team.user.patch("/tasks/2", column="review")
    assert team.world.workspace.watches.by_agent

    told = await team.woken(rex)
    assert told.startswith(
        '[Hive] #1 is in Review (latest comment by You: "Ready"); #2 is in Review.'
    )
    assert not team.world.workspace.watches.by_agent
    assert await team.states("Rex") == ["received"]


async def test_the_next_watch_counts_others_changes_since_the_wake(team, autojump_clock):
    await team.cards(2)
    rex = await team.agent("Rex")
    await watch(rex, cards=[1])
    await team.user.patch("/tasks/1", comment="One")
    assert "#1" in await team.woken(rex)

    await rex.patch("/tasks/1", comment="My own")
    await team.user.patch("/tasks/2", comment="Between two watches")
    await watch(rex, cards=[1, 2])

    told = await team.woken(rex)
    assert "Between two watches" in told
    assert "#1" not in told


async def test_a_met_condition_starts_no_watch_and_is_not_told_again(team, autojump_clock):
    await team.cards(2)
    rex = await team.agent("Rex")
    await watch(rex, cards=[2])
    await team.user.patch("/tasks/1", column="review")

    assert (await watch(rex, cards=[1], column="review"))["already"]["column"] == "review"
    assert (await team.view("Rex"))["status"] == "ready"
    await watch(rex, cards=[1], column="review", fresh=True)
    assert await team.woken(rex) == ""


async def test_replacing_a_triggered_watch_loses_nothing(team, autojump_clock):
    await team.cards(2)
    rex = await team.agent("Rex")
    await watch(rex, cards=[1])
    await team.user.patch("/tasks/1", comment="Just in time")

    assert (await watch(rex, cards=[2]))["replaced"] == "Waiting for #1 to change"

    assert "Just in time" in await team.woken(rex)
    assert (await team.view("Rex"))["status"] == "watching"


async def test_a_limit_a_cancel_and_the_cap(team, autojump_clock, monkeypatch):
    await team.cards(1)
    rex, ann = await team.agent("Rex"), await team.agent("Ann")
    monkeypatch.setattr(starting, "MOST_WATCHES", 1)
    await watch(rex, cards=[1], limitMinutes=5)
    await watch(rex, cards=[1])
    await watch(ann, status=409, cards=[1])

    await trio.sleep(2 * 3600)
    assert (await team.woken(rex)).startswith("[Hive] No change on #1 in 2 h.")

    await watch(rex, cards=[1])
    assert await rex.post("/tasks/wait", cancel=True) == {"done": "Cancelled your card watch."}
    assert await rex.post("/tasks/wait", cancel=True) == {"done": "You had no card watch."}


async def test_a_stopped_agent_is_rung_on_resume_but_not_in_a_new_conversation(
    team, autojump_clock
):
    await team.cards(1)
    for name in ("Rex", "Ann"):
        await watch(await team.agent(name), cards=[1])
        await team.user.post(f"/projects/web/agents/{name}/stop")
    await team.user.post("/tasks/archive", numbers=[1])
    await trio.sleep(2)

    rex = await team.world.start("Rex", resume=True)
    await team.world.start("Ann")

    assert "#1 was archived" in await team.woken(rex)
    assert "New in your inbox" in (await team.prompts("Rex"))[0]
    assert await team.states("Ann") == ["cancelled"]


async def test_a_card_leaves_the_watch_of_an_agent_whose_part_ended(team, autojump_clock):
    ann, rex, sam = [await team.agent(name) for name in ("Ann", "Rex", "Sam")]
    await team.cards(2, agent="Ann")
    await watch(ann, cards=[1], changes=["verdict"])
    await watch(rex, cards=[1, 2], column="review", fresh=True, changes=["column", "verdict"])

    await team.user.patch("/tasks/1", blocked="Paused, not gone")
    assert await team.woken(ann) == ""
    card = await team.user.patch("/tasks/1", agent="Sam")

    assert await team.woken(ann) == (
        "[Hive] #1 was reassigned to Sam (your watch on it ended). Your card watch has ended: "
        "drop it from your list and carry on with your next card."
    )
    assert card["history"][-1]["by"] == "Hive"
    assert (await team.view("Rex"))["watching"]["cards"] == [1, 2]

    await team.user.patch("/tasks/2", column="review")
    await sam.patch("/tasks/2", review="start")
    assert "#2 is being reviewed by Sam" in await team.woken(rex)


async def test_an_agent_watch_quotes_only_its_own_projects_agents(team, autojump_clock):
    await team.busy("Ann")
    await team.busy("Far", "api")
    rex = await team.agent("Rex")
    await rex.post("/agents/wait", status=400, wake=True, agents=[{"agent": "Rex"}])

    assert (await rex.post("/agents/wait", wake=True))[
        "watching"
    ] == "Waiting for Ann, Far to finish"
    await trio.sleep(600)

    assert 'Ann (web) finished: "All done."; Far (api) finished.' in await team.woken(rex)
    assert await rex.post("/agents/wait", wake=True) == {"already": ["No agent is working"]}
    named = await rex.post("/agents/wait", wake=True, agents=[{"agent": "Ann"}])
    assert named == {"already": ['Ann (web) is idle: "All done."']}


async def test_an_agent_that_dies_stalls_its_card_and_wakes_its_watchers(team, autojump_clock):
    await team.busy("Ann")
    rex, sam = await team.agent("Rex"), await team.agent("Sam")
    await team.cards(1, column="doing", agent="Ann")
    await team.script.post("/lanes", project="web", builder="Ann", cards=[1])
    await rex.post("/agents/wait", wake=True)
    await watch(sam, lanes=["all"])

    await team.user.post("/projects/web/agents/Ann/stop")

    assert "Ann (web) stopped" in await team.woken(rex)
    assert "#1 is stalled: Ann isn't running" in await team.woken(sam)


async def test_a_lane_watch_follows_later_lanes_and_keeps_its_cards(team, autojump_clock):
    boss, ann, rex = await team.agent("Boss"), await team.busy("Ann"), await team.busy("Rex")
    await team.cards(1, column="review", agent="Ann")
    await team.cards(2)
    await watch(boss, status=404, lanes=["lane-000000"])
    await watch(boss, status=400, lanes=["all"], column="done")
    reply = await watch(boss, lanes=["all"], cards=[2, 3])
    assert reply["watching"] == "Waiting on all running lanes and #2, #3"

    await ann.post("/lanes", cards=[1], reviewer="Rex")
    await rex.patch("/tasks/1", review="start")
    await rex.patch("/tasks/1", review="failed")
    await team.user.patch("/tasks/2", blocked="No key")
    told = await team.woken(boss)
    assert "#1 failed review (Rex (web))" in told
    assert "#2 is in Todo and blocked (No key)" in told

    await team.user.patch("/tasks/3", column="done")
    await team.user.patch("/tasks/1", column="passed")
    assert (await watch(boss, lanes=["all"]))["cards"] == {"now": [2], "kept": [2], "dropped": [3]}
    assert "all its cards passed: its merge is due" in await team.woken(boss)


async def test_a_lane_watch_tells_of_an_agent_only_while_it_waits(team, autojump_clock):
    boss = await team.agent("Boss")
    await team.agent("Ann", scenario='[[turn]]\nsteps = [{ ask = "Which?" }]')
    await watch(boss, lanes=["all"])
    chat = (await team.view("Ann"))["sessionId"]

    await team.say("Ann", "Go")
    await team.user.post(f"/chats/{chat}/approvals", allow=False)
    assert await team.woken(boss) == ""

    await team.say("Ann", "Go")
    assert "Ann (web) is waiting for the user" in await team.woken(boss)
    await watch(boss, lanes=["all"])
    assert await team.woken(boss) == ""


async def test_stalls_in_a_card_loop(team, autojump_clock):
    ann, rex = await team.agent("Ann"), await team.agent("Rex")
    await team.cards(1, column="review", agent="Ann")
    await team.cards(1)
    await ann.post("/lanes", cards=[1], reviewer="Rex")

    async def stalled():
        return (await team.user.get("/tasks/1"))["stalled"]

    await team.say("Rex", "Go")
    assert await stalled() == "Rex isn't watching #1: its turn ended with no card watch."

    await watch(rex, cards=[1], changes=["comment"])
    assert await stalled() is None
    await trio.sleep(40 * 60)
    assert (
        await stalled()
        == "Rex is watching #1 but hasn't started reviewing it: in Review for 40 min."
    )

    await rex.patch("/tasks/1", review="start")
    assert await stalled() is None
    await trio.sleep(20 * 60)
    assert await stalled() == (
        "Rex started reviewing #1 but has given no verdict, "
        "and has only been watching it for 20 min."
    )
    await rex.patch("/tasks/1", blocked="A question of design")
    assert await stalled() is None
