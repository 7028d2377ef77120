async def test_its_skills_console_and_metrics(world, assistant, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("assistant", "agents"):
        (folder := world.folder / f".hive/skills/for-{name}").mkdir(parents=True)
        (folder / "SKILL.md").write_text(f"---\nmetadata:\n  audience: {name}\n---\n")
    told = (await assistant.get("/guidance"))["text"]
    assert "for-assistant" in told
    assert "for-agents" not in told
    assert "run-lanes" in {each["name"] for each in await assistant.get("/skills")}

    await world.user.patch("/settings/agentApi.devConsole", value=True)
    with world.node.console.open(world.workspace.assistant.id):
        await assistant.get("/lanes")
        read = await assistant.get("/console/events", source="assistant")
    assert [each["name"] for each in read["events"]] == ["GET /v1/lanes"]

    await assistant.post("/metrics/mcp", catalog={"tools": 3, "toolsBytes": 90})
    report = await assistant.get("/metrics", role="assistant")
    [launch], [usage] = report["workspace"]["guidance"], report["providers"]
    assert launch["roleBytes"] > launch["guidanceBytes"] == 0
    assert (usage["role"], report["workspace"]["catalog"][0]["tools"]) == ("assistant", 3)
