"""Review rounds, and decisions with their notices."""

from unittest.mock import ANY
from urllib.parse import unquote

import pytest


@pytest.fixture
async def pair(board):
    """Ann's card 1 is in Review, for Rex."""
    agents = await board.agents("Ann", "Rex")
    await board.add(column="review", agent="Ann")
    return agents


async def notice(agent, method="GET", route="/projects", body=None):
    """Without the inbox's line, which depends on whether the agent happens to be in a turn."""
    header = (await agent.request(method, route, body)).headers.get("x-hive-notice", "")
    return unquote(header).partition("[Hive] New in your inbox")[0].strip()


async def test_rounds_of_review_up_to_a_pass(board, pair):
    ann, rex = pair
    card = await rex.patch("/tasks/1", review="start")
    assert (card["agentName"], card["review"]) == (
        "Ann",
        {"agent": ANY, "agentName": "Rex", "since": ANY},
    )
    assert (await rex.get("/tasks", view="short"))[0]["reviewing"] == {"name": "Rex"}

    card = await rex.patch("/tasks/1", review="failed", comment="Two findings")
    assert (card["column"], "review" in card) == ("review", False)
    for caller in (rex, board.script, ann, ann):
        await caller.patch("/tasks/1", column="review")
    await rex.patch("/tasks/1", review="start")
    await rex.patch("/tasks/1", review="passed", column="passed", comment="Good")

    assert (await board.history())[1:] == [
        "Started reviewing",
        "Review failed",
        "Returned for review, round 2",
        "Started reviewing",
        "Review passed",
        "Moved to Passed",
    ]


async def test_who_may_start_a_review_and_give_its_verdict(board, pair):
    ann, rex = pair
    await board.add()
    for caller in (board.user, board.script):
        await caller.patch("/tasks/1", 403, review="start")
    await rex.patch("/tasks/2", 400, review="start")
    await rex.patch("/tasks/1", 400, review="start", column="review")
    await rex.patch("/tasks/1", 400, review="start", agent="Rex")
    await rex.patch("/tasks/1", 400, review="passed")
    await rex.patch("/tasks/1", review="start")

    assert "Rex" in (await ann.patch("/tasks/1", 400, review="start"))["error"]
    await ann.patch("/tasks/1", 400, review="passed")
    await rex.patch("/tasks/1", 400, review="failed", column="doing")
    assert (await rex.patch("/tasks/1", review="passed", column="done"))["column"] == "done"


@pytest.mark.parametrize(
    ("request_", "line"),
    [
        (("PATCH", "/tasks/1", {"column": "doing"}), "Review by Rex stopped"),
        (("PATCH", "/tasks/1", {"project": "api"}), "Review by Rex stopped"),
        (("POST", "/projects/web/agents/Rex/stop"), "Review by Rex stopped: its session ended"),
        (("DELETE", "/projects/web/agents/Rex"), "Review by Rex stopped: the agent was removed"),
    ],
)
async def test_a_review_stops_when_the_card_or_its_reviewer_leaves(board, pair, request_, line):
    await pair[1].patch("/tasks/1", review="start")

    await board.user.request(*request_)

    assert line in await board.history()
    assert "review" not in await board.user.get("/tasks/1")


async def test_a_decision_is_the_users_whoever_records_it(board, pair):
    ann, _ = pair
    assert "decisions" not in await ann.get("/tasks/1")

    card = await ann.patch("/tasks/1", decision="Keep the URL")

    assert list(card)[:4] == ["number", "title", "decisions", "description"]
    assert card["decisions"] == [
        {"text": "Keep the URL", "decidedBy": "user", "recordedBy": "Ann (web)", "at": ANY}
    ]
    for caller in (ann, board.script):
        await caller.patch("/tasks/1/decisions/1", 403, text="No")
        await caller.delete("/tasks/1/decisions/1", 403)
    await board.user.patch("/tasks/1/decisions/2", 404, text="No")
    card = await board.user.patch("/tasks/1/decisions/1", text="Change it")
    assert card["decisions"][0]["text"] == "Change it"
    assert "decisions" not in await board.user.delete("/tasks/1/decisions/1")


async def test_a_working_agent_hears_of_a_decision_until_it_reads_the_card(board, pair):
    ann, rex = pair
    await board.user.patch("/tasks/1", decision="Made before the work began")
    await ann.patch("/tasks/1", column="doing")
    await ann.patch("/tasks/1", decision="Its own")
    assert await notice(ann) == ""

    await board.user.patch("/tasks/1", decision="Ünïcode\r\nX-Other: header")

    told = await notice(ann)
    assert told.startswith('[Hive] #1 has 1 new decision since you last read it: "Ünïcode"')
    for route in ("/tasks", "/tasks/1/comments/latest", "/tasks/99"):
        assert await notice(ann, "GET", route) == told
    assert await notice(rex) == await notice(board.script) == ""
    assert await notice(ann, "GET", "/tasks/1") == await notice(ann) == ""

    await board.user.patch("/tasks/1/decisions/2", text="Reworded")
    assert "Reworded" in await notice(ann, "PATCH", "/tasks/1", {"column": "review"})
    assert await notice(ann) == ""


async def test_a_reviewer_hears_of_decisions_made_since_its_last_verdict(board, pair):
    ann, rex = pair
    await rex.patch("/tasks/1", review="start")
    await board.user.patch("/tasks/1", decision="During")
    assert "During" in await notice(rex)
    await rex.patch("/tasks/1", review="failed")
    await ann.patch("/tasks/1", column="doing")
    await board.user.patch("/tasks/1", decision="After")
    assert await notice(rex) == ""

    await ann.patch("/tasks/1", column="review")

    assert '1 new decision since you last read it: "After"' in await notice(rex)


async def test_a_passed_card_is_no_longer_its_reviewers_concern(board, pair):
    _, rex = pair
    await rex.patch("/tasks/1", review="start")
    await rex.patch("/tasks/1", review="passed", column="passed")

    await board.user.patch("/tasks/1", decision="Ship it on Monday")

    assert await notice(rex) == ""
