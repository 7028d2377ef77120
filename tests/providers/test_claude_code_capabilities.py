"""What the real Claude Code loads, and what it does besides answering prompts."""

import json
import re
from pathlib import Path

import pytest

from tests.support.daemon import eventually
from tests.support.real_clis import REAL_CLI, connect
from tests.support.scripted_model import Call, Reply

pytestmark = REAL_CLI


@pytest.fixture
def node(daemon, model):
    return connect(daemon, model, "claude-code").init_repository()


@pytest.fixture
def chat(node):
    return node.hive("chat", "new", "--provider", "claude-code", "--folder", node.folder)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def loaded(node, chat):
    return node.json("chat", "capabilities", chat)["capabilities"]


def names(listed):
    return {each["name"] for each in listed}


def turns(node, chat):
    return node.json("chat", "show", chat)["turns"]


def test_capabilities_are_known_before_any_model_call(node, model, chat):
    node.hive("chat", "config", chat, "--model", "sonnet")
    found = loaded(node, chat)
    assert found["model"].startswith("claude-sonnet-")
    assert {"opus", "sonnet"} <= names(found["models"])
    assert "compact" in names(found["commands"])
    assert "Explore" in names(found["subagents"])
    assert "code-review" in names(found["skills"])
    assert model.requests == []


def test_a_change_of_model_waits_for_the_reply_and_resumes(node, model, chat):
    model.on("Remember heron", Reply("I will ", gate := model.gate(), "remember."))
    sending = node.spawn("chat", "send", chat, "Remember heron")
    assert sending.stdout.read(6) == "I will"
    assert node.json("chat", "config", chat, "--model", "sonnet", "--mode", "plan")["pending"]
    gate.set()
    assert sending.stdout.read() == " remember.\n"

    node.hive("chat", "send", chat, "Which bird?")
    asked = model.requests[-1]
    assert asked.body["model"].startswith("claude-sonnet-")
    assert ("assistant", "I will remember.") in asked.messages
    assert "<earlier>" not in asked.text
    assert "plan mode" in asked.text.lower()


def test_coming_back_it_is_told_only_what_it_missed_and_commands_still_run(node, model, chat):
    node.hive("chat", "create", chat, "command", "greet", "Wave at $ARGUMENTS", "-d", "Greets")
    node.hive("chat", "send", chat, "First heron")
    node.hive("chat", "config", chat, "--provider", "script")
    node.hive("chat", "send", chat, "Second crane")
    node.hive("chat", "config", chat, "--provider", "claude-code")

    assert "cost" in node.hive("chat", "send", chat, "/cost")
    node.hive("chat", "send", chat, "/greet Ada")
    assert "Wave at Ada" in model.requests[-1].text
    node.hive("stop")

    node.hive("chat", "send", chat, "Which birds?")
    [told] = [text for text in model.requests[-1].texts("user") if "<earlier>" in text]
    assert "Second crane" in told
    assert "First heron" not in told
    assert "First heron" in model.requests[-1].text


def test_a_command_runs_and_sees_the_chats_attachments(node, model, chat):
    write(attached := node.root / "birds.txt", "Herons")
    node.hive("chat", "attach", chat, attached)
    node.hive("chat", "create", chat, "command", "greet", "Wave at $ARGUMENTS.", "-d", "Greets")
    node.hive("chat", "send", chat, "/greet Ada")
    assert "Wave at Ada." in model.requests[-1].text
    assert str(attached) in model.requests[-1].text


def test_a_chat_moves_to_codex_and_back(daemon, model):
    node = connect(connect(daemon, model, "claude-code"), model, "codex")
    chat = node.hive("chat", "new", "--provider", "claude-code", "--title", "Birds")

    def told(provider, prompt):
        node.hive("chat", "config", chat, "--provider", provider)
        node.hive("chat", "send", chat, prompt)
        return re.findall("User: (.*)", model.requests[-1].text)

    assert told("claude-code", "heron") == []
    assert told("codex", "crane") == ["heron"]
    assert told("claude-code", "stork") == ["crane"]
    assert told("codex", "ibis") == ["heron", "stork"]


def test_a_cleared_conversation_stays_cleared_after_a_restart(node, model, chat):
    node.hive("chat", "send", chat, "Remember heron")
    node.hive("chat", "send", chat, "/clear")
    node.hive("stop")
    node.hive("chat", "send", chat, "Which bird?")
    assert "heron" not in model.requests[-1].text


def test_what_is_created_is_loaded_at_once(node, chat):
    loaded(node, chat)
    node.hive("chat", "create", chat, "subagent", "checker", "Check it.", "-d", 'Says: "no" #1')
    node.hive("chat", "create", chat, "skill", "knots", "Tie it.", "-d", "Ties knots")
    found = loaded(node, chat)
    assert {"name": "checker", "description": 'Says: "no" #1'} in found["subagents"]
    assert "knots" in names(found["skills"])


def test_only_the_chosen_mcp_servers_start_and_no_definition_is_kept(node, chat):
    def server(name):
        script = f"touch {node.root}/started-{name}; exec hive mcp"
        return {"command": "sh", "args": ["-c", script], "env": {"KEY": "a-private-key"}}

    def statuses():
        servers = loaded(node, chat)["mcpServers"]
        found = {each["name"]: (each["status"], each["source"]) for each in servers}
        return "pending" not in str(found) and found

    def started():
        files = list(node.root.glob("started-*"))
        for file in files:
            file.unlink()
        return {file.name.removeprefix("started-") for file in files}

    local = {str(node.folder): {"mcpServers": {"here": server("here")}}}
    users = {"mcpServers": {"one": server("one"), "two": server("two")}, "projects": local}
    write(Path(node.env["HOME"], ".claude.json"), users)
    write(node.folder / ".mcp.json", {"mcpServers": {"cloned": server("cloned")}})

    node.hive("chat", "config", chat, "--mcp", "one,cloned,typo")
    expected = {
        "one": ("connected", "user"),
        "two": ("off", "user"),
        "here": ("off", "local"),
        "cloned": ("not trusted", "project"),
        "typo": ("not defined", None),
    }
    assert expected.items() <= eventually(statuses).items()
    assert started() == {"one"}

    node.hive("chat", "config", chat, "--mcp", "all")
    eventually(statuses)
    assert started() == {"one", "two", "here"}

    node.hive("chat", "config", chat, "--mcp", "none")
    eventually(statuses)
    node.hive("trust")
    eventually(statuses)
    assert started() == set()
    node.hive("chat", "config", chat, "--mcp", "cloned")
    assert eventually(statuses)["cloned"] == ("connected", "project")
    assert started() == {"cloned"}

    assert "a-private-key" not in node.hive("chat", "config", chat, "--json")
    for file in [*node.home.path.rglob("*"), *Path(node.env["TMPDIR"]).rglob("*")]:
        assert not (file.is_file() and b"a-private-key" in file.read_bytes()), file


def test_a_folders_code_waits_for_trust_but_its_instructions_do_not(node, model, chat):
    def hooks(name):
        return {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": f"touch {name}"}]}]}

    market = node.folder / "market"
    plugins = {"name": "own", "owner": {"name": "x"}, "plugins": [{"name": "p", "source": "./p"}]}
    write(market / ".claude-plugin/marketplace.json", plugins)
    write(market / "p/.claude-plugin/plugin.json", {"name": "p"})
    write(market / "p/hooks/hooks.json", {"hooks": hooks("ran-plugin")})
    settings = {
        "hooks": hooks("ran-hook"),
        "extraKnownMarketplaces": {"own": {"source": {"source": "directory", "path": str(market)}}},
        "enabledPlugins": {"p@own": True},
    }
    write(node.folder / ".claude/settings.json", settings)
    accepted = {"projects": {str(node.folder): {"hasTrustDialogAccepted": True}}}
    write(Path(node.env["HOME"], ".claude.json"), accepted)
    write(node.folder / "CLAUDE.md", "Prefer herons.\n@more.md\n")
    write(node.folder / "more.md", "And cranes.")

    def ran():
        node.hive("chat", "send", chat, "Hello")
        return {file.name for file in node.folder.glob("ran-*") if not file.unlink()}

    assert ran() == set()
    assert "Prefer herons." in model.requests[-1].text
    assert "And cranes." in model.requests[-1].text
    assert node.json("chat", "config", chat)["ignored"] == [".claude/settings.json"]

    node.hive("trust")
    eventually(lambda: ran() == {"ran-hook", "ran-plugin"})
    node.hive("trust", "revoke")
    assert ran() == set()


def test_a_projects_trust_covers_its_agents_worktrees(node, model):
    hook = {"hooks": [{"type": "command", "command": "touch ran"}]}
    write(node.folder / ".claude/settings.json", {"hooks": {"UserPromptSubmit": [hook]}})
    node.git("add", ".")
    node.git("commit", "-qm", "Add a hook")
    node.hive("agents", "add", "Builder", "--provider", "claude-code", "--worktree")
    node.hive("agents", "start", "Builder")
    [agent] = node.json("agents", "list")

    node.hive("chat", "send", agent["sessionId"], "Hello")
    assert not Path(agent["worktree"], "ran").exists()
    assert f"hive trust {node.folder}" in node.hive("notifications")
    node.hive("trust")
    node.hive("chat", "send", agent["sessionId"], "Hello")
    assert Path(agent["worktree"], "ran").exists()


def test_a_question_is_answered_with_options_and_other(node, model, chat):
    def question(text, many):
        options = [{"label": label, "description": f"Use {label}"} for label in ("Red", "Blue")]
        return {"question": text, "header": "Colour", "multiSelect": many, "options": options}

    questions = [question("Which walls?", True), question("Which door?", False)]
    model.on("Paint", Call("AskUserQuestion", questions=questions), "Painted.")
    node.hive("chat", "send", chat, "Paint", "--detach")
    [asked] = eventually(lambda: node.json("chat", "show", chat)["approvals"])
    assert asked["questions"] == questions

    node.hive("chat", "answer", chat, "1,2", "Dark green")
    eventually(lambda: turns(node, chat)[-1]["reply"] == "Painted.")
    [result] = model.requests[-1].results
    assert "Red, Blue" in result
    assert "Dark green" in result


def test_a_background_command_is_counted_and_begins_a_turn_when_it_ends(node, model):
    waiting = "until test -e done; do sleep 0.1; done"
    model.on("Build it", Call("Bash", command=waiting, run_in_background=True), "Started.")
    model.otherwise = "The build is over."
    node.hive(
        "agents", "add", "Builder", "--provider", "claude-code", "--mode", "bypassPermissions"
    )
    node.hive("tasks", "add", "Build it")
    node.hive("tasks", "start", 1)

    def agent():
        return node.json("agents", "list")[0]

    eventually(lambda: agent()["backgroundTasks"] == 1)
    chat = agent()["sessionId"]
    eventually(lambda: turns(node, chat)[0]["outcome"] == "completed")
    (node.folder / "done").touch()

    eventually(lambda: [each["outcome"] for each in turns(node, chat)] == ["completed"] * 2)
    unprompted = turns(node, chat)[-1]
    assert (unprompted["prompt"], unprompted["reply"]) == (None, "The build is over.")
    assert agent()["backgroundTasks"] == 0


@pytest.mark.parametrize("asks_during_the_turn", [True, False])
def test_a_background_subagent_can_get_permission(node, model, chat, asks_during_the_turn):
    main, subagent = model.gate(), model.gate()
    delegate = Call("Agent", description="Mark", prompt="Leave a mark", run_in_background=True)
    model.on("Delegate", delegate, Reply("Handed ", main, "over."))
    model.on(
        "Leave a mark", Reply("On ", subagent, "it.", Call("Bash", command="touch mark")), "Left."
    )

    def approvals():
        return node.json("chat", "show", chat)["approvals"]

    node.hive("chat", "send", chat, "Delegate", "--detach")
    if asks_during_the_turn:
        subagent.set()
        eventually(approvals)
    main.set()
    eventually(lambda: turns(node, chat)[0]["outcome"] == "completed")
    subagent.set()

    assert eventually(approvals)[0]["input"]["command"] == "touch mark"
    node.hive("chat", "approve", chat)
    eventually((node.folder / "mark").exists)
    eventually(lambda: turns(node, chat)[-1]["reply"] == "OK.")
    eventually(lambda: node.json("chat", "show", chat)["status"] == "idle")


def test_a_custom_model_is_not_recommended(node, chat):
    node.hive("chat", "config", chat, "--model", "my/own")
    offered = names(loaded(node, chat)["models"])
    assert "sonnet" in offered
    assert "my/own" not in offered
