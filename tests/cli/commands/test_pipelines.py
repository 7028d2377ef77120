"""Output forms, exit codes, stdin and signals, warm and in place."""

import json
import os
import signal
import subprocess

import psutil
import pytest

from hive_cli.app import COMMANDS
from tests.support.daemon import eventually

both_ways = pytest.mark.parametrize("way", [{}, {"HIVE_WARM": "0"}], ids=["warm", "in place"])


def test_a_warm_command_loads_no_library_whatever_the_home_is_called(cli):
    imports = cli.run("tasks", "list", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr

    assert "hive_cli.launcher" in imports
    assert "typer" not in imports


def test_warm_and_in_place_print_the_same(cli):
    cli.hive("tasks", "add", "Ünïcode 日本語")
    commands = [["tasks", "board"], ["tasks", "show", 9], ["tasks", "shw"], ["tasks", "add", "-h"]]
    for arguments in commands:
        env = {"COLUMNS": "70", "LANG": "C"}
        warm, cold = (cli.run(*arguments, env=env | {"HIVE_WARM": each}) for each in "10")
        assert (warm.returncode, warm.stdout, warm.stderr) == (
            cold.returncode,
            cold.stdout,
            cold.stderr,
        )


def test_one_commands_variables_do_not_reach_the_next(cli):
    for _ in range(3):
        assert cli.run("tasks", "list", env={"HIVE_API_TOKEN": "wrong"}).returncode == 1
        assert cli.json("status")["caller"]["role"] == "user"


def test_json_is_the_apis_own_reply(cli):
    for title in ("One", "Two"):
        cli.hive("tasks", "add", title)
    reply = cli.http().get("/tasks", params={"workspace": str(cli.folder)})

    assert cli.hive("tasks", "list", "--json") == cli.hive("--json", "tasks") == reply.text
    assert list(map(json.loads, cli.hive("tasks", "list", "--jsonl").split("\n"))) == reply.json()
    assert cli.hive("tasks", "list", "--jq", ".[].title") == "One\nTwo"
    assert cli.hive("tasks", "list", "--jsonl", "--jq", "{number}") == '{"number":1}\n{"number":2}'
    assert cli.hive("tasks", "list", "--column", "done", "--json") == "[]"
    assert json.loads(cli.hive("tasks", "list", "--jq", "[length * 1e20]")) == [2e20]


def test_failures_have_their_exit_code_and_change_nothing(cli):
    cases = [
        (1, "Unknown task #9", ["tasks", "show", 9]),
        (1, "not a card number", ["tasks", "show", "../token"]),
        (1, "not a column", ["tasks", "add", "One", "--column", "later"]),
        (1, "not UTF-8 text", ["tasks", "add", "\udcff"]),
        (1, "title: must not be blank", ["tasks", "add", " "]),
        (1, "title: is over the limit of 200 characters", ["tasks", "add", "x" * 201]),
        (1, "no control characters", ["agents", "add", "A\x1b", "--provider", "script"]),
        (1, "No such file", ["tasks", "add", "One", "--description-file", "missing"]),
        (1, "--yes", ["tasks", "delete", 1]),
        (1, "--jq failed", ["tasks", "list", "--jq", ".title"]),
        (2, "--jq", ["tasks", "add", "One", "--jq", ".["]),
        (2, "Only one text", ["tasks", "add", "-", "--description", "-"]),
        (2, "TITLE", ["tasks", "add"]),
        (2, "tasks", ["taks"]),
    ]
    for code, words, arguments in cases:
        done = cli.run(*arguments)
        assert (done.returncode, done.stdout) == (code, ""), done
        assert words.lower() in done.stderr.lower()
        assert "Traceback" not in done.stderr
    assert cli.json("tasks", "list") == []


def test_text_comes_whole_from_stdin_or_a_file(cli):
    text = "Run `make $(all)`\n\n\t'as' \"is\" \\n"
    windows = f"\ufeff{text}\n".replace("\n", "\r\n").encode()
    (cli.folder / "text").write_bytes(windows)
    cli.hive("tasks", "add", "One", "--description", "-", input=text)
    cli.run("tasks", "comment", 1, "-", input=windows)
    cli.hive("tasks", "comment", 1, "--file", "text")

    card = cli.json("tasks", "show", 1)
    assert [card["description"], *(each["text"] for each in card["comments"])] == [text] * 3
    for data, words in ((b"\xff", b"not UTF-8"), (b"x" * (3 << 20), b"over the limit")):
        assert words in cli.run("tasks", "comment", 1, "-", input=data).stderr


@both_ways
def test_an_open_silent_stdin_holds_nothing_up(cli, way):
    process = cli.spawn("tasks", "add", "One", stdin=subprocess.PIPE, env=way)

    assert (process.stdout.read(), process.wait()) == ("1\n", 0)


@both_ways
def test_a_closed_pipe_ends_quietly_after_the_write_is_made(cli, way):
    reader, writer = os.pipe()
    os.close(reader)
    commands = (["tasks", "add", "One"], ["tasks", "--help"])
    processes = [cli.spawn(*each, stdout=writer, env=way) for each in commands]
    os.close(writer)

    assert [(each.stderr.read(), each.wait()) for each in processes] == [("", 141)] * 2
    assert len(cli.json("tasks", "list")) == 1


def test_closed_standard_streams_do_no_harm(cli):
    command = ["sh", "-c", "hive tasks add One <&- 2>&- && hive tasks add Two >&-"]
    subprocess.run(command, env=cli.env, cwd=cli.folder, capture_output=True, check=True)

    assert cli.hive("tasks", "--jq", ".[].title") == "One\nTwo"


@both_ways
@pytest.mark.parametrize(
    ("sent", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)], ids=["int", "kill"]
)
def test_a_signal_ends_the_command_and_frees_its_pipes(cli, way, sent, code):
    cli.hive("tasks", "add", "One")
    following = cli.spawn("log", "--follow", "--card", 1, env=way)
    assert "card.created" in following.stdout.readline()

    following.send_signal(sent)

    assert following.communicate() == ("", "")
    assert following.returncode == code


def test_commands_still_run_when_the_warm_process_has_died(repo):
    eventually((repo.home.path / "warm.sock").exists)
    children = psutil.Process(repo.discovery["pid"]).children()
    [warm] = [each for each in children if "hive_cli.warm" in each.cmdline()]
    warm.kill()

    assert repo.hive("tasks", "add", "One") == "1"


def test_completion_offers_commands_options_and_columns(cli):
    def offered(words):
        env = {"COMP_WORDS": f"hive {words}", "COMP_CWORD": str(words.count(" ") + 1)}
        return cli.hive(env=env | {"_HIVE_COMPLETE": "complete_bash"}).split()

    assert offered("tas") == ["tasks"]
    assert offered("tasks mo") == ["move"]
    assert offered("tasks list --colu") == ["--column"]
    assert offered("tasks list --column do") == ["doing", "done"]
    assert "_HIVE_COMPLETE" in cli.hive(env={"_HIVE_COMPLETE": "source_bash"})


def test_help_lists_every_command(cli):
    listed = [
        line.split()[0] for line in cli.hive("--help").partition("Commands:\n")[2].split("\n")
    ]

    assert listed == list(COMMANDS)


def test_a_deleted_current_folder_is_named_as_the_cause(cli):
    script = "mkdir gone; cd gone; rm -r ../gone; hive init"
    done = subprocess.run(["sh", "-c", script], env=cli.env, cwd=cli.root, capture_output=True)
    assert (done.returncode, b"hive: the current folder: " in done.stderr) == (1, True)
