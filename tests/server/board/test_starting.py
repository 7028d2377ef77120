"""Starting a card on an agent. With no scenario, `script` echoes the prompt."""


async def prompt_of(board, started):
    chat = await board.user.get(f"/chats/{started['sessionId']}")
    return chat["turns"][-1]["prompt"]


async def test_the_prompt_is_the_card_in_its_own_words(board):
    await board.add(title="Groundwork")
    await board.add(title="Secret", project="api")
    await board.add(title="Fix it", description="Like so", blockedBy=[1, 2])
    await board.user.patch("/tasks/3", comment="Mind the gap", decision="Keep the URL")
    await board.script.post("/tasks/3/start", 403, provider="script")

    started = await board.user.post("/tasks/3/start", provider="script", note="Quickly")

    assert (started["ok"], started["agent"], started["added"]) == (True, "Agent 1", True)
    assert (started["card"]["column"], started["card"]["agentName"]) == ("doing", "Agent 1")
    prompt = await prompt_of(board, started)
    for part in ("#3", "Fix it", "Quickly", "Like so", "Keep the URL", "Groundwork", "1 comment"):
        assert part in prompt
    assert "Secret" not in prompt


async def test_a_card_back_from_review_carries_its_feedback_to_an_idle_agent(board):
    await board.agents("Ann")
    await board.add(column="review")
    await board.user.post("/tasks/1/comments", text="Two findings")

    started = await board.user.post("/tasks/1/start", agent="ann", reply="short")

    assert (started["added"], started["card"]["comments"]) == (False, 1)
    prompt = await prompt_of(board, started)
    assert "back from Review" in prompt
    assert "Two findings" in prompt


async def test_a_start_that_is_refused_leaves_the_card_and_adds_no_agent(board):
    await board.world.agent("Ann", scenario="[[turn]]\nsteps = [{ sleep = 3600 }]")
    await board.add(2)
    await board.add(project="")
    await board.user.post("/tasks/1/start", agent="Ann")

    await board.user.post("/tasks/2/start", 409, agent="Ann")
    await board.user.post("/tasks/2/start", 404, agent="Nobody")
    await board.user.post("/tasks/2/start", 409, provider="claude-code")
    await board.user.post("/tasks/2/start", 400, provider="script", note="x" * 4001)
    await board.user.post("/tasks/3/start", 400, provider="script")

    assert await board.history(2) == []
    assert len((await board.user.get("/projects/web"))["agents"]) == 1
