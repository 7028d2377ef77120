"""The real Claude Code, as the Assistant and as the agent that it directs."""

import pytest

from tests.support.daemon import eventually
from tests.support.real_clis import REAL_CLI, connect
from tests.support.scripted_model import Call, Reply

pytestmark = REAL_CLI


@pytest.fixture
def node(daemon, model):
    return connect(daemon, model, "claude-code").init_repository()


def test_it_adds_an_agent_starts_a_card_and_is_woken_when_that_finishes(node, model):
    project = node.json("projects", "list")[0]["name"]
    model.on(
        "Get the greeting done",
        Call("hive_add_agent", project=project, name="Builder"),
        Call("hive_start_task", number=1, agent="Builder"),
        Call("hive_wait_for_agents", wake=True),
        "Builder is on it.",
    )
    model.on(
        "1 task (",
        Call("hive_inbox"),
        Call("hive_update_task", number=1, column="review", comment="Greeted"),
        Reply("The greeting ", working := model.gate(), "is written."),
    )
    model.on("1 wake (", Call("hive_inbox"), lambda asked: f"I heard: {asked.messages[-1][1]}")
    node.hive("tasks", "add", "Add a greeting")

    assert node.hive("assistant", "send", "Get the greeting done") == "Builder is on it."
    assert node.json("assistant", "status")["status"] == "watching"
    working.set()

    chat = node.json("assistant", "status")["sessionId"]
    eventually(lambda: "I heard" in node.hive("chat", "show", chat))
    assert 'finished: "The greeting is written."' in node.hive("chat", "show", chat)
    assert node.json("tasks", "show", 1)["column"] == "review"
    assert [each["kind"] for each in node.json("assistant", "activity")] == [
        "add-agent",
        "start-task",
    ]


def test_it_asks_before_stopping_a_busy_agent(node, model):
    project = node.json("projects", "list")[0]["name"]
    model.on("Work on", Reply("Working", model.gate()))
    model.on("Stop it", Call("hive_stop_agent", project=project, agent="B", reason="Slow"), "Done.")
    node.hive("agents", "add", "B")
    node.hive("agents", "start", "B", "--prompt", "Work on")

    sending = node.spawn("assistant", "send", "Stop it")
    eventually(lambda: node.json("assistant", "status")["status"] == "waiting")
    assert node.json("agents", "show", "B")["status"] == "working"
    node.hive("assistant", "approve")
    assert sending.wait(60) == 0
    assert node.json("agents", "show", "B")["status"] == "stopped"


def test_it_gets_more_tools_when_its_level_is_raised(node, model):
    node.hive("settings", "set", "assistant.control", "look")
    node.hive("assistant", "send", "Hello")
    assert "mcp__hive__hive_add_agent" not in model.requests[-1].tools

    node.hive("settings", "set", "assistant.control", "agents")
    model.on("Add one", Call("mcp__hive__hive_add_agent", project=":here", name="B"), "Added.")
    node.hive("assistant", "send", "Add one")
    assert [each["name"] for each in node.json("agents", "list")] == ["B"]
