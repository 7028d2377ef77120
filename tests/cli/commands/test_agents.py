"""Agents and chats on the `script` provider."""

import subprocess

import psutil

from tests.support.daemon import eventually
from tests.support.liveness import ended

SERVER = "sleep 600 >/dev/null 2>&1 & echo $! > pid"


def grandchild(cli):
    file = cli.folder / "pid"
    return psutil.Process(int(eventually(lambda: file.exists() and file.read_text())))


def status(cli, name="Ann"):
    return cli.json("agents", "show", name)["status"]


def test_stopping_an_agent_ends_what_it_started_and_stalls_its_card(cli):
    model = cli.scenario(f"[[turn]]\nsteps = [{{ run = '{SERVER}; sleep 3600' }}]")
    cli.hive("agents", "add", "Ann", "--provider", "script", "--model", model)
    cli.hive("tasks", "add", "Serve")
    assert cli.hive("tasks", "start", 1) == "Started #1 on Ann."
    server = grandchild(cli)
    assert status(cli) == "working"
    assert cli.run("agents", "start", "Ann").returncode == 1

    assert cli.hive("agents", "stop", "ann") == "Stopped ann."

    eventually(lambda: ended(server))
    assert cli.json("tasks", "show", 1)["stalled"] == "Ann isn't running."
    conversation = cli.json("agents", "show", "Ann")["lastSessionId"]
    assert cli.hive("agents", "start", "Ann", "--resume") == conversation
    assert cli.hive("agents", "remove", "Ann", "--yes") == "Removed Ann."
    assert cli.hive("agents", "list") == ""


def test_exec_runs_a_command_as_the_agent_and_gives_its_exit_code(cli):
    cli.hive("agents", "add", "Ann", "--provider", "script")
    script = 'hive tasks add "$(cat)" --column doing; echo "$HIVE_AGENT $HIVE_PROJECT"; exit 7'

    done = cli.run("agents", "exec", "Ann", "--", "sh", "-c", script, input="Mine")

    assert (done.returncode, done.stdout) == (7, "1\nAnn work\n")
    card = cli.json("tasks", "show", 1)
    assert (card["title"], card["createdBy"], card["agentName"]) == ("Mine", "Ann (work)", "Ann")
    assert status(cli) == "stopped"
    missing = cli.run("agents", "exec", "Ann", "--", "no-such-program")
    assert (missing.returncode, status(cli)) == (127, "stopped")


def test_stopping_an_exec_session_ends_its_command_and_grandchildren(cli):
    cli.hive("agents", "add", "Ann", "--provider", "script")
    held = cli.spawn("agents", "exec", "Ann", "--", "sh", "-c", f"({SERVER}); exec sleep 3600")
    server = grandchild(cli)

    cli.hive("agents", "stop", "Ann")

    assert held.wait() == 143
    eventually(lambda: ended(server))


def test_a_killed_exec_ends_its_session(cli):
    cli.hive("agents", "add", "Ann", "--provider", "script")
    script = "echo ready; exec cat"
    held = cli.spawn("agents", "exec", "Ann", "--", "sh", "-c", script, stdin=subprocess.PIPE)
    held.stdout.readline()

    held.kill()

    eventually(lambda: status(cli) == "stopped")


def test_a_chat_streams_asks_fails_and_stops(cli):
    model = cli.scenario("""
        [[turn]]
        match = "touch (?P<file>.+)"
        steps = [{ run = 'touch "$file"', approve = true }, { say = "Over." }]
        [[turn]]
        match = "wait"
        steps = [{ say = "Waiting." }, { sleep = 3600 }]
        [[turn]]
        steps = [{ fail = "No idea." }]
    """)
    chat = cli.hive("chat", "new", "--provider", "script", "--model", model, "--folder", ".")

    for verb in ("deny", "approve"):
        sending = cli.spawn("chat", "send", chat, f"touch {verb}")
        eventually(lambda: cli.json("chat", "show", chat)["approvals"])
        cli.hive("chat", verb, chat)
        reply, notices = sending.communicate()
        assert (reply, sending.returncode, "hive chat approve" in notices) == ("Over.\n", 0, True)
    assert [each.name for each in cli.folder.glob("[a-z]*")] == ["approve"]

    failed = cli.run("chat", "send", chat, "-", input="What?")
    assert (failed.returncode, "No idea." in failed.stderr) == (1, True)
    sending = cli.spawn("chat", "send", chat, "wait")
    assert sending.stdout.readline() == "Waiting.\n"
    cli.hive("chat", "stop", chat)
    assert sending.wait() == 1

    outcomes = [turn["outcome"] for turn in cli.json("chat", "show", chat)["turns"]]
    assert outcomes == ["completed", "completed", "failed", "stopped"]
    assert chat in cli.hive("chat", "list")


def test_a_verdict_with_two_texts_is_refused(cli):
    refused = cli.run("tasks", "review", 1, "fail", "One", "--comment", "Two")

    assert (refused.returncode, "text once" in refused.stderr) == (2, True)
