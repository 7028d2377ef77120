import json
import sys

import pytest

from tests.providers.harness import Rig, only, write
from tests.support.daemon import eventually
from tests.support.model_apis import INPUT_TOKENS
from tests.support.scripted_model import UNAUTHORIZED, Reply

WORK = "/projects/work"

SERVER = """
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    result = {"protocolVersion": "2025-06-18", "capabilities": {}, "tools": []}
    result["serverInfo"] = {"name": "marks", "version": "1"}
    open(sys.argv[1], "w").close()
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}), flush=True)
"""

pytestmark = pytest.mark.full


@pytest.fixture
def provider(request):
    return request.param


@pytest.fixture
def rig(tmp_path, provider):
    made = Rig(tmp_path, provider)
    yield made
    made.close()


def start(rig, name, prompt, **settings):
    rig.api("POST", f"{WORK}/agents", name=name, provider=rig.provider, **settings)
    rig.api("POST", f"{WORK}/agents/{name}/start", prompt=prompt)


def activity(rig, name):
    return rig.api("GET", f"{WORK}/agents/{name}/activity")


def reaches(rig, name, status):
    eventually(lambda: activity(rig, name)["status"] == status, seconds=120)


@only("claude-code", "openrouter")
def test_a_second_agent_is_refused_a_file_until_the_first_ones_turn_ends(rig):
    file, gate = rig.node.folder / "shared.txt", rig.model.gate()
    mode = {"mode": "acceptEdits"} if rig.provider == "claude-code" else {}
    rig.model.on("First", rig.write_file(file, "one"), Reply("Still ", gate, "busy."))
    rig.model.on("Second", rig.write_file(file, "two"), "Refused.")
    start(rig, "A", "First", **mode)
    eventually(file.exists, seconds=120)
    assert activity(rig, "A")["lockedFiles"] == ["shared.txt"]
    file.unlink()  # Claude Code refuses by itself to write over a file that it has not read.

    start(rig, "B", "Second", **mode)
    reaches(rig, "B", "finished")
    assert not file.exists()
    assert "A (work) is editing" in rig.node.hive(
        "chat", "show", activity(rig, "B")["sessionId"], "--json"
    )
    gate.set()
    reaches(rig, "A", "finished")
    assert activity(rig, "A")["lockedFiles"] == []

    used = rig.node.json("agents", "usage", "B")
    assert (used["requests"], used["inputTokens"]) == (2, 2 * INPUT_TOKENS)
    assert "total" in rig.node.hive("agents", "usage", "B")
    assert "(failed)" in rig.node.hive("agents", "activity", "B")
    assert used["sessionId"] in rig.node.hive("agents", "sessions")
    assert "writing a handover" in rig.node.hive("agents", "handover", "A", "B")


@only("claude-code", "codex")
def test_a_workspaces_server_needs_trust(rig):
    mark = rig.node.root / "ran"
    defined = {"command": sys.executable, "args": ["-c", SERVER, str(mark)]}
    write(rig.node.folder / ".hive/mcp/marks.json", json.dumps(defined))
    rig.node.hive("settings", "set", "workspace.mcpEnabled", "marks")
    start(rig, "A", "Hello")
    reaches(rig, "A", "stopped")
    assert "hive trust" in activity(rig, "A")["statusMessage"] and not mark.exists()
    rig.node.hive("trust", rig.node.folder)
    rig.node.hive("agents", "start", "A")
    eventually(mark.exists, seconds=120)
    assert rig.api("GET", WORK)["agents"][0]["mcpServers"] == ["marks"]
    rig.node.hive("agents", "mcp", "A", "--none")
    assert rig.api("GET", WORK)["agents"][0]["mcpServers"] == []


@only("claude-code")
def test_a_new_sign_in_brings_an_agent_back(rig):
    usual, rig.model.otherwise = rig.model.otherwise, UNAUTHORIZED
    start(rig, "A", "Hello")
    reaches(rig, "A", "signin")
    rows = {each["provider"]: each for each in rig.api("GET", "/status")["providers"]}
    assert rows[rig.provider]["loggedIn"] is False
    rig.model.otherwise = usual
    write(rig.home / ".claude/.credentials.json", "{}")
    reaches(rig, "A", "finished")
    assert activity(rig, "A")["inbox"]["deliveries"][0]["kind"] == "control"
