"""The commands, the MCP server and the preview, against a real daemon."""

import json
import signal
import subprocess
from pathlib import Path

import httpx

from tests.support.chats import files_holding
from tests.support.daemon import eventually


def new(daemon, *options):
    return daemon.hive("chat", "new", "--provider", "script", *options)


def test_a_chat_is_renamed_forked_and_erased(repo):
    chat = new(repo)
    (repo.folder / "photo").write_bytes(bytes(10 * 2**20))
    assert "/photo" in repo.hive("chat", "send", chat, "tangerine", "--file", "photo")
    repo.hive("chat", "send", "tangerine", "--detach", "persimmon")
    eventually(lambda: repo.json("chat", "list")[0]["unread"])
    repo.hive("chat", "read", chat)
    repo.hive("chat", "rename", chat, "Persimmon plans")
    repo.hive("chat", "project", chat, "work")
    [listed] = repo.json("chat", "list")
    assert (listed["title"], listed["project"], listed["unread"]) == (
        "Persimmon plans",
        "work",
        False,
    )
    fork = repo.hive("chat", "fork", chat, "--turn", "1", "--title", "Kept")

    refused = repo.run("chat", "delete", "persimmon plans")
    assert refused.returncode == 1 and "--yes" in refused.stderr
    repo.hive("chat", "delete", "persimmon plans", "--yes")
    assert files_holding(repo.home.path, "ersimmon") == []
    repo.kill()
    assert "tangerine" in repo.hive("chat", "show", fork)
    repo.hive("chat", "delete", fork, "--yes")
    assert files_holding(repo.home.path, "tangerine") == []
    assert repo.json("log", "verify")["ok"] and repo.json("chat", "list") == []


def test_folders_notes_and_the_queue(daemon):
    folder = Path(daemon.hive("chat", "folders", "add", "Trip"))
    slow = daemon.scenario("[[turn]]\nsteps = [{sleep = 600}]")
    chat = new(daemon, "--folder-name", "trip", "--model", slow)
    *_, waiting = [daemon.hive("chat", "send", chat, text, "--detach") for text in ("a", "b")]
    assert daemon.hive("chat", "queue", chat) == f"{waiting}\tb\t"
    daemon.hive("chat", "queue", chat, "--remove", waiting)
    assert daemon.hive("chat", "queue", chat) == ""

    assert f"Trip\tnamed\t1\t{folder}" in daemon.hive("chat", "folders")
    assert "its 1 chat" in daemon.run("chat", "folders", "delete", "trip").stderr
    daemon.hive("chat", "folders", "delete", folder, "--yes")
    assert not folder.exists() and daemon.json("chat", "list") == []

    daemon.hive("settings", "set", "chat.notesVault", daemon.folder)
    (daemon.folder / "Ideas.md").touch()
    assert daemon.hive("chat", "notes", "idea") == str(daemon.folder / "Ideas.md")
    assert "can't be deleted" in daemon.run("chat", "folders", "delete", "notes", "--yes").stderr


def test_the_context_server_serves_its_three_tools_to_a_chat(daemon):
    (docs := daemon.folder / "docs").mkdir()
    (docs / "a.md").write_text("Attached words")
    hold = '[[turn]]\nsteps = [{run = "env | grep ^HIVE_ > variables"}, {sleep = 600}]'
    chat = new(daemon, "--folder", daemon.folder, "--model", daemon.scenario(hold))
    assert str(docs) in daemon.hive("chat", "attach", chat, "docs")
    daemon.hive("chat", "send", chat, "hello", "--detach")
    eventually(lambda: "result" in daemon.hive("chat", "show", chat, "--json"))
    lines = (daemon.folder / "variables").read_text().splitlines()
    variables = dict(line.split("=", 1) for line in lines)
    server = daemon.spawn("mcp", "chat", env=variables, stdin=subprocess.PIPE)

    def send(**message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

    def ask(method, **params):
        send(id=1, method=method, params=params)
        return json.loads(server.stdout.readline())["result"]

    def call(name, **arguments):
        result = ask("tools/call", name=name, arguments=arguments)
        return result["content"][0]["text"], result["isError"]

    client = {"name": "test", "version": "1"}
    hello = ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
    send(method="notifications/initialized")
    assert hello["serverInfo"]["name"] == "hive-chat-context"
    tools = [each["name"] for each in ask("tools/list")["tools"]]
    assert tools == ["hive_set_chat_title", "hive_list_context", "hive_read_context_file"]
    assert call("hive_set_chat_title", title="x" * 65)[1]
    assert not call("hive_set_chat_title", title=" A short title ")[1]
    assert daemon.json("chat", "show", chat)["title"] == "A short title"
    path = call("hive_list_context")[0].splitlines()[-1]
    assert call("hive_read_context_file", path=path) == ("Attached words", False)
    daemon.hive("chat", "detach", chat, "./docs/")
    assert call("hive_read_context_file", path=path)[1]


def test_the_preview_has_an_origin_of_its_own_which_the_api_refuses(daemon):
    assert "--design" in daemon.run("chat", "preview", new(daemon)).stderr
    chat = new(daemon, "--design", "--folder", daemon.folder)
    (daemon.folder / "design/cart.html").write_text("<h1>Cart</h1>")
    preview = daemon.spawn("chat", "preview", chat)
    url = httpx.URL(preview.stdout.readline().strip())
    assert url.host == "127.0.0.1" and url.port != daemon.discovery["port"]
    assert "<h1>Cart</h1>" in httpx.get(url.join("cart.html"), trust_env=False, verify=False).text
    origin = {"Origin": f"http://{url.host}:{url.port}"}
    assert daemon.http().get("/chats", headers=origin).status_code == 403
    assert "Can't listen" in daemon.run("chat", "preview", chat, "--port", url.port).stderr
    preview.send_signal(signal.SIGINT)
    assert preview.wait() == 0 and preview.stderr.read() == ""
