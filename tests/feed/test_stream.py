import json
from types import SimpleNamespace

import pytest
import trio
import trio.testing

from hive.runtime.feed import LARGEST_BACKLOG
from hive.server.api import answer
from hive.server.http import ClientGone


class Listener:
    def __init__(self, api):
        self.api, self.text, self.ended = api, "", trio.Event()
        self.reading = True

    async def run(self, task_status):
        async def send(chunk):
            if not self.text:
                task_status.started()
            self.text += chunk.decode()
            if not self.reading:
                await trio.sleep_forever()

        async def body():
            return b""

        headers = {b"authorization": f"Bearer {self.api.token}".encode()}
        request = SimpleNamespace(method="GET", target="/v1/events", headers=headers, body=body)
        response = await answer(self.api.node, request)
        try:
            await response.body.write(send)
        except ClientGone:
            self.text += "dropped"
        self.ended.set()

    def events(self, kind=None):
        frames = [each.split("\n") for each in self.text.split("\n\n") if each.startswith("event")]
        events = [json.loads(data.removeprefix("data: ")) for _, data in frames]
        assert [name for name, _ in frames] == [f"event: {each['type']}" for each in events]
        return [each for each in events if kind in (None, each["type"])]

    async def hears(self, text):
        with trio.fail_after(900):
            while text not in self.text:
                await trio.sleep(0.02)


@pytest.fixture
async def listen(world, nursery):
    async def start(api):
        await nursery.start((listener := Listener(api)).run)
        return listener

    return start


async def test_changes_name_only_what_to_read_again(world, listen):
    listener = await listen(world.script)
    await world.script.post("/tasks", title="A card")
    await world.script.request("PUT", "/shared/file", {"content": "x"}, path="a.md")
    await world.user.post("/projects/web/agents", name="B1", provider="script")
    await listener.hears("workspace-changed")
    assert listener.text.startswith(": connected\n\n")
    assert listener.events() == [
        {"type": "tasks-changed", "workspacePath": str(world.folder)},
        {"type": "notes-changed"},
        {"type": "workspace-changed", "workspace": str(world.folder)},
    ]
    (world.folder / ".hive/skills/own").mkdir(parents=True)
    await listener.hears("skills-changed")


async def test_a_session_is_told_without_a_word_of_its_text(world, listen):
    scenario = """[[turn]]
    steps = [{ think = "MARK" }, { say = "MARK" }, { ask = "MARK?" }, { fail = "MARK" }]"""
    listener = await listen(world.user)
    await world.agent("B1", scenario=scenario)
    await world.user.post("/projects/web/agents/B1/stop")
    agent = await world.start("B1", prompt="MARK")
    await listener.hears('"kind":"waiting"')
    await agent.post("/tasks", title="MARK", description="MARK")
    await agent.post("/notify", title="Look", message="MARK")
    await agent.post("/shared/handovers", title="MARK", content="MARK")
    await agent.request("PUT", "/shared/file", {"content": "MARK"}, path="MARK.md")
    await world.user.patch("/settings/notifications.command", value=": MARK")
    run = await agent.post(
        "/progress", title="MARK", command="MARK", stepName="MARK", waiting="MARK"
    )
    await listener.hears('"waiting":true')
    listings = [await api.get("/progress") for api in (agent, world.script, world.user)]
    await agent.post(f"/progress/{run['id']}/finish", ok=False, summary="MARK", logPath="MARK")
    await listener.hears('"state":"failed"')
    listings += [await api.get("/progress", details=True) for api in (agent, world.script)]
    await world.user.post("/projects/web/agents/B1/stop")
    await listener.hears("notice-resolved")
    assert "MARK" not in listener.text + str(listings)
    statuses = [each["state"]["status"] for each in listener.events("session-status")]
    assert statuses[-3:] == ["working", "waiting", "stopped"]
    assert set(listener.events("session-exit")[-1]) == {
        "type",
        "projectPath",
        "agentId",
        "sessionId",
        "exitCode",
    }
    assert set(listener.events("notice")[0]["notice"]) == {
        "id",
        "kind",
        "title",
        "projectPath",
        "agentId",
    }


async def test_an_agent_hears_its_own_project_until_its_session_ends(autojump_clock, world, listen):
    own = await world.agent("B1")
    mine, everything = await listen(own), await listen(world.script)
    other = await world.agent("Other", "api")
    for api, title in ((other, "theirs"), (world.script, "a script's"), (own, "ours")):
        await api.post("/notify", title=title)
        await api.post("/progress", title=title)
    await other.post("/tasks", title="A card")
    await trio.sleep(1)
    await world.user.post("/projects/api/agents/Other/stop")
    await world.user.post("/projects/web/agents/B1/stop")
    await mine.ended.wait()
    assert str(world.folder / "api") not in mine.text
    assert [each["notice"]["title"] for each in mine.events("notice")] == ["ours"]
    assert [run["title"] for run in mine.events("progress-changed")[-1]["runs"]] == ["ours"]
    assert mine.events("tasks-changed") and mine.events()[-1]["type"] == "session-exit"
    assert (
        len(everything.events("notice"))
        == len(everything.events("progress-changed")[-1]["runs"])
        == 3
    )
    assert not everything.ended.is_set()


async def test_ticks_are_merged_and_staleness_is_told(autojump_clock, world, listen):
    listener = await listen(world.script)
    run = await world.script.post("/progress", title="t", total=100)
    for step in range(101):
        await world.script.patch(f"/progress/{run['id']}", step=step)
        await trio.sleep(0.01)
    await trio.sleep(601)
    told = [each["runs"][0] for each in listener.events("progress-changed")]
    assert len(told) < 10
    assert [(each["step"], each["state"]) for each in told[-2:]] == [
        (100, "running"),
        (100, "stale"),
    ]


async def test_a_reader_that_stops_is_dropped_and_the_others_go_on(world, listen):
    slow, quick = await listen(world.script), await listen(world.script)
    slow.reading, sent = False, 0
    while not slow.ended.is_set():
        async with trio.open_nursery() as nursery:
            for _ in range(100):
                nursery.start_soon(lambda: world.script.post("/notify", title="\x01" * 200))
        sent += 100
    await trio.testing.wait_all_tasks_blocked()
    assert slow.text.endswith("dropped")
    assert len(quick.events("notice")) == sent
    assert LARGEST_BACKLOG < len(quick.text) < 1.4 * LARGEST_BACKLOG


async def test_a_renewed_token_hears_no_more(world, listen):
    listener = await listen(world.script)
    world.node.tokens.renew_workspace_token()
    await world.user.post("/notify", title="after")
    await listener.ended.wait()
    assert listener.events() == []


async def test_watches_deliveries_lanes_and_slots(autojump_clock, world, listen):
    builder, other = await world.agent("B1"), await world.agent("Other", "api")
    listener, outsider = await listen(world.script), await listen(other)
    await builder.post("/tasks", title="MARK")
    await builder.post("/lanes", cards=[1], name="MARK")
    await builder.patch("/tasks/1", comment="MARK")
    await builder.post("/tasks/wait", cards=[1], column="passed", wake=True)
    await builder.post("/projects/web/merge-slot/claim", branch="main", cards=[1])
    await listener.hears("merge-slots-changed")
    state = listener.events("session-status")[-1]["state"]
    assert (state["status"], state["watch"]["cards"]) == ("watching", [1])
    assert state["mergeSlot"] == "Merging #1 into main"
    assert len(listener.events("lanes-changed")) == 2
    await builder.post("/projects/web/merge-slot/release", branch="main")
    await world.user.post("/projects/web/agents/B1/message", text="MARK")
    await listener.hears('"inbox"')
    held, freed = (each["slots"] for each in listener.events("merge-slots-changed"))
    assert (held[0]["holder"]["cards"], freed) == ([1], [])
    [unread] = listener.events("session-status")[-1]["state"]["inbox"]["unread"]
    assert set(unread) == {"id", "from", "at", "state"}
    assert "MARK" not in listener.text
    assert str(world.folder / "web") not in outsider.text
