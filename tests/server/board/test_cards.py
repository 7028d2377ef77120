"""Creating, reading and changing one card."""

from unittest.mock import ANY

import pytest


async def test_a_new_card_has_the_documented_shape(board):
    await board.add()

    card = await board.script.post(
        "/tasks",
        title="  Fix the redirect ",
        description="**Now**",
        project="WEB",
        labels=[" bug ", "Bug", "", "x" * 50],
        blocked="No access",
        blockedBy=["#1"],
        links=[1],
    )

    at = card["createdAt"]
    assert card == {
        "number": 2,
        "title": "Fix the redirect",
        "description": "**Now**",
        "project": "web",
        "column": "todo",
        "order": 2,
        "labels": ["bug", "x" * 40],
        "blocked": "No access",
        "blockedBy": [1],
        "links": [1],
        "agent": None,
        "agentName": None,
        "comments": [],
        "history": [{"at": at, "by": "Agent API", "what": "Created in Todo"}],
        "archived": False,
        "createdAt": at,
        "createdBy": "Agent API",
        "updatedAt": at,
        "stalled": None,
    }
    assert await board.script.get("/tasks/%232") == card
    assert (await board.script.post("/tasks", title="About the workspace"))["project"] == ""


async def test_bad_fields_are_refused_and_change_nothing(board):
    await board.add()
    before = await board.user.get("/tasks")
    cases = [
        (400, {"title": " "}),
        (400, {"title": "x" * 201}),
        (400, {"description": "x" * 20_001}),
        (400, {"blocked": "x" * 1001}),
        (400, {"column": "later"}),
        (400, {"labels": [str(each) for each in range(13)]}),
        (400, {"labels": "bug"}),
        (400, {"blockedBy": [9]}),
        (400, {"links": [True]}),
        (404, {"project": "nowhere"}),
        (404, {"agent": "Nobody"}),
    ]
    for status, fields in cases:
        await board.user.post("/tasks", status, **{"title": "New", "project": "web"} | fields)
        await board.user.patch("/tasks/1", status, comment="Not kept", **fields)
    for fields in ({"links": [1]}, {"comment": "x" * 20_001}, {"decision": "x" * 4001}):
        await board.user.patch("/tasks/1", 400, title="Not kept", **fields)
    await board.user.post("/tasks", 400)
    await board.user.post("/tasks/1/comments", 400, text=" \n")
    await board.user.get("/tasks/one", 400)
    await board.user.get("/tasks/1", 400, comments=0)
    await board.user.get("/tasks/2", 404)

    assert await board.user.get("/tasks") == before


async def test_one_change_is_logged_in_the_documented_order(board):
    await board.add(3)
    await board.agents("Ann")

    changed = await board.user.patch(
        "/tasks/1",
        reply="short",
        comment="All at once",
        links=[3],
        blockedBy=[2, 3],
        blocked="Waiting",
        labels=["a", "b"],
        decision="Keep it",
        column="Doing",
        agent="ann",
        description="More",
        title="New",
    )

    lines = [
        'Renamed to "New"',
        "Changed the description",
        "Given to Ann",
        "Moved to Doing",
        'Recorded a decision: "Keep it"',
        "Labels: a, b",
        "Blocked: Waiting",
        "Depends on #2, #3",
        "Linked to #3",
    ]
    assert await board.history() == lines
    assert changed == {
        "number": 1,
        "title": "New",
        "column": "doing",
        "position": 1,
        "of": 1,
        "project": "web",
        "agent": "Ann",
        "changes": [*lines, "Commented"],
    }
    cleared = await board.user.patch(
        "/tasks/1", reply="short", agent="", labels=[], blocked="", blockedBy=[], links=[]
    )
    assert cleared["changes"] == [
        "Taken from Ann",
        "Removed the labels",
        "No longer blocked",
        "No longer depends on other cards",
        "Removed the links",
    ]


async def test_saying_what_is_already_so_changes_nothing(board):
    await board.add()
    same = {"title": "Card", "description": "", "project": "web", "column": "todo", "agent": ""}

    reply = await board.user.patch("/tasks/1", reply="short", blocked="", comment=" ", **same)

    assert reply["changes"] == await board.history() == []


async def test_a_card_that_changes_project_leaves_its_agent(board):
    await board.agents("Ann")
    await board.agents("Cy", project="api")
    await board.add(agent="Ann")

    await board.user.patch("/tasks/1", 400, project="api", agent="Cy")
    assert (await board.user.patch("/tasks/1", project="api"))["agent"] is None
    await board.user.patch("/tasks/1", project="")

    assert (await board.history())[1:] == [
        "Moved to api",
        "Taken from Ann of web",
        "Moved to the workspace",
    ]


async def test_a_long_card_can_be_read_in_part(board):
    [ann] = await board.agents("Ann")
    await board.add()
    assert await ann.get("/tasks/1/comments/latest") == {"number": 1, "comment": None}
    report = "\n \nRound 1: FAILED\nDetails"
    for author, text in [(board.user, "x" * 400), (board.script, "Short"), (ann, report)]:
        await author.post("/tasks/1/comments", text=text)

    whole = await ann.get("/tasks/1")
    assert [each["by"] for each in whole["comments"]] == ["You", "Agent API", "Ann (web)"]
    part = await ann.get("/tasks/1", history=False, comments=2)
    assert (part["comments"], part["commentsOmitted"]) == (whole["comments"][1:], 1)
    assert ("history" in part, part["historyEntries"]) == (False, 1)
    assert (await ann.get("/tasks/1/comments/latest"))["comment"] == whole["comments"][-1]
    long, short, gist = (await ann.get("/tasks/1", summary=True))["comments"]
    assert (len(long["text"]), long["length"], short) == (300, 400, whole["comments"][1])
    assert gist == {"at": ANY, "by": "Ann (web)", "text": "Round 1: FAILED", "length": len(report)}
    assert (await ann.get("/tasks/1/comments/latest", summary=True))["comment"] == gist


async def test_no_comment_or_history_line_is_ever_dropped(board):
    await board.add()
    for number in range(501):
        await board.user.patch("/tasks/1", title=f"{number}", comment=f"{number}", reply="short")

    card = await board.user.get("/tasks/1")
    assert [each["text"] for each in card["comments"]] == [str(each) for each in range(501)]
    assert len(card["history"]) == 502


async def test_the_list_is_in_board_order_and_can_be_narrowed(board):
    await board.agents("Ann")
    await board.add(column="done")
    await board.add(column="todo", project="api", labels=["Bug"])
    await board.add(column="hold", agent="Ann", blockedBy=[1])
    await board.add(column="todo")
    await board.user.post("/tasks/3/comments", text="One")

    assert await board.order() == [3, 2, 4, 1]
    assert await board.order(project="web") == [3, 4, 1]
    assert await board.order(column="todo") == [2, 4]
    assert await board.order(label="bug") == [2]
    page = await board.user.request("GET", "/tasks", offset=1, limit=2)
    assert ([c["number"] for c in page.json()], page.headers["x-total-count"]) == ([2, 4], "4")
    assert (await board.user.get("/tasks", view="short"))[0] == {
        "number": 3,
        "title": "Card",
        "column": "hold",
        "project": "web",
        "agent": {"name": "Ann", "status": "ready", "backgroundTasks": 0},
        "labels": [],
        "blocked": None,
        "blockedBy": [1],
        "stalled": None,
        "comments": 1,
        "archived": False,
    }


@pytest.mark.parametrize(
    ("method", "route", "why", "status"),
    [
        ("POST", "/projects/web/agents/Ann/stop", "Ann isn't running.", "stopped"),
        ("DELETE", "/projects/web/agents/Ann", "Ann was removed.", "removed"),
    ],
)
async def test_a_card_in_doing_says_why_nobody_works_on_it(board, method, route, why, status):
    await board.agents("Ann")
    await board.add(column="doing", agent="Ann")
    await board.add(column="doing")
    await board.add(agent="Ann")
    assert (await board.user.get("/tasks/1"))["stalled"] is None

    await board.user.request(method, route)

    cards = await board.user.get("/tasks")
    assert [each["stalled"] for each in cards] == [None, why, "No agent has it."]
    assert (cards[1]["agent"]["status"], cards[1]["agentName"]) == (status, "Ann")
