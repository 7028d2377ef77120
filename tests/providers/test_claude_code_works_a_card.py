"""The real Claude Code against the scripted model, driven as a user would."""

import psutil
import pytest

from tests.support.daemon import eventually
from tests.support.real_clis import REAL_CLI, connect
from tests.support.scripted_model import Call, Reply

pytestmark = REAL_CLI


@pytest.fixture
def node(daemon, model):
    return connect(daemon, model, "claude-code").init_repository()


def test_an_agent_edits_after_an_approval_and_moves_its_card_to_review(node, model):
    greeting = node.folder / "greeting.txt"
    model.on(
        "Add a greeting",
        Call("Write", file_path=str(greeting), content="Hello\n"),
        Call("hive_update_task", number=1, column="review", comment="Wrote greeting.txt"),
        "It is ready for review.",
    )
    node.hive("agents", "add", "Builder", "--provider", "claude-code")
    node.hive("tasks", "add", "Add a greeting")
    node.hive("tasks", "start", 1)
    chat = eventually(lambda: node.json("agents", "list")[0]["sessionId"])

    [approval] = eventually(lambda: node.json("chat", "show", chat)["approvals"])
    assert (approval["tool"], approval["input"]["content"]) == ("Write", "Hello\n")
    assert not greeting.exists()
    assert node.json("tasks", "show", 1)["column"] == "doing"
    node.hive("chat", "approve", chat)

    eventually(lambda: node.json("tasks", "show", 1)["column"] == "review")
    assert greeting.read_text() == "Hello\n"
    [comment] = node.json("tasks", "show", 1)["comments"]
    assert comment["text"] == "Wrote greeting.txt"
    assert "Builder" in comment["by"]


def test_a_chat_streams_and_resumes_after_the_daemon_is_killed(node, model):
    model.on("Remember heron", Reply("I will ", gate := model.gate(), "remember."))
    chat = node.hive("chat", "new", "--provider", "claude-code")

    sending = node.spawn("chat", "send", chat, "Remember heron")
    assert sending.stdout.read(6) == "I will"
    gate.set()
    assert sending.stdout.read() == " remember.\n"

    started = psutil.Process(node.discovery["pid"]).children(recursive=True)
    assert "claude" in [each.name() for each in started]
    node.kill()
    assert psutil.wait_procs(started, timeout=30)[1] == []

    assert node.hive("chat", "send", chat, "Which bird?") == "OK."
    # As the provider's own message, so it was resumed rather than retold.
    assert ("assistant", "I will remember.") in model.requests[-1].messages
