import trio


async def test_a_lane_follows_its_cards_and_ends_as_they_were(team, autojump_clock):
    ann = await team.agent("Ann")
    await team.cards(2)
    await team.user.patch("/settings/workspace.loopRounds", value=3)
    reply = await ann.post("/lanes", cards=[2, 1, 99], reviewer="Nobody")
    lane, route = reply["lane"], f"/lanes/{reply['lane']['id']}"
    assert (reply["did"], reply["replaced"], lane["reviewer"]) == ("started", None, None)
    assert "no such reviewer" in reply["note"]
    assert (lane["rounds"], lane["waitMinutes"], lane["current"]) == (3, 360, 2)
    assert lane["cards"][2]["column"] == "gone"

    await ann.patch("/tasks/2", blocked="Which way?")
    assert [(await ann.get(route))[each] for each in ("state", "pausedOn")] == ["paused", 2]
    await ann.patch("/tasks/1", column="doing")
    assert [(await ann.get(route))[each] for each in ("state", "current")] == ["active", 1]

    await team.user.post("/tasks/batch", numbers=[1, 2], column="done")
    await team.user.patch("/tasks/1", column="todo")
    ended = await ann.post(f"{route}/end", mergeCommit="a1b2c3d")
    assert (ended["state"], ended["mergeCommit"]) == ("ended", "a1b2c3d")
    assert [card["column"] for card in ended["cards"]] == ["done", "done", "gone"]

    await trio.sleep(3601)
    assert (len(await ann.get("/lanes")), len(await ann.get("/lanes", all=True))) == (0, 1)
    await trio.sleep(24 * 3600)
    assert await ann.get("/lanes", all=True) == []


async def test_a_builder_has_one_running_lane(team, autojump_clock):
    ann, rex = await team.agent("Ann"), await team.agent("Rex")
    await team.cards(3)
    await rex.post("/lanes/join", status=404, builder="Ann")
    joined = await rex.post("/lanes/join", builder="Ann", cards=[1])

    updated = await ann.post("/lanes", cards=[2, 1])
    other = await ann.post("/lanes", cards=[3])

    assert (updated["did"], updated["lane"]["id"]) == ("updated", joined["lane"]["id"])
    assert updated["lane"]["reviewer"]["name"] == "Rex"
    assert other["replaced"]["state"] == "abandoned"
    assert [each["id"] for each in await rex.get("/lanes")] == [other["lane"]["id"]]


async def test_who_may_start_see_and_end_a_lane(team, autojump_clock):
    ann, sam, far = await team.agent("Ann"), await team.agent("Sam"), await team.agent("Far", "api")
    await team.agent("Rex")
    await ann.post("/lanes", status=400, cards=[1], reviewer="Ann")
    await ann.post("/lanes", status=400, cards=[1, 1])
    await ann.post("/lanes", status=403, cards=[1], builder="Sam")
    await ann.post("/lanes/run", status=403, cards=[1], builder="Ann", reviewer="Rex")
    await team.script.post("/lanes", status=400, cards=[1], project="web")
    started = await team.script.post(
        "/lanes", cards=[1], project="web", builder="Ann", reviewer="Rex"
    )
    route = f"/lanes/{started['lane']['id']}"
    await far.get(route, status=404)
    await sam.post(f"{route}/end", status=403)

    await team.user.post("/projects/web/agents/Ann/stop")
    assert (await sam.get(route))["state"] == "active"
    await team.user.delete("/projects/web/agents/Rex")
    assert (await sam.get(route))["state"] == "abandoned"


async def test_a_merge_that_nobody_makes_stalls(team, autojump_clock):
    ann, boss = await team.agent("Ann"), await team.agent("Boss")
    await team.cards(1)
    await ann.post("/lanes", cards=[1])
    await boss.post("/tasks/wait", wake=True, lanes=["all"], events=["stalled"])
    await team.user.patch("/tasks/1", column="passed")

    await trio.sleep(9 * 60)
    assert await team.woken(boss) == ""
    await trio.sleep(60)
    assert "its merge is stalled: Ann is idle" in await team.woken(boss)


async def test_whether_a_merge_is_due_follows_the_lanes_own_changes(team, autojump_clock):
    ann, boss = await team.agent("Ann"), await team.agent("Boss")
    await team.cards(1, column="passed")
    await boss.post("/tasks/wait", wake=True, lanes=["all"])
    await ann.post("/lanes", cards=[1, 99])
    assert "its merge is due" in await team.woken(boss)

    await boss.post("/tasks/wait", wake=True, lanes=["all"])
    await ann.post("/lanes", cards=[99])
    await trio.sleep(11 * 60)
    assert await team.woken(boss) == ""
