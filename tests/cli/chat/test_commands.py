import base64
import json
import signal

from hive_cli.invocation import Invocation, Process
from hive_cli.output import Output
from hive_cli.turn_view import TurnPrinter
from tests.support.daemon import eventually
from tests.support.terminal import ENTER, ctrl

REPLY = "# Plan\n\nIt is **done**.\n\n```python\ndef f(): pass\n```\nThe end."


def test_a_pipe_gets_only_the_reply(node, chat):
    done = node.run("chat", "send", chat, "explain")
    assert (done.returncode, done.stdout, done.stderr) == (0, f"{REPLY}\n", "")
    assert not node.view(chat)["unread"]
    assert node.json("chat", "send", chat, "hi")["reply"] == "Echo: hi"
    failed = node.run("chat", "send", chat, "fail")
    assert (failed.returncode, failed.stdout, failed.stderr) == (1, "Half.\n", "hive: It broke.\n")


def test_ask_takes_stdin_and_continues(node):
    assert node.hive("ask", "review this", "-", input="a diff\n") == "Echo: review this\n\na diff"
    assert node.hive("ask", "--continue", "more") == "Echo: more"
    assert [prompt for prompt, _ in node.prompts(":latest")] == ["review this\n\na diff", "more"]
    assert node.run("ask", "-c", "--provider", "script", "x").returncode == 2


def test_a_refused_ask_leaves_no_chat(node):
    before = node.hive("chat", "list")
    refused = node.run("ask", "look", "--file", "missing.txt")
    assert refused.returncode == 1
    assert "missing.txt" in refused.stderr
    assert node.hive("chat") == before


def test_files_come_by_name_or_from_stdin(node, chat):
    (node.folder / "a.txt").write_text("named")
    node.hive("chat", "send", chat, "--file", "a.txt", "--file", "-", input="piped")
    view = node.view(chat)
    saved = (node.root / view["folder"] / each["path"] for each in view["turns"][0]["files"])
    assert [each.read_text() for each in saved] == ["named", "piped"]


def test_an_approval_with_no_terminal_says_how_to_give_it(node, chat):
    sending = node.spawn("chat", "send", chat, "run")
    said = "".join(sending.stderr.readline() for _ in range(5))
    assert "# the second line" in said
    assert f"hive chat approve {chat}" in said
    assert f"hive chat approve {chat}" in node.hive("chat", "show", chat)
    node.hive("chat", "approve", chat)
    assert (sending.stdout.read(), sending.wait()) == ("Result: one-ran\n", 0)


def test_ctrl_c_ends_only_its_own_turn(node, chat):
    first = node.spawn("chat", "send", chat, "hold never")
    assert first.stdout.readline() == "Holding.\n"
    second = node.spawn("chat", "send", chat, "waits", "--jsonl")
    assert json.loads(second.stdout.readline())["type"] == "prompt"
    second.send_signal(signal.SIGINT)
    assert second.wait() == 130
    assert node.prompts(chat) == [("hold never", "running")]
    first.send_signal(signal.SIGINT)
    assert first.wait() == 130
    assert node.prompts(chat) == [("hold never", "stopped")]


def test_steering_and_detaching(node, chat):
    turn = node.hive("chat", "send", chat, "hold never", "--detach")
    assert node.view(chat)["runningTurn"] == turn
    assert node.hive("chat", "send", chat, "now", "--steer") == "Echo: now"
    assert node.prompts(chat) == [("hold never", "stopped"), ("now", "completed")]


def test_the_last_reply_its_code_and_the_export(node, chat, terminal):
    assert "no reply yet" in node.run("chat", "last", chat).stderr
    for text in ("explain", *"abcde"):
        node.api.post(f"/chats/{chat}/turns", json={"text": text})
    eventually(lambda: node.view(chat)["status"] == "idle")
    assert node.hive("chat", "last") == "Echo: e"
    assert node.hive("chat", "last", chat, "--code") == "def f(): pass"
    copying = terminal("chat", "last", "--copy")
    assert copying.exit_code() == 0
    assert b"\x1b]52;c;" + base64.b64encode(b"Echo: e") in copying.written

    exported = node.hive("chat", "export", chat, "--activity")
    assert exported.startswith("# Test chat\n")
    assert f"```\ntool-output\n```\n\n{REPLY}" in exported
    (kept := node.folder / "kept.md").write_text("mine")
    assert node.run("chat", "export", "-o", kept).returncode == 1
    assert kept.read_text() == "mine"
    node.hive("chat", "export", "-o", kept, "--yes")
    assert REPLY in kept.read_text()


def test_a_terminal_gets_markdown_and_is_asked(node, chat, terminal):
    explained = terminal("chat", "send", chat, "explain")
    assert explained.exit_code() == 0
    assert (
        explained.text
        == "▸ 2 steps · run\n\nPlan\n\nIt is done.\n\n  python\n  def f(): pass\nThe end."
    )

    asked = terminal("chat", "send", chat, "run")
    asked.type("y", ENTER)  # Typed before there was anything to allow.
    asked.sees("# the second line", "Allow run?")
    asked.type("n", ENTER)
    asked.sees("Result: Denied.")

    asked = terminal("chat", "send", chat, "ask")
    asked.sees("Which colour?:")
    asked.type("2", ENTER)
    asked.sees("Colour: Green.", "Which toppings?:")
    asked.type(ctrl("c"))
    assert asked.exit_code() == 130
    assert node.prompts(chat)[-1] == ("ask", "stopped")


def test_the_list_and_transcript_on_a_terminal(node, terminal):
    chat = node.hive("chat", "new", "--title", "Grouped", "--folder-name", "alpha")
    node.hive("chat", "send", chat, "explain", "--detach")
    eventually(lambda: node.view(chat)["unread"])
    terminal("chat", "list").sees("alpha · 1 unread\n● Grouped")
    assert node.hive("chat", "list", "--group", "alpha").split("\t")[:4] == [
        chat,
        "Grouped",
        "script",
        "unread",
    ]
    shown = terminal("chat", "show", "grouped", "--activity")
    assert shown.exit_code() == 0
    assert "│ private musing" in shown.text
    assert not node.view(chat)["unread"]


def test_ask_runs_warm_on_a_pipe(node):
    eventually((node.home.path / "warm.sock").exists)
    done = node.run("ask", "-", input="hi", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.stdout == "Echo: hi\n"
    assert "hive_cli.launcher" in done.stderr
    assert "typer" not in done.stderr


def test_unquoted_words_make_one_sentence(node):
    assert node.hive("ask", "what", "is", "-", "in", "short", input="this") == (
        "Echo: what is\n\nthis\n\nin short"
    )


def test_a_line_ending_split_between_deltas_is_one_newline(capfd):
    printer = TurnPrinter(Invocation(Process(warm=False), Output(), None), "c-1")
    deltas = ({"type": "delta", "thinking": False, "text": text} for text in ("a\r", "\nb\r", "c"))
    printer._show([*deltas, {"type": "ended"}])
    assert capfd.readouterr().out == "a\nb\\rc\n"


def test_an_export_to_a_file_answers_in_json_and_spares_the_log(node, chat):
    assert node.json("chat", "export", chat, "-o", "saved.md") == {"file": "saved.md"}
    assert (node.folder / "saved.md").read_text().startswith("# Test chat")
    assert "in HIVE_HOME" in node.run("chat", "export", chat, "-o", node.home.log, "-y").stderr
