"""A chat on the real Claude Code, across three daemons in namespaces of their own."""

import socket
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from tests.support.chats import files_holding
from tests.support.daemon import eventually
from tests.support.namespaces import Machine, Switch
from tests.support.real_clis import REAL_CLI, connect
from tests.support.scripted_model import Call, ScriptedModel

pytestmark = [*REAL_CLI, pytest.mark.as_root]

PORT = 47822


@pytest.fixture
def switch():
    with closing(Switch()) as made:
        yield made


@pytest.fixture
def machines(tmp_path, switch):
    """The desk and the laptop dial the server, and reach each other only through it."""
    with ExitStack() as stack:
        made = {}
        for name in ("server", "desk", "laptop"):
            made[name] = machine = stack.enter_context(closing(Machine(tmp_path / name)))
            machine.model = machine.inside(stack.enter_context, machine.inside(ScriptedModel))
            machine.inside(connect, machine, machine.model, "claude-code")
            machine.hive("settings", "set", "runtime.allowRoot", "on")
        server, *others = made.values()
        switch.publish(server, PORT, others)
        for name in ("desk", "laptop"):
            code = server.hive(
                "cluster", "invite", "--listen", f"127.0.0.1:{PORT}", "--name", "server"
            )
            made[name].hive("cluster", "join", code, "--name", name)
        yield made.values()


def say(machine, chat, text, *calls):
    """Gives the last request that this machine's model got."""
    machine.model.on(text, *calls, f"Done: {text}.")
    assert machine.hive("chat", "send", chat, text) == f"Done: {text}."
    return machine.model.requests[-1]


def folder(machine, chat):
    return Path(machine.json("chat", "show", chat)["folder"])


def prompts(machine, chat):
    shown = machine.json("chat", "show", chat)
    return [each["prompt"] for each in shown["turns"] if each["outcome"] == "completed"]


def level(*machines):
    for machine in (*machines, *machines[:-1]):
        eventually(lambda: machine.run("cluster", "sync").returncode == 0, 90)  # noqa: B023


def test_a_chat_moves_between_machines_and_through_a_partition(machines, switch):
    server, desk, laptop = machines
    with pytest.raises(ConnectionRefusedError):
        laptop.inside(socket.create_connection, desk.model.server_address)
    chat = desk.hive(
        "chat", "new", "--provider", "claude-code", "--mode", "acceptEdits", "--title", "Trip"
    )
    write = Call("Write", file_path=str(folder(desk, chat) / "plan.md"), content="See the belfry")
    say(desk, chat, "plan Ghent", write)
    level(desk, laptop)

    # Carried: the model gets its own earlier messages and tool call, not a retelling.
    read = Call("Read", file_path="plan.md")
    asked = say(laptop, chat, "check the plan", read)
    assert "Done: plan Ghent." in asked.texts("assistant") and "<earlier>" not in asked.text
    assert len(asked.results) == 2 and "See the belfry" in asked.results[-1]
    assert folder(laptop, chat).is_relative_to(laptop.root)
    level(laptop, desk)

    say(desk, chat, "add a boat trip")
    level(desk, laptop)
    switch.cut_off(laptop)
    say(desk, chat, "book a hotel")
    # The desk can't be asked, so the turn that the laptop's provider lacks is retold.
    write = Call("Write", file_path=str(folder(laptop, chat) / "train.md"), content="Pack a coat")
    asked = say(laptop, chat, "list luggage", write)
    retold = asked.text.partition("<earlier>")[2]
    assert "Done: check the plan." in asked.texts("assistant")
    assert "add a boat trip" in retold and "book a hotel" not in asked.text
    assert "list luggage" not in prompts(server, chat)

    switch.heal()
    level(laptop, desk)
    everything = prompts(server, chat)
    assert everything[:3] == ["plan Ghent", "check the plan", "add a boat trip"]
    assert sorted(everything[3:]) == ["book a hotel", "list luggage"]
    assert prompts(desk, chat) == prompts(laptop, chat) == everything
    asked = say(server, chat, "sum up", Call("Read", file_path="train.md"))
    assert all(f"Done: {each}." in asked.text for each in everything)
    assert "Pack a coat" in asked.results[-1]

    skill = server.root / "skill.md"
    skill.write_text("Travel light.")
    server.hive(
        "chat", "create", chat, "skill", "packing", "--description", "Packing", "--file", skill
    )
    eventually(Path(laptop.env["HOME"], ".claude/skills/packing/SKILL.md").exists)
    level(laptop, desk)
    assert len({each.json("log", "verify")["digest"] for each in machines}) == 1

    switch.cut_off(laptop)
    desk.hive("chat", "delete", chat, "--yes")
    say(laptop, chat, "one more thing")
    switch.heal()
    level(laptop, desk)
    for machine in machines:
        for text in ("plan Ghent", "one more thing"):
            eventually(lambda: not files_holding(machine.home.path, text))  # noqa: B023
        assert files_holding(Path(machine.env["HOME"], ".claude/projects"), "Ghent") == []
