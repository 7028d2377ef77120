import trio

from hive.runtime import notice_command
from tests.support.in_process import open_world

SCENARIO = """
[[turn]]
match = "ask"
steps = [{ ask = "Which?" }]
[[turn]]
match = "fail"
steps = [{ fail = "It broke" }]
[[turn]]
steps = [{ say = "Done" }]
"""


async def soon(check):
    with trio.fail_after(60):
        while not check():
            await trio.sleep(0.02)


async def test_notifications_are_cut_to_size_and_outlive_a_restart(tmp_path):
    async with open_world(tmp_path) as world:
        await world.script.post("/notify", 400, title=" ")
        reply = await world.script.post(
            "/notify", title="t" * 300, message="m" * 3000, level="loud"
        )
        assert reply == {"ok": True}
        await (await world.agent("B1")).post("/notify", title="Built", level="SUCCESS")
    async with open_world(tmp_path) as world:
        long, built = await world.user.get("/notifications")
        assert (len(long["title"]), len(long["message"]), long["level"]) == (200, 2000, "info")
        assert (built["level"], built["project"], built["agent"]) == ("success", "web", "B1")
        assert await world.user.get("/notifications", limit=1) == [built]
        assert await world.user.get("/notifications", since=built["position"]) == [built]
        await world.script.get("/notifications", 403)


async def test_the_user_hears_when_an_agent_finishes_fails_or_waits(world):
    async def run(prompt, status):
        await world.user.post("/projects/web/agents/B1/stop")
        await world.start("B1", prompt=prompt)
        [agent] = world.workspace.agents.values()
        await soon(lambda: agent.session.status == status)

    await world.agent("B1", scenario=SCENARIO)
    for prompt, status in (("go", "finished"), ("fail", "error"), ("ask", "waiting")):
        await run(prompt, status)
    await world.user.patch("/settings/notifications.agents", value="off")
    await run("go", "finished")
    assert [
        (n["kind"], n["title"], n["message"]) for n in await world.user.get("/notifications")
    ] == [
        ("finished", "B1 (web) finished", None),
        ("finished", "B1 (web) failed", "It broke"),
        ("waiting", "B1 (web) is waiting for you", "B1 has a question"),
    ]


async def test_the_users_command_gets_the_text_as_variables(world, tmp_path):
    command = (
        'printf "%s|" "$HIVE_NOTICE_LEVEL" "$HIVE_NOTICE_TITLE" "$HIVE_NOTICE_MESSAGE" > ~/told'
    )
    await world.script.patch("/settings/notifications.command", 403, value=command)
    await world.user.patch("/settings/notifications.command", value=command)
    title = '"; echo $(echo > ~/ran) `echo > ~/ran`'
    await world.script.post("/notify", title=title, message="a\0\nb", level="error")
    told = tmp_path / "told"
    await soon(lambda: told.exists() and told.read_text() == f"error|{title}|a\nb|")
    assert not (tmp_path / "ran").exists()


async def test_a_slow_or_failing_command_holds_nothing_up(world, caplog, monkeypatch):
    await world.user.patch("/settings/notifications.command", value="echo no bus; exit 3")
    await world.script.post("/notify", title="first")
    await soon(lambda: "exit code 3: 'no bus" in caplog.text)
    monkeypatch.setattr(notice_command, "SECONDS", 0.2)
    await world.user.patch("/settings/notifications.command", value="exec /bin/sleep 600")
    await world.script.post("/notify", title="second")
    assert len(await world.user.get("/notifications")) == 2
    await soon(lambda: "it was ended after" in caplog.text)
