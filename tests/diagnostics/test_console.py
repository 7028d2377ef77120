import orjson
from hypothesis import given
from hypothesis import strategies as st

from hive.runtime.redaction import redacted
from tests.support.daemon import eventually
from tests.support.mcp import call_tool, mcp_session

MARKER = "zebramarker"
SCENARIO = f"""
[[turn]]
steps = [{{ say = "{MARKER}" }}, {{ run = "echo {MARKER}" }}]
"""


async def switch_on(world):
    await world.user.patch("/settings/agentApi.devConsole", value=True)


@given(
    st.recursive(
        st.just(MARKER),
        lambda inner: (
            st.lists(inner, max_size=2)
            | st.dictionaries(st.sampled_from(["id", "name", "tool", "model", "text"]), inner)
        ),
        max_leaves=6,
    )
)
def test_no_string_of_an_unlisted_place_is_kept(value):
    payload = {"input": value, "prompt": value, "new": value, "answers": {MARKER: value}}
    assert MARKER not in str(redacted(payload))


def test_what_is_kept():
    payload = {"tool": "Edit", "model": "two words", "usage": {"inputTokens": 5}}
    payload["input"] = {"file_path": "/a/b.py", "command": "ls", "accessToken": {"pin": 1}}
    assert redacted(payload) == {
        "tool": "Edit",
        "model": "<text: 9 chars>",
        "usage": {"inputTokens": 5},
        "input": {
            "file_path": "/a/b.py",
            "command": "<text: 2 chars>",
            "accessToken": "<redacted>",
        },
    }


async def test_who_reads_what(world):
    ada, _ = await world.agent("Ada"), await world.agent("Bob")
    await ada.get("/console/events", 403)
    await world.script.get("/console/sources", 403)
    await switch_on(world)
    assert (await ada.get("/console/sources"))["total"] == 1
    own = await ada.get("/console/events")
    assert (own["source"]["capturing"], own["events"]) == (False, [])
    others = ({"agent": "Bob"}, {"agent": "Nobody"}, {"source": "hive"}, {"source": "assistant"})
    assert len({(await ada.get("/console/events", 404, **each))["error"] for each in others}) == 1
    sources = (await world.script.get("/console/sources"))["sources"]
    assert [each["label"] for each in sources] == ["Hive", "web: Ada", "web: Bob"]
    for each in sources:
        assert (await world.script.get("/console/events", **each["select"]))["source"] == each
    await world.script.get("/console/live", 403, source="hive")


async def test_paging_and_the_limit(world):
    await switch_on(world)

    async def read(status=200, **query):
        return await world.script.get("/console/events", status, source="hive", **query)

    with world.node.console.open(world.workspace.id):
        for _ in range(510):
            await world.script.get("/lanes")
        first = await read()
        assert (first["source"]["events"], first["older"], first["newest"]) == (500, 470, 510)
        later = await read(since=400, limit=1000)
        assert (later["events"][0]["seq"], later["newest"], later["newer"]) == (401, 500, 10)
        assert (await read(kinds="watch"))["events"] == []
        full = await read(seq="1,510")
        assert (full["events"][0]["raw"]["status"], full["missing"]) == (200, [1])
        await read(400, seq="1,2,3,4")
        await read(400, kinds="nonsense")
    assert (await read())["events"] == []


async def test_planted_text_is_in_no_row_or_metric(world):
    await switch_on(world)
    ada = await world.agent("Ada", scenario=SCENARIO)
    [agent], console = world.workspace.agents.values(), world.node.console
    with console.open(agent.id) as session, console.open(world.workspace.id) as hive:
        await world.user.post("/projects/web/agents/Ada/prompt", text=MARKER)
        await world.node.engine.until(
            ["session"], lambda: agent.session.status == "finished" or None
        )
        await world.user.patch("/settings/agents.worktreeCopy", value=MARKER)
        await ada.post("/tasks", title=MARKER)
        await ada.post("/progress", title=MARKER, command=MARKER)
        await ada.post("/projects/web/merge-slot/claim", branch=MARKER)
        await ada.post("/tasks/wait", cards=[1], wake=True)
        await ada.get(f"/{MARKER}", 404)
        await ada.get(f"/skills/{MARKER}", 404, file=MARKER)
        call = {"tool": MARKER, "mode": "compact", "ok": True, "chars": 1, "bytes": 1, "ms": 1}
        await ada.post("/metrics/mcp", calls=[call])
        await world.user.post("/projects/web/agents/Ada/stop")
        await world.start("Ada")
    events = [*session.events, *hive.events]
    assert {each["kind"] for each in events} == {
        *("input", "transcript", "statusline", "api", "launch", "exit"),
        *("watch", "merge-slot", "progress"),
    }
    assert "tool.called" in {each["name"] for each in events}
    assert {"working", "finished"} <= {each["made"].get("status") for each in events}
    assert MARKER not in str(events)
    assert MARKER not in str(await world.script.get("/metrics", trend=1))


async def test_the_commands_and_the_tools(repo):
    variables = repo.session("Ada")
    repo.hive("settings", "set", "agentApi.devConsole", "on")
    (folder := repo.folder / ".hive/skills/release").mkdir(parents=True)
    (folder / "SKILL.md").write_text("---\ndescription: Ship it.\n---\n")
    (folder / "checks.md").write_text("Check twice.")
    assert "release\tworkspace\tagents\tShip it." in repo.hive("skills")
    console = repo.spawn("console", "Ada", "--kind", "api")
    http = repo.http()
    eventually(lambda: http.get("/console/sources").json()["sources"][1]["capturing"])
    async with mcp_session(repo, variables) as tools:
        assert "checks.md" in await call_tool(tools, "hive_list_skills", name="release")
        read = await call_tool(tools, "hive_list_skills", name="release", file="checks.md")
        assert read == "Check twice."
        assert "GET /v1/skills/{name}" in await call_tool(tools, "hive_console")
        eventually(lambda: "hive_console" in http.get("/metrics").text)
    assert orjson.loads(console.stdout.readline())["kind"] == "api"
    console.terminate()
    eventually(lambda: not http.get("/console/sources").json()["sources"][1]["capturing"])
    assert "hive_list_skills\tcompact\twork\tagent\t2\t0" in repo.hive("metrics", "--trend")
