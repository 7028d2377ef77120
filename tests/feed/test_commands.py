"""Notes, notifications, events and progress through `hive` and `hive mcp`, on one real daemon."""

import json
import select
from contextlib import closing

import pytest

from hive_cli.mcp.tools import LONGEST_REPLY
from tests.support.daemon import Daemon, eventually
from tests.support.mcp import call_tool, mcp_session
from tests.support.terminal import Terminal


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    with closing(Daemon(tmp_path_factory.mktemp("feeds"))) as daemon:
        yield daemon.init_repository()


def test_notes(node):
    first = node.hive("notes", "write", "rules.md", "-", input="Use `tabs`")
    node.hive("notes", "append", "rules.md", "- and commit")
    assert node.run("notes", "show", "rules.md").stdout == "Use `tabs`\n- and commit\n"
    late = node.run("notes", "write", "rules.md", "lost", "--expect", first)
    assert late.returncode == 1 and "Read it again" in late.stderr
    assert node.hive("notes").startswith("rules.md\t")
    node.hive("notes", "delete", "rules.md")
    assert node.hive("notes", "restore", "rules.md", first) == first
    changes = [
        line.split("\t")[2] for line in node.hive("notes", "history", "rules.md").split("\n")
    ]
    assert changes == ["written", "appended", "deleted", "written"]
    path = node.hive("notes", "handover", "Login", "Next: tests")
    assert node.hive("notes", "handovers").startswith(f"{path}\t")
    assert node.hive("notes", "latest").endswith("Next: tests")


def test_notifications_and_events_are_followed(node):
    node.hive("notify", "Earlier")
    notices = node.spawn("notifications", "--follow", "-n", 1)
    assert notices.stdout.readline().split("\t")[1:4] == ["info", "You", "Earlier"]
    with closing(Terminal(node, "events", "--type", "notice")) as events:
        events.sees("Connected")
        node.hive("notify", "Built \x1b[31m", "-", "--level", "Success", input="two\nlines")
        events.sees("Built \\x1b[31m")
    assert notices.stdout.readline().endswith("\tsuccess\tYou\tBuilt \\x1b[31m\ttwo\\nlines\n")


def test_events_on_a_pipe_are_json_lines(node):
    events, http = node.spawn("events"), node.http()
    eventually(
        lambda: (
            http.post("/tasks", json={"title": "t"})
            and select.select([events.stdout], [], [], 0.2)[0]
        )
    )
    assert json.loads(events.stdout.readline())["type"] == "tasks-changed"


def test_progress_bars_are_live_and_a_pipe_gets_the_public_form(node):
    http = node.http()
    body = {
        "title": "make [red]SECRET",
        "titleFromCommand": True,
        "total": 4,
        "estimateMs": 600_000,
    }
    run = http.post("/progress", json=body).json()["id"]
    assert node.hive("progress") == f"{run}\trunning\tScript\ta command\t0/4"
    with closing(Terminal(node, "progress", columns=120)) as terminal:
        terminal.sees("make [red]SECRET", "0/4", "min left")
        http.patch(f"/progress/{run}", json={"step": 2, "stepName": "link"})
        terminal.sees("████████░░░░░░░░ 2/4", "link")
        http.post(f"/progress/{run}/finish", json={"ok": False, "summary": "no symbol"})
        assert terminal.exit_code() == 0
        assert "no symbol" in terminal.text
    assert "no symbol" in node.hive("progress", "show", run)
    node.hive("progress", "dismiss", run)
    assert node.json("progress")["runs"][0]["dismissed"]


async def test_the_mcp_tools(node):
    async with mcp_session(node, node.session("B1")) as mcp:
        saved = await call_tool(
            mcp, "hive_write_shared_note", path="a/b.md", content="x" * 30_000 + "end"
        )
        revision = saved.removesuffix(").")[-12:]
        start = await call_tool(mcp, "hive_read_shared_note", path="a/b.md")
        assert start.startswith(f"a/b.md (revision {revision})") and len(start) <= LONGEST_REPLY
        offset = int(start.removesuffix(".]").split()[-1])
        assert (
            await call_tool(mcp, "hive_read_shared_note", path="a/b.md", offset=offset)
        ).endswith("end")
        stale = {"path": "a/b.md", "content": "y", "expectedRevision": "0"}
        assert revision in await call_tool(mcp, "hive_write_shared_note", refused=True, **stale)
        assert "a/b.md" in await call_tool(mcp, "hive_list_shared_notes")
        await call_tool(mcp, "hive_create_handover", title="Half way", content="Go on")
        assert "**Author:** B1" in await call_tool(mcp, "hive_read_latest_handover")
        await call_tool(mcp, "hive_notify", title="Stuck", level="warning")
    assert node.json("notifications")[-1]["from"] == "B1 (work)"
