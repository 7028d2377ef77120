import trio

from hive.server.api import serve_peers
from tests.support.chats import Chats, files_holding
from tests.support.daemon import eventually
from tests.support.folders import shell_chat, write
from tests.support.mcp import call_tool, mcp_session

READ, LIST = "hive_read_context_file", "hive_list_context"


async def test_another_nodes_files_are_read_live_then_stale_then_forgotten(nodes):
    a, b = nodes(2)
    home = b.root / "home"
    write(home, {"one.md": "heron", "docs/read": "egret", "docs/unread": "ibis", "secret": "s"})
    (home / "docs/link").symlink_to(home / "secret")
    listed = a.json("chat", "browse", "--node", "n1")["entries"]
    assert [(each["name"], each["kind"]) for each in listed][:2] == [
        ("docs", "folder"),
        ("one.md", "file"),
    ]
    chat = shell_chat(a)
    assert "not a file or a folder" in a.run("chat", "attach", chat, "--node", "n1", "~/no").stderr
    a.hive("chat", "attach", chat, "--node", "n1", "~/one.md", home / "docs")
    assert files_holding(a.home.path, "heron") and not files_holding(a.home.path, "egret")
    said = a.hive("chat", "send", chat, "env | grep ^HIVE_API")
    variables = dict(line.split("=", 1) for line in said.splitlines())

    async with mcp_session(a, variables, "chat") as tools:
        assert f"{home}/docs/unread" in await call_tool(tools, LIST)
        assert await call_tool(tools, READ, path=f"{home}/docs/read") == "egret"
        write(home, {"one.md": "crane"})
        assert await call_tool(tools, READ, path=f"{home}/one.md") == "crane"
        for name in ("secret", "docs/link", "docs/../secret"):
            assert "not a path" in await call_tool(tools, READ, path=f"{home}/{name}", refused=True)
        assert files_holding(b.home.path, "crane") == files_holding(b.home.path, "egret") == []

        b.close()
        eventually(lambda: not a.http().get(f"/chats/{chat}/attachments").json()[0]["reachable"])
        stale = await call_tool(tools, READ, path=f"{home}/docs/read")
        assert (
            stale.startswith("[Stale") and "snapshot from 20" in stale and stale.endswith("egret")
        )
        assert "no copy" in await call_tool(tools, READ, path=f"{home}/docs/unread", refused=True)
        assert (await call_tool(tools, LIST)).count("offline, stale snapshot from 20") == 2
        shown = a.hive("chat", "attach", chat, "--node", "n1", home / "secret")
        assert shown.count("offline, snapshot from") == 2 and "unavailable" in shown

        b.hive("cluster", "sync")
        assert await call_tool(tools, READ, path=f"{home}/secret") == "s"
    a.hive("chat", "detach", chat, "one.md")
    assert not files_holding(a.home.path, "crane") and files_holding(a.home.path, "egret")
    b.hive("chat", "delete", chat, "--yes")
    eventually(lambda: not (a.home.path / "chat-context" / chat).exists())


async def test_the_prompt_says_when_a_snapshot_is_all_there_is(nodes, world, tmp_path):
    [desk] = nodes(1)
    serve_peers(world.node)
    await world.user.post("/cluster/join", code=desk.hive("cluster", "invite"), name="laptop")
    await world.user.post("/cluster/sync")
    write(tmp_path, {"one.md": "heron", "late.md": "egret"})
    chats = Chats(world)
    chat = await chats.new("t")

    async def told():
        await chats.say(chat, "hello")
        return chats.provider.prompts[-1].context.splitlines()[1:]

    async def attach(name):
        route = f"/chats/{chat}/attachments"
        await world.user.post(route, paths=[str(tmp_path / name)], node="n0")

    await attach("one.md")
    [live] = await told()
    assert '"n0"' in live and "hive_read_context_file" in live and "snapshot" not in live
    await trio.to_thread.run_sync(desk.kill)
    await attach("late.md")
    stale, absent = await told()
    assert "stale snapshot from 20" in stale and "don't guess at its contents" in absent
