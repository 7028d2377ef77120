import pytest
import trio


async def test_a_wait_answers_with_the_change(team, autojump_clock):
    await team.cards(1)
    ann = await team.agent("Ann")
    moved = ann.patch("/tasks/1", column="review", comment="\nFixed it.\nIn detail.")

    reply = await team.during(team.script.post("/tasks/wait", cards=["#1"]), moved)

    assert reply["timedOut"] is False
    assert reply["changes"] == [
        {
            "number": 1,
            "column": "review",
            "changes": ["column", "comment"],
            "by": "Ann (web)",
            "comment": {"by": "Ann (web)", "firstLine": "Fixed it."},
        }
    ]


async def test_since_misses_nothing_between_waits_even_a_visit(team, autojump_clock):
    await team.cards(1)
    first = await team.script.post("/tasks/wait", cards=[1], column="review", timeoutSeconds=9999)
    assert (first["timedOut"], round(trio.current_time())) == (True, 840)
    await team.user.patch("/tasks/1", column="review")
    await team.user.patch("/tasks/1", column="doing")

    second = await team.script.post("/tasks/wait", cards=[1], column="review", since=first["since"])
    third = await team.script.post("/tasks/wait", cards=[1], since=second["since"])

    assert second["changes"][0]["column"] == "doing"
    assert third["timedOut"]


async def test_a_column_answers_at_once_unless_fresh(team, autojump_clock):
    await team.cards(1, column="review")
    wait = {"cards": [1], "column": "review"}
    assert not (await team.script.post("/tasks/wait", **wait))["timedOut"]

    comment = team.user.patch("/tasks/1", comment="Only a column counts")
    assert (await team.during(team.script.post("/tasks/wait", fresh=True, **wait), comment))[
        "timedOut"
    ]

    away, back = (team.user.patch("/tasks/1", column=each) for each in ("doing", "review"))
    reply = await team.during(team.script.post("/tasks/wait", fresh=True, **wait), away, back)
    assert reply["changes"][0]["column"] == "review"


async def test_a_return_for_review_counts_as_a_move_into_it(team, autojump_clock):
    ann, rex = await team.agent("Ann"), await team.agent("Rex")
    await team.cards(1, column="review", agent="Ann")
    await rex.patch("/tasks/1", review="start")
    await rex.patch("/tasks/1", review="failed")

    waiting = rex.post("/tasks/wait", cards=[1], column="review", fresh=True)
    assert not (await team.during(waiting, ann.patch("/tasks/1", column="review")))["timedOut"]


@pytest.mark.parametrize(
    ("route", "body", "extra"),
    [
        ("/tasks/archive", {"numbers": [1]}, {"archived": True}),
        ("/tasks/delete", {"numbers": [1]}, {}),
        ("/tasks/1", {"project": "api"}, {}),
    ],
)
async def test_a_card_that_leaves_is_gone(team, autojump_clock, route, body, extra):
    await team.cards(1)
    ann = await team.agent("Ann")
    leave = (team.user.patch if "project" in body else team.user.post)(route, **body)

    reply = await team.during(ann.post("/tasks/wait", cards=[1]), leave)

    assert reply["changes"] == [{"number": 1, "column": "gone", "changes": "gone"} | extra]


async def test_refusals(team, autojump_clock):
    await team.cards(1)
    await team.cards(1, project="api")
    ann = await team.agent("Ann")
    await ann.post("/tasks/wait", status=404, cards=[2])
    await team.script.post("/tasks/wait", status=400, cards=[1], wake=True)
    for bad in (
        {"cards": []},
        {"cards": list(range(1, 22))},
        {"fresh": True},
        {"column": "review", "changes": ["comment"]},
        {"since": "soon"},
        {"lanes": ["all"]},
        {"wake": True, "limitMinutes": 1441},
    ):
        await ann.post("/tasks/wait", status=400, **{"cards": [1]} | bad)


async def test_a_third_wait_at_once_is_refused(team, autojump_clock):
    await team.cards(1)
    third = team.script.post("/tasks/wait", status=429, cards=[1])
    second = team.during(team.script.post("/tasks/wait", cards=[1]), third)

    assert (await team.during(team.script.post("/tasks/wait", cards=[1]), second))["timedOut"]
    assert (await team.script.post("/tasks/wait", cards=[1], timeoutSeconds=1))["timedOut"]


async def test_waiting_for_every_busy_agent(team, autojump_clock):
    await team.agent("Idle")
    await team.busy("Ann")

    early = await team.script.post("/agents/wait", timeoutSeconds=1)
    late = await team.script.post("/agents/wait", timeoutSeconds=600)

    assert (early["timedOut"], early["waitedSeconds"]) == (True, 5)
    assert not late["timedOut"]
    assert [(each["agent"], each["status"]) for each in late["agents"]] == [("Ann", "finished")]


async def test_an_agent_just_given_a_task_counts_as_working(team, autojump_clock):
    await team.agent("Ann", scenario="[[turn]]\nsteps = [{ sleep = 20 }]")
    await team.user.post("/projects/web/agents/Ann/prompt", text="Go")

    reply = await team.script.post("/agents/wait", agents=[{"project": "web", "agent": "ann"}])

    assert reply["waitedSeconds"] >= 20
