import json
import subprocess

import pytest

from tests.support.real_clis import PROGRAMS, REAL_CLI, connect
from tests.support.scripted_model import Call

CODEX = "mcp_servers.hive"
# Each one's file, something of the user's own in it, and how to run one prompt.
CLIS = {
    "claude-code": (
        ".claude.json",
        '{"mcpServers": {"mine": {"command": "true", "args": ["kept"]}}}',
        ["--allowedTools=mcp__hive", "-p"],
    ),
    "codex": (
        ".codex/config.toml",
        '# kept\n[mcp_servers.mine]\ncommand = "true"\n',
        [
            "exec",
            "-c",
            f"{CODEX}.required=true",
            "-c",
            f"{CODEX}.default_tools_approval_mode=approve",
        ],
    ),
    "opencode": (".config/opencode/opencode.jsonc", '{\n// kept\n"username": "me"\n}', ["run"]),
}


def test_it_says_what_is_missing_and_prints_an_entry_with_no_token(daemon):
    assert "--print" in daemon.run("mcp", "install").stderr
    assert "`codex` is not on PATH" in daemon.run("mcp", "install", "Codex").stderr
    entry = json.loads(daemon.hive("mcp", "install", "--print"))["mcpServers"]["hive"]
    assert entry["env"]["HIVE_API_TOKEN_FILE"] == str(daemon.home.workspace_token)


@pytest.mark.parametrize("cli", [pytest.param(each, marks=REAL_CLI) for each in CLIS])
def test_a_users_own_cli_reaches_the_board(daemon, model, cli):
    name, own, one_prompt = CLIS[cli]
    node = connect(daemon, model, cli).init_repository()
    (config := node.root / "home" / name).parent.mkdir(parents=True, exist_ok=True)
    with config.open("a") as file:
        file.write(own)

    for _ in range(2):
        assert node.json("mcp", "install") == {"installed": [cli]}
    written = config.read_text()
    assert "kept" in written
    assert written.count("HIVE_API_TOKEN_FILE") == 1
    assert node.hive("token") not in written

    # Claude Code keeps a server's tools behind its tool search, so the model must name it in full.
    tool = "mcp__hive__" * (cli == "claude-code") + "hive_create_task"
    model.on("Add a card", Call(tool, title="From outside"), "Done.")
    command = [PROGRAMS[cli], *one_prompt, "Add a card"]
    subprocess.run(
        command, env=node.env, cwd=node.folder, stdin=subprocess.DEVNULL, check=True, timeout=200
    )
    [card] = node.json("tasks", "list")
    assert node.json("tasks", "show", card["number"])["createdBy"] == "Agent API"
