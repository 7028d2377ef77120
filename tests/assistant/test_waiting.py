import pytest
import trio

B = {"project": "web", "agent": "B"}


async def test_it_watches_any_projects_cards_and_agents(autojump_clock, team, assistant):
    await team.cards(1, "api")
    await assistant.post("/tasks/wait", cards=[1], wake=True)
    await assistant.patch("/tasks/1", comment="Its own change")
    assert await team.woken(assistant) == ""
    await team.user.patch("/tasks/1", column="review")
    assert "#1 is in Review" in await team.woken(assistant)

    await team.busy("B")
    await team.woken(assistant)
    await assistant.post("/agents/wait", cancel=True)
    await assistant.post("/agents/wait", wake=True)
    await trio.sleep(600)
    assert 'B (web) finished: "All done."' in await team.woken(assistant)


async def test_it_is_told_once_of_each_reply_even_between_watches(autojump_clock, team, assistant):
    await team.user.patch("/settings/general.userName", value="Dana")
    await team.cards(1)
    other = await team.agent("R")
    await team.busy("B")
    await team.user.patch("/tasks/1", column="doing", agent="B")
    await other.post("/tasks/wait", cards=[1], wake=True)
    await assistant.post("/tasks/wait", cards=[1], wake=True)

    await team.say("B", "Use the blue one\nsince it is calmer")
    assert 'Dana replied to B on #1: "Use the blue one"' in await team.woken(assistant)
    assert await team.woken(other) == ""

    await team.user.post("/projects/web/agents/B/message", text="Or green")
    await assistant.post("/agents/wait", agents=[B], wake=True)
    told = await team.woken(assistant)
    assert "Or green" in told
    assert "blue" not in told


async def test_turning_that_off_takes_back_a_reply_that_waits(autojump_clock, team, assistant):
    await team.busy("B")
    await assistant.post("/agents/wait", agents=[B], wake=True)
    await team.say("B", "Private")
    await trio.sleep(2)

    await team.user.patch("/settings/assistant.tellReplies", value=False)
    await team.say("B", "Private too")

    assert "Private" not in await team.woken(assistant)


@pytest.mark.parametrize("ending", ["turned down", "stopped"])
async def test_what_it_may_no_longer_send_is_refused(autojump_clock, team, assistant, ending):
    builder = await team.busy("B")
    await assistant.post("/projects/web/agents/B/message", text="From it")
    await team.user.post("/projects/web/agents/B/message", text="From the user")

    if ending == "stopped":
        await team.user.post("/assistant/stop")
    else:
        await team.user.patch("/settings/assistant.control", value="look")

    assert await team.woken(builder) == "From the user"
    assert await team.states("B") == ["refused", "received"]
    last = (await team.user.get("/assistant/activity"))[-1]
    assert (last["kind"], last["error"], last["agent"]["name"]) == ("message-agent", "Refused", "B")


async def test_a_message_that_its_card_overtakes_is_listed(autojump_clock, team, assistant):
    await team.busy("B")
    await team.cards(1, column="doing", agent="B")
    await assistant.post("/projects/web/agents/B/message", text="Also this", card=1)
    await team.user.patch("/tasks/1", column="done")

    last = (await team.user.get("/assistant/activity"))[-1]
    assert (last["error"], last["card"]) == ("Dropped as stale", 1)
