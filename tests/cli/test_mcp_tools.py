"""Every tool through the official client, on a small board and on a very large one."""

import re

import pytest

from hive.home import read_token
from hive_cli.mcp.tools import LONGEST_REPLY
from tests.benchmarks.boards import node_with_cards
from tests.support.daemon import eventually
from tests.support.mcp import call_tool, mcp_session

pytestmark = pytest.mark.full

WORK, BOB = {"project": "work"}, {"project": "work", "agent": "Bob"}
EVERYONES = [
    ("list_projects", {}, "work"),
    ("project_status", WORK, '"name":"work"'),
    ("write_shared_note", {"path": "a.md", "content": "Be brief"}, "Saved a.md"),
    ("list_shared_notes", {}, "a.md"),
    ("read_shared_note", {"path": "a.md"}, "Be brief"),
    ("create_handover", WORK | {"title": "Auth", "content": "Half done"}, "handovers/"),
    ("read_latest_handover", WORK, "Half done"),
    ("notify", {"title": "Built"}, "Notified"),
    ("inbox", {}, ""),
    ("list_skills", {}, "handover"),
    ("create_task", WORK | {"title": "Fix it"}, "Created in Todo"),
    ("update_task", {"number": 1, "comment": "Seen"}, "Commented"),
    ("update_tasks", {"numbers": [1], "labels": ["bug"]}, "Labels: bug"),
    ("reorder_tasks", {"column": "todo", "cards": [1]}, "starts with #1"),
    ("list_tasks", {}, "Fix it"),
    ("read_task", {"number": 1}, "Seen"),
    ("wait_for_tasks", {"cards": [1], "column": "todo"}, "#1"),
    ("wait_for_agents", {"cancel": True}, "no card watch"),
    ("lane", {"action": "start", "builder": "Ann", "cards": [1]}, "lane-"),
    ("console", {"action": "sources"}, "Ann"),
]
AGENTS = [("merge_slot", {"action": "claim"}, "main")]
ASSISTANTS = [
    ("list_providers", {}, "script"),
    ("list_settings", {"query": "archive"}, "board.archiveDoneDays"),
    ("read_setting", {"id": "board.archiveDoneDays"}, '"14"'),
    ("update_setting", {"id": "board.archiveDoneDays", "value": 7}, "14 → 7"),
    ("activate_project", WORK, "active"),
    ("add_agent", WORK | {"name": "Rob", "provider": "script"}, "Added Rob"),
    ("update_agent", WORK | {"agent": "Rob", "name": "Bob"}, "Bob"),
    ("start_agent", BOB, "Started Bob"),
    ("wait_for_agents", {"agents": [BOB]}, "Bob"),
    ("agent_activity", BOB, "toolCalls"),
    ("stop_agent", BOB, "Stopped"),
    ("hand_over", WORK | {"from": "Ann", "to": "Bob", "handover": False}, "Bob"),
    ("prompt_agent", WORK | {"agent": "Ann", "text": "Look"}, "task"),
    ("message_agent", WORK | {"agent": "Ann", "text": "Later"}, "Left"),
    ("start_task", {"number": 1, "provider": "script"}, "Started #1"),
    ("create_project", {"name": "site"}, "site"),
]


def assistants_variables(node):
    """As Hive gives them to the Assistant's MCP server."""
    before = set(node.home.session_tokens.iterdir())
    node.http().post("/assistant/start", json={"provider": "script"}).raise_for_status()
    [file] = eventually(lambda: set(node.home.session_tokens.glob("*.json")) - before)
    assert node.http(read_token(file)).get("/status").json()["caller"]["role"] == "assistant"
    return {
        "HIVE_API_TOKEN_FILE": str(file),
        "HIVE_ROLE": "assistant",
        "HIVE_ASSISTANT_CONTROL": "projects",
        "HIVE_ASSISTANT_SETTINGS": "on",
    }


@pytest.mark.parametrize("role", ["agent", "assistant"])
async def test_every_tool_answers(daemon, role):
    (daemon.folder / "work").mkdir()
    daemon.git("init", "-q", "-b", "main", "work")
    daemon.hive("init")
    for each in ("agentApi.devConsole", "assistant.changeSettings"):
        daemon.hive("settings", "set", each, "on")
    daemon.hive("agents", "add", "Cy", "--provider", "script")
    spent = WORK | {"sessionId": daemon.json("agents", "start", "Cy")["sessionId"]}
    daemon.hive("agents", "wait", "Cy")
    variables, calls = daemon.session("Ann"), [("session_usage", spent, "inputTokens"), *EVERYONES]
    if role == "assistant":
        variables = assistants_variables(daemon)
    calls += ASSISTANTS if role == "assistant" else AGENTS

    async with mcp_session(daemon, variables) as session:
        offered = {each.name for each in (await session.list_tools()).tools}
        assert offered == {f"hive_{name}" for name, _, _ in calls}
        for name, arguments, expected in calls:
            assert expected in await call_tool(session, f"hive_{name}", **arguments), name


async def test_no_reply_is_long_on_a_board_of_10000_cards(tmp_path):
    with node_with_cards(tmp_path, 10_000) as node:
        variables, http, long = node.session("Ann"), node.http(), "word " * 4000
        some = list(range(1, 101))
        for _ in range(500):
            http.post("/tasks/1/comments", json={"text": long, "reply": "short"})
        for number in some:
            change = {"title": long[:200], "blocked": long[:1000], "column": "todo"}
            change |= {"description": long, "comment": long, "decision": long[:4000]}
            http.patch(f"/tasks/{number}", json=change | {"reply": "short"}).raise_for_status()
        http.put("/shared/file?path=long.md", json={"content": long * 20})
        for first in range(1, 1500, 50):
            lane = {"project": "work", "builder": "Ann", "cards": list(range(first, first + 50))}
            http.post("/lanes", json=lane).raise_for_status()

        paged = [
            ("list_tasks", {}),
            ("list_tasks", {"details": True}),
            ("read_task", {"number": 1, "history": True}),
            ("read_task", {"number": 1, "summary": True}),
            ("read_task", {"number": 1, "latestComment": True}),
            ("read_shared_note", {"path": "long.md"}),
            ("lane", {"action": "list", "all": True}),
        ]
        whole = [
            ("update_tasks", {"numbers": some, "blocked": long[:999], "labels": ["a"]}),
            ("update_task", {"number": 1, "comment": long}),
            ("reorder_tasks", {"column": "todo", "cards": some}),
            ("wait_for_tasks", {"cards": some[:20], "column": "todo"}),
            ("project_status", {}),
            ("inbox", {}),
        ]
        async with mcp_session(node, variables) as session:
            for name, arguments in paged + whole:
                reply = await call_tool(session, f"hive_{name}", **arguments)
                assert len(reply) <= LONGEST_REPLY
                assert "Ask for less" not in reply, f"{name} was cut with no way to go on"
                if (name, arguments) in paged:
                    offset = int(re.search(r"of \d+.*Call again with offset: (\d+)", reply)[1])
                    rest = await call_tool(session, f"hive_{name}", offset=offset, **arguments)
                    assert rest != reply
                    assert len(rest) <= LONGEST_REPLY
