import trio

SLOT = "/projects/web/merge-slot"


def claim(api, seconds=0, **body):
    return api.post(f"{SLOT}/claim", branch="main", timeoutSeconds=seconds, **body)


async def holder(team):
    found = (await team.script.get(SLOT, branch="main"))["holder"]
    return found and found["name"]


async def test_turns_go_in_order_of_arrival(team, autojump_clock):
    ann, bob, cy = [await team.agent(name) for name in ("Ann", "Bob", "Cy")]
    assert (await claim(ann, cards=[305]))["extended"] is False
    assert (await claim(ann))["extended"] is True
    assert [(await claim(each, 5))["position"] for each in (bob, cy, bob)] == [1, 2, 1]
    assert (await team.view("Bob"))[
        "mergeSlot"
    ] == "Waiting for the merge slot (Ann is merging #305)"

    released = await ann.post(f"{SLOT}/release", branch="main")

    assert released == {"released": True, "next": "Bob", "branch": "main"}
    assert (await team.script.get(SLOT, branch="main"))["holder"]["taken"] is False
    assert (await claim(ann))["position"] == 2
    assert (await claim(bob))["held"]
    assert (await ann.post(f"{SLOT}/release", branch="main"))["left"]
    assert (await ann.post(f"{SLOT}/release", branch="main"))["none"]


async def test_the_line_moves_past_a_dead_holder_and_an_absent_waiter(team, autojump_clock):
    ann, bob, cy = [await team.agent(name) for name in ("Ann", "Bob", "Cy")]
    await claim(ann)
    await claim(bob)

    reply = await team.during(claim(cy, 290), team.user.post("/projects/web/agents/Ann/stop"))

    assert reply["held"]
    assert 120 <= trio.current_time() < 125


async def test_a_hold_runs_out_unless_its_holder_reports_progress(team, autojump_clock):
    ann = await team.agent("Ann")
    await claim(ann)
    await trio.sleep(55 * 60)
    await ann.post("/progress", title="Tests")
    await trio.sleep(10 * 60)
    assert await holder(team) == "Ann"

    await trio.sleep(6 * 60)

    assert await holder(team) is None
    assert "ran out" in (await team.user.request("GET", "/notifications")).text
    assert (await claim(ann))["lost"]["why"] == "its hold ran out"
    assert "lost" not in await claim(ann)


async def test_who_may_do_what(team, autojump_clock):
    ann, far = await team.agent("Ann"), await team.agent("Far", "api")
    await far.get(SLOT, status=403, branch="main")
    await claim(far, status=403)
    await claim(team.script, status=403)
    await ann.post(f"{SLOT}/claim", status=400, branch="two words")
    await claim(ann)
    assert (await ann.post(f"{SLOT}/claim", branch="next"))["held"]

    await team.user.post(f"{SLOT}/release", branch="main")

    assert (await ann.get(SLOT, branch="main"))["lost"]["why"] == "the user released it"
