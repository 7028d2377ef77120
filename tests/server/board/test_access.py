"""Who sees and may change what."""

import pytest


@pytest.fixture
async def ann(board):
    """An agent of `web`. Card 1 is of its project, 2 is of `api`, and 3 has none."""
    for project in ("web", "api", ""):
        await board.add(project=project)
    return await board.world.agent("Ann")


async def test_to_an_agent_other_projects_cards_do_not_exist(board, ann):
    assert [card["number"] for card in await ann.get("/tasks")] == [1]
    assert len(await board.script.get("/tasks")) == 3
    await ann.get("/tasks", 403, project="api")
    for number in (2, 3, 99):
        unknown, card = {"error": f"Unknown task #{number}"}, f"/tasks/{number}"
        assert await ann.get(card, 404) == unknown
        assert await ann.get(f"{card}/comments/latest", 404) == unknown
        assert await ann.patch(card, 404, column="doing") == unknown
        assert await ann.post(f"{card}/comments", 404, text="Hello") == unknown
        absent = {"error": f"There is no card #{number}."}
        for fields in ({"blockedBy": [number]}, {"links": [number]}, {"before": number}):
            assert await ann.patch("/tasks/1", 400, **fields) == absent
        assert await ann.post("/tasks/reorder", 400, column="todo", cards=[number]) == absent


async def test_an_agents_cards_are_its_projects(ann):
    card = await ann.post("/tasks", title="Mine", createdBy="You")

    assert (card["project"], card["createdBy"]) == ("web", "Ann (web)")
    for project in ("api", ""):
        await ann.post("/tasks", 403, title="Theirs", project=project)
        await ann.patch("/tasks/1", 403, project=project)


async def test_references_to_other_projects_show_as_numbers_and_are_kept(board, ann):
    await board.add()
    await board.user.patch("/tasks/1", blockedBy=[2], links=[3])

    card = await ann.patch("/tasks/1", blockedBy=[4], links=[])

    assert (card["blockedBy"], card["links"], card["elsewhere"]) == ([4, 2], [3], [2, 3])
    assert "elsewhere" not in await board.user.get("/tasks/1")


async def test_an_agent_places_its_cards_among_its_own(board, ann):
    await board.add(2)

    moved = await ann.patch("/tasks/5", position="top", reply="short")
    assert (moved["position"], moved["of"], await board.order()) == (1, 3, [5, 2, 3, 1, 4])
    cards = await ann.post("/tasks/reorder", column="todo", cards=[4])
    assert [card["number"] for card in cards] == [4, 5, 1]
    assert await board.order() == [4, 2, 3, 5, 1]


async def test_hold_is_not_for_an_agent_to_enter_but_it_may_leave(board, ann):
    await ann.post("/tasks", 403, title="Parked", column="hold")
    await ann.patch("/tasks/1", 403, column="hold")
    await board.script.patch("/tasks/1", column="hold")

    assert (await ann.patch("/tasks/1", column="done"))["column"] == "done"


async def test_done_archiving_and_deleting_are_the_users(board, ann):
    await board.add(2, column="done")
    for caller in (ann, board.script):
        await caller.post("/tasks", 403, title="Finished", column="done")
        await caller.patch("/tasks/5", 403, position="top")
        await caller.patch("/tasks/1", 403, column="done", before=4)
        await caller.post("/tasks/reorder", 403, column="done", cards=[5])
        await caller.patch("/tasks/1", 403, archived=True)
        for verb in ("archive", "restore", "delete"):
            await caller.post(f"/tasks/{verb}", 403, numbers=[1])

    await board.user.post("/tasks/reorder", column="done", cards=[5])
    assert await board.order(column="done") == [5, 4]


async def test_an_agent_that_moves_a_card_into_doing_is_given_it(board, ann):
    [bob] = await board.agents("Bob")

    async def holder(caller, **fields):
        return (await caller.patch("/tasks/1", **fields))["agentName"]

    assert await holder(board.script, column="doing") is None
    assert await holder(ann, column="doing") is None
    await holder(ann, column="todo")
    assert await holder(ann, column="doing") == "Ann"
    await holder(ann, column="review")
    assert await holder(bob, column="doing") == "Bob"
    await holder(bob, column="todo")
    assert await holder(bob, column="doing", agent="Ann") == "Ann"
    await holder(bob, column="todo")
    assert await holder(bob, column="doing", agent="") is None
    assert (await bob.post("/tasks", title="Begun", column="doing"))["agentName"] == "Bob"


async def test_an_agent_cannot_finish_a_card_that_another_is_doing(board, ann):
    [bob] = await board.agents("Bob")
    await board.add(2, column="doing", agent="Ann")

    for column in ("review", "passed", "done"):
        refusal = await bob.patch("/tasks/4", 409, column=column, agent="Bob")
        assert "is in Doing with Ann, who is working on it" in refusal["error"]
    await ann.patch("/tasks/4", column="review")
    await board.script.patch("/tasks/5", column="done")
