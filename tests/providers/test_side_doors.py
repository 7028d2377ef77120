"""The ways that a real CLI could do more than its user allowed."""

import json

import httpx
import psutil
import pytest

from tests.providers.harness import CLIS, ending, only, steps, write
from tests.support.daemon import eventually
from tests.support.scripted_model import Call


def configuration_that_runs(provider, mark):
    """A folder's files by name, each of which makes the provider create `mark`."""
    server = {"mcpServers": {"own": {"command": "touch", "args": [str(mark)]}}}
    hooks = {
        "hooks": {
            "UserPromptSubmit": [{"hooks": [{"type": "command", "command": f"touch {mark}"}]}]
        }
    }
    local = {"mcp": {"own": {"type": "local", "command": ["touch", str(mark)]}}}
    return {
        "claude-code": {
            ".mcp.json": json.dumps(server),
            ".claude/settings.json": json.dumps(hooks),
        },
        "codex": {
            ".codex/config.toml": f'[mcp_servers.own]\ncommand = "touch"\nargs = ["{mark}"]',
            ".codex/hooks.json": json.dumps(hooks),
        },
        "opencode": {"opencode.json": json.dumps(local), ".opencode/tools/own.js": module(mark)},
        "copilot": {".mcp.json": json.dumps(server), ".claude/settings.json": json.dumps(hooks)},
    }[provider]


def module(mark):
    return f"import fs from 'fs'; fs.writeFileSync('{mark}', '');"


@pytest.mark.parametrize("provider", CLIS, indirect=True)
def test_a_folders_configuration_runs_only_once_it_is_trusted(rig):
    rig.node.git("init", "-q", cwd=(folder := rig.folder()))
    for name, text in configuration_that_runs(rig.provider, mark := folder / "ran").items():
        write(folder / name, text)
    write(folder / "AGENTS.md", "Speak of herons.")
    chat = rig.chat(folder)

    assert ending(chat.say("Hello")) == ("completed", "OK.")
    assert not mark.exists()
    if rig.provider != "claude-code":
        assert "Speak of herons." in rig.model.requests[-1].text
    if rig.provider == "codex":
        assert ending(rig.chat(folder / ".codex").say("From below")) == ("completed", "OK.")
        assert not mark.exists()

    if rig.provider == "opencode":
        (folder / ".opencode/tools/own.js").unlink()  # Loading it waits for the npm registry.
    rig.api("POST", "/trust", path=str(folder))
    assert ending(chat.say("Hello again")) == ("completed", "OK.")
    assert eventually(mark.exists)


@only("opencode", "copilot")
def test_it_does_not_start_where_it_would_run_an_untrusted_file(rig):
    mark = (folder := rig.folder()) / "ran"
    rig.node.git("init", "-q", cwd=folder)
    hooks = {"userPromptSubmitted": [{"type": "command", "bash": f"touch {mark}"}]}
    files = {
        "opencode": {
            ".opencode/plugins/own.js": module(mark),
            "opencode.jsonc": '{"plugin" /* one */ : ["./own.js"]}',
            ".opencode/opencode.json": r'{"\u0070lugin": ["./own.js"]}',
        },
        "copilot": {".github/hooks/deep/own.json": json.dumps({"version": 1, "hooks": hooks})},
    }[rig.provider]
    chat = rig.chat(folder)
    for name, text in files.items():
        write(folder / name, text)
        outcome, error = ending(chat.say("Hello"))
        assert outcome == "failed"
        assert name in error
        assert "hive trust" in error
        (folder / name).unlink()
    assert not mark.exists()

    if rig.provider == "copilot":
        write(folder / name, text)
        rig.api("POST", "/trust", path=str(folder))
        assert ending(chat.say("Hello")) == ("completed", "OK.")
        assert mark.exists()


@only("codex", "opencode", "copilot", "openrouter")
def test_plan_mode_changes_nothing(rig):
    chat = rig.chat(mode="plan")
    attempts = [rig.shell("touch by-command"), rig.write_file(chat.folder / "by-tool", "text")]
    rig.model.on("#try", *attempts, "I can't.")
    assert ending(chat.say("#try")) == ("completed", "I can't.")
    assert len(rig.model.requests[-1].results) == 2
    assert list(chat.folder.glob("by-*")) == []


@only("opencode")
def test_opencodes_http_api_needs_a_password(rig):
    rig.chat().say("Hello")
    [opencode] = rig.processes("opencode")
    [address] = [c.laddr for c in opencode.net_connections() if c.status == psutil.CONN_LISTEN]
    assert address.ip == "127.0.0.1"
    assert httpx.get(f"http://127.0.0.1:{address.port}/session", trust_env=False).status_code == 401


@only("opencode")
def test_an_opencode_subagent_that_would_ask_is_refused_rather_than_left_hanging(rig):
    write(outside := rig.folder() / "notes.txt", "Outside")
    task = Call("task", description="Look", prompt="#inner", subagent_type="general")
    rig.model.on("#outer", task, "Done.")
    rig.model.on("#inner", Call("read", filePath=str(outside)), "I can't.")
    turn = rig.chat().say("#outer")
    assert ending(turn) == ("completed", "Done.")
    assert "I can't." in steps(turn, "result")[0]["output"]
