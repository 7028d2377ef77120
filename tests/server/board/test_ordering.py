"""Placing, reorder, batch, archive and delete."""

import trio

from hive.times import DAY, MINUTE


async def test_placing_a_card_says_where_it_went_only_if_it_moved(board):
    await board.add(3)
    await board.add(column="review")
    steps = [
        ({"position": "top"}, [1, 2, 3, 4], []),
        ({"before": 2}, [1, 2, 3, 4], []),
        ({"before": "#3"}, [2, 1, 3, 4], ["Moved before #3 in Todo"]),
        ({"before": None}, [2, 3, 1, 4], ["Moved to the bottom of Todo"]),
        ({"position": "top"}, [1, 2, 3, 4], ["Moved to the top of Todo"]),
        ({"column": "review", "before": 4}, [2, 3, 1, 4], ["Moved to Review, before #4"]),
        ({"column": "todo"}, [2, 3, 1, 4], ["Moved to Todo"]),
    ]
    for fields, order, changes in steps:
        reply = await board.user.patch("/tasks/1", reply="short", **fields)
        assert (await board.order(), reply["changes"]) == (order, changes)
    for fields in ({"before": 4}, {"before": 1}, {"before": 2, "position": "top"}):
        await board.user.patch("/tasks/1", 400, **fields)


async def test_cards_can_be_wedged_into_one_gap_without_end(board):
    await board.add(4)
    for turn in range(80):
        mover, other = (3, 2) if turn % 2 == 0 else (2, 3)
        await board.user.patch(f"/tasks/{mover}", before=other)
        assert await board.order() == await board.order(project="web") == [1, mover, other, 4]


async def test_reorder_puts_cards_on_top_or_changes_nothing(board):
    await board.add(4)
    await board.add(column="doing")
    for cards in ([4, 5], [4, 4], [], [9], [*range(1, 502)]):
        await board.script.post("/tasks/reorder", 400, column="todo", cards=cards)

    reply = await board.script.post("/tasks/reorder", column="todo", cards=[4, 2, 1], reply="short")

    assert reply == {"column": "todo", "top": [4, 2, 1], "count": 4}
    assert await board.order(column="todo") == [4, 2, 1, 3]
    histories = [await board.history(number) for number in (4, 2, 1)]
    assert histories == [["Moved to the top of Todo"], [], ["Placed 3rd in Todo"]]


async def test_a_batch_changes_or_refuses_each_card_by_itself(board):
    ann, _ = await board.agents("Ann", "Bob")
    await board.add(3)
    await board.add(project="api")
    await board.add(column="doing", agent="Bob")
    await board.user.post("/tasks/archive", numbers=[3])

    reply = await ann.post(
        "/tasks/batch", numbers=[1, 3, 4, 5, 9, 2], column="review", position="top", reply="short"
    )

    assert [(each["number"], each["changes"]) for each in reply["changed"]] == [
        (1, ["Moved to the top of Review"]),
        (2, ["Moved to the top of Review"]),
    ]
    refused = {each["number"]: each["error"] for each in reply["refused"]}
    assert (list(refused), refused[4], refused[9]) == (
        [3, 4, 5, 9],
        "Unknown task #4",
        "Unknown task #9",
    )
    assert await board.order(column="review") == [2, 1]
    assert (await ann.post("/tasks/batch", numbers=[1], column="hold"))["changed"] == []
    [whole] = (await ann.post("/tasks/batch", numbers=[1], labels=["a"]))["changed"]
    assert whole == await ann.get("/tasks/1")


async def test_a_malformed_batch_changes_nothing(board):
    await board.add()
    for numbers in ([], [1, 1], [*range(1, 102)]):
        await board.user.post("/tasks/batch", 400, numbers=numbers, column="doing")
    await board.user.post("/tasks/batch", 400, numbers=[1], column="doing", comment="Hello")

    assert await board.history() == []


async def test_an_archived_card_is_read_only_until_it_is_brought_back(board):
    await board.add(2)
    await board.user.post("/tasks/archive", 404, numbers=[2, 9])
    reply = await board.user.post("/tasks/archive", numbers=[1], reply="short")

    assert reply["changed"][0]["position"] is None
    assert (await board.order(), await board.order(archived=True)) == ([2], [1])
    await board.user.patch("/tasks/1", 403, title="New")
    await board.user.post("/tasks/1/comments", 403, text="Hello")
    await board.user.patch("/tasks/2", 409, before=1)
    await board.user.post("/tasks/reorder", 409, column="todo", cards=[1])

    await board.user.post("/tasks/restore", numbers=[1])
    assert await board.order() == [2, 1]
    assert await board.history() == ["Archived", "Brought back from the archive"]


async def test_a_deleted_card_drops_out_of_references_and_its_number_is_not_reused(board):
    await board.add(2)
    await board.user.patch("/tasks/1", blockedBy=[2], links=[2])

    await board.user.post("/tasks/delete", numbers=[2])

    card = await board.user.get("/tasks/1")
    assert (card["blockedBy"], card["links"]) == ([], [])
    await board.user.get("/tasks/2", 404)
    assert (await board.user.post("/tasks", title="Next"))["number"] == 3


async def test_a_card_is_archived_the_set_days_after_it_entered_done(board, autojump_clock):
    await board.user.patch("/settings/board.archiveDoneDays", value=1)
    await board.add(2)
    await board.user.patch("/tasks/1", column="done")
    await trio.sleep((DAY - MINUTE) / 1000)
    await board.user.patch("/tasks/2", column="done")
    await board.user.post("/tasks/1/comments", text="This does not put it off.")
    assert await board.order(archived=True) == []

    await trio.sleep(2 * MINUTE / 1000)
    [card] = await board.user.get("/tasks", archived=True)
    line = card["history"][-1]
    assert (card["number"], line["by"], line["what"]) == (1, "Hive", "Archived after 1 day in Done")

    await board.user.patch("/settings/board.archiveDoneDays", value=0)
    await trio.sleep(DAY / 1000 + 1)
    assert await board.order() == [2]
