from hive_cli.commands.chat_settings import mcp_choice


def test_mcp_takes_names_all_or_none():
    assert mcp_choice(None) == {}
    assert mcp_choice(["a, b", "c"]) == {"mcpServers": ["a", "b", "c"]}
    assert mcp_choice(["All"]) == {"mcpServers": None}
    assert mcp_choice(["none"]) == {"mcpServers": []}


def test_configuring_creating_and_trusting(daemon):
    (daemon.folder / ".mcp.json").write_text("{}")
    chat = daemon.hive("chat", "new", "--folder", daemon.folder)
    changed = daemon.run(
        "chat", "config", chat, "--model", "opus", "--mcp", "a", "--save-as-default"
    )
    assert "Model: opus" in " ".join(changed.stdout.split())
    assert f"hive trust {daemon.folder}" in changed.stderr
    assert daemon.json("chat", "config", daemon.hive("chat", "new"))["mcpServers"] == ["a"]

    daemon.hive("trust")
    assert daemon.hive("trust", "list").split("\t")[0] == str(daemon.folder)
    assert daemon.run("chat", "config", chat).stderr == ""
    daemon.hive("trust", "revoke", daemon.folder)
    assert daemon.hive("trust", "list") == ""

    path = daemon.hive("chat", "create", chat, "command", "hi", "-", "-d", "Greets", input="Wave.")
    assert path == f"{daemon.env['HOME']}/.claude/commands/hi.md"
    assert daemon.hive("chat", "assets", chat) == f"command\thi\tGreets\t{path}"
    daemon.hive("chat", "remove-asset", chat, "command", "hi", "--yes")
    assert daemon.hive("chat", "assets", chat) == ""
