import json
import re

import pytest
from mcp.shared.exceptions import MCPError

from hive_cli.mcp.tools import LONGEST_REPLY
from tests.support.mcp import call_tool, mcp_session


async def test_an_agent_works_the_board_through_the_tools(cli):
    cli.hive("tasks", "add", "Not its project's", "--project", "")
    async with mcp_session(cli, cli.session("Ann")) as session:

        async def call(name, **arguments):
            return await call_tool(session, f"hive_{name}", **arguments)

        assert await call("create_task", title="Mine", column="doing") == (
            "#2: Created in Doing; Given to Ann (1st of 1 in Doing, with Ann)"
        )
        await call("create_task", title="Next", description="In full", blockedBy=[2])
        assert "#1 refused" in await call("update_tasks", numbers=[1, 3], labels=["bug"])
        assert "Todo now starts with #3." in await call("reorder_tasks", column="todo", cards=[3])
        assert re.findall(r"^#\d", await call("list_tasks"), re.MULTILINE) == ["#3", "#2"]
        assert "In full" in await call("list_tasks", details=True)
        assert "Ann (" in await call("list_projects")
        assert json.loads(await call("project_status"))["name"] == "work"

        cli.hive("tasks", "decide", 2, "Keep the URL")
        told = await call("update_task", number=2, comment="First\nand more")
        assert told.split("\n")[-1].startswith("[Hive] #2 has 1 new decision")
        read = await call("read_task", number=2, history=True)
        assert all(each in read for each in ("Keep the URL", "and more", "Created in Doing"))
        assert "[Hive]" not in read
        assert "and more" not in await call("read_task", number=2, latestComment=True, summary=True)

        assert await call("read_task", number=1, refused=True) == "Hive error: Unknown task #1"
        assert "needs number" in await call("read_task", refused=True)
        assert "has no colour" in await call("update_task", number=2, colour="red", refused=True)
        with pytest.raises(MCPError) as unknown:
            await call("nothing")
        assert unknown.value.code == -32602


async def test_replies_are_bounded_and_say_how_to_go_on(cli):
    http = cli.http()
    http.headers["X-Hive-Workspace"] = str(cli.folder)
    for number in range(230):
        http.post("/tasks", json={"title": f"{number} ".ljust(200, "x"), "reply": "short"})
    for letter in "JQ":
        http.post("/tasks/1/comments", json={"text": letter * 20_000})

    async def pages(name, **arguments):
        found, offset = [], 0
        while offset is not None:
            found.append(await call_tool(session, name, offset=offset, **arguments))
            more = re.search(r"Call again with offset: (\d+)", found[-1])
            offset = more and int(more[1])
        assert max(map(len, found)) <= LONGEST_REPLY
        return "\n".join(found)

    async with mcp_session(cli) as session:
        listed, card = await pages("hive_list_tasks"), await pages("hive_read_task", number=1)

    assert re.findall(r"^#(\d+)", listed, re.MULTILINE) == [str(n) for n in range(1, 231)]
    assert " of 230." in listed
    assert card.count("Q") == 20_000


async def test_an_agents_tools_are_defined_in_9000_characters(cli):
    async with mcp_session(cli, cli.session("Counter")) as session:
        listed = (await session.list_tools()).tools

    sent = [each.model_dump(mode="json", by_alias=True, exclude_none=True) for each in listed]
    assert {"hive_inbox", "hive_lane", "hive_notify"} < {each["name"] for each in sent}
    assert len(json.dumps(sent, separators=(",", ":"))) <= 9000
