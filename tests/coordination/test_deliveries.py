from urllib.parse import unquote

import trio

from tests.coordination.conftest import SLOW, Team
from tests.support.in_process import open_world

ANN = "/projects/web/agents/Ann"
DOORBELL = "[Hive] New in your inbox: 1 message (m1). Call hive_inbox to read it."


async def test_a_message_rings_by_id_at_most_twice_and_stays_readable(team, autojump_clock):
    ann = await team.agent("Ann")

    sent = await team.user.post(f"{ANN}/message", text="A secret plan")
    await trio.sleep(60)

    assert sent == {"id": "m1", "typed": True, "queued": False, "status": "working"}
    assert await team.prompts("Ann") == [DOORBELL] * 2
    assert await ann.post("/inbox", ack=["m1", "m9"]) == {
        "acked": [],
        "unknown": ["m9"],
        "unread": ["m1"],
    }
    [item] = (await ann.post("/inbox"))["items"]
    assert (item["ids"], item["kind"], item["text"]) == (["m1"], "rebrief", "A secret plan")
    assert await ann.post("/inbox") == {"items": [], "unacked": ["m1"]}

    await trio.sleep(30 * 60)
    assert (await team.deliveries("Ann"))[0]["overdue"] is True
    for _ in range(2):
        assert (await ann.post("/inbox", ack=["m1"]))["acked"] == ["m1"]
    assert (await ann.get(f"{ANN}/deliveries"))["overdue"] == 0
    assert await team.states("Ann") == ["acked"]


async def test_a_working_agent_hears_at_its_next_call_or_its_turns_end(team, autojump_clock):
    ann = await team.busy("Ann")
    assert (await team.user.post(f"{ANN}/message", text="Hello"))["queued"]

    notices = [(await ann.request("GET", "/tasks")).headers.get("x-hive-notice") for _ in range(2)]

    assert (unquote(notices[0]), notices[1]) == (DOORBELL, None)
    assert await team.prompts("Ann") == ["Go"]
    await trio.sleep(3600)
    assert await team.prompts("Ann") == ["Go", DOORBELL]


async def test_limits_and_cancelling(team, autojump_clock):
    await team.busy("Ann")
    far = await team.agent("Far", "api")
    await team.cards(1)
    await team.user.post(f"{ANN}/message", status=400, text="x" * 4001)
    await team.user.post(f"{ANN}/message", status=409, text="x", card=1)
    await team.user.post(f"{ANN}/prompt", status=409, text="x")
    await team.script.post(f"{ANN}/message", status=403, text="x")
    await team.script.post("/inbox", status=400)
    await far.get(f"{ANN}/deliveries", status=403)
    for _ in range(5):
        await team.user.post(f"{ANN}/message", text="x")
    await team.user.post(f"{ANN}/message", status=409, text="x")

    assert await team.user.post(f"{ANN}/message", cancel=True) == {"cancelled": 5}
    assert await team.states("Ann") == ["cancelled"] * 5
    await team.user.post(f"{ANN}/stop")
    await team.user.post(f"{ANN}/message", status=409, text="x")


async def test_a_message_about_a_round_goes_stale_with_it(team, autojump_clock):
    await team.busy("Ann")
    rex = await team.agent("Rex")
    await team.cards(1, column="doing")
    assert (await team.user.post(f"{ANN}/message", text="x", card=1))["round"] == 1

    await team.user.patch("/tasks/1", column="review")
    await rex.patch("/tasks/1", review="start")
    assert await team.states("Ann") == ["queued"]
    await rex.patch("/tasks/1", review="passed", column="passed")

    [delivery] = await team.deliveries("Ann")
    assert (delivery["state"], delivery["detail"]) == ("stale", "#1 passed review")


async def test_expiry_is_told_to_the_user(team, autojump_clock):
    await team.agent("Ann")
    await team.user.post(f"{ANN}/message", text="Unread for a day")
    await trio.sleep(24 * 3600 + 1)
    await team.user.post(f"{ANN}/message", text="For the old conversation")
    await trio.sleep(1)

    await team.user.post(f"{ANN}/prompt", text="Afresh", newConversation=True)

    assert await team.states("Ann") == ["expired", "expired", "queued"]
    titles = (await team.user.request("GET", "/notifications")).text
    assert "never read m1" in titles and "never read m2" in titles


async def test_an_offer_is_uncertain_after_a_crash_and_made_once_more(tmp_path, autojump_clock):
    async with open_world(tmp_path) as world:
        await world.agent("Ann", scenario=SLOW)
        await world.user.post(f"{ANN}/message", text="Hello")
    async with open_world(tmp_path) as world:
        team = Team(world)
        assert await team.states("Ann") == ["uncertain"]

        ann = await world.start("Ann", resume=True)
        await trio.sleep(3600)

        again = " (m1 again: Hive restarted while offering it, so it may repeat.)"
        assert await team.prompts("Ann") == [DOORBELL, DOORBELL + again]
        assert await team.states("Ann") == ["uncertain"]
        assert await team.woken(ann) == "Hello"


async def test_an_agent_with_no_inbox_is_refused_and_never_typed_at(team, autojump_clock):
    await team.agent("Ann")
    await team.cards(1, column="doing", agent="Ann")
    await team.user.patch("/settings/agentApi.provideHiveMcp", value=False)

    refusal = await team.user.post(f"{ANN}/message", status=409, text="x")
    await team.user.patch("/tasks/1", decision="Keep it")

    assert refusal["error"].startswith("Ann has no inbox")
    assert await team.states("Ann") == ["refused"]
    assert await team.prompts("Ann") == []


async def test_a_decision_reaches_the_cards_agent(team, autojump_clock):
    ann = await team.agent("Ann")
    await team.cards(1, column="doing", agent="Ann")
    await ann.patch("/tasks/1", decision="It recorded this itself")
    await team.user.patch("/tasks/1", decision="Keep the old URL")

    [item] = (await ann.post("/inbox"))["items"]

    assert (item["kind"], item["text"]) == ("answer", "The user decided, on #1: Keep the old URL")


async def test_loop_wakes_reach_the_other_side_with_no_watch(team, autojump_clock):
    ann, rex = await team.busy("Ann"), await team.busy("Rex")
    await team.cards(2, column="doing", agent="Ann")
    await ann.patch("/tasks/2", column="review")
    await ann.post("/lanes", cards=[1], reviewer="Rex")

    for column in ("review", "doing", "review"):
        await ann.patch("/tasks/1", column=column)
    assert await team.states("Rex") == ["stale", "queued"]
    assert await team.woken(rex) == "[Hive] #1 is in Review. Review it."

    await rex.patch("/tasks/1", review="start")
    await rex.patch("/tasks/1", review="failed", comment="1. No test")
    assert "Rex (web) failed it" in await team.woken(ann)

    await rex.post("/tasks/wait", wake=True, cards=[1], column="review", fresh=True)
    await ann.patch("/tasks/1", column="review")
    assert "Review it." not in await team.woken(rex)

    await team.user.patch("/settings/project.loopWakes", value="off", project="web")
    await rex.patch("/tasks/1", review="start")
    await rex.patch("/tasks/1", review="passed", column="passed")
    assert await team.woken(ann) == ""


async def test_one_cards_events_are_read_as_one_item(team, autojump_clock):
    ann = await team.busy("Ann")
    await team.cards(1)
    for text in ("One", "Two"):
        await ann.post("/tasks/wait", wake=True, cards=[1])
        await team.user.patch("/tasks/1", comment=text)
        await trio.sleep(2)

    [item] = (await ann.post("/inbox"))["items"]

    assert item["ids"] == ["m1", "m2"]
    assert item["text"].startswith("#1: 2 changes, read the card.")


async def test_a_read_whose_reply_was_lost_can_be_repeated(team, autojump_clock):
    ann = await team.busy("Ann")
    await team.user.post(f"{ANN}/message", text="Hello")

    read = {"json": {"waitSeconds": 60}, "headers": {"Idempotency-Key": "k"}}
    first, second = [(await ann.request("POST", "/inbox", **read)).json() for _ in range(2)]

    assert first == second
    assert first["items"][0]["text"] == "Hello"


async def test_a_verdicts_wake_outlasts_the_move_that_follows_it(team, autojump_clock):
    ann, rex = await team.busy("Ann"), await team.busy("Rex")
    await team.cards(1, column="review", agent="Ann")

    for change in ({"review": "start"}, {"review": "passed"}, {"column": "passed"}):
        await rex.patch("/tasks/1", **change)

    assert "Rex (web) passed it" in await team.woken(ann)


async def test_a_watch_that_has_rung_for_the_last_time_covers_no_loop_wake(team, autojump_clock):
    ann, rex = await team.agent("Ann"), await team.busy("Rex")
    await team.cards(1, column="review", agent="Ann")
    await ann.post("/tasks/wait", wake=True, cards=[1])
    await rex.patch("/tasks/1", review="start", comment="Looking")
    await trio.sleep(60)
    assert len(await team.prompts("Ann")) == 2

    await rex.patch("/tasks/1", review="failed")
    await trio.sleep(60)

    assert "(m2)" in (await team.prompts("Ann"))[2]
