import base64

from tests.support.daemon import eventually
from tests.support.terminal import (
    ALT_ENTER,
    DOWN,
    ENTER,
    FOCUS_IN,
    FOCUS_OUT,
    TAB,
    UP,
    ctrl,
    pasted,
)

IDLE = "Ctrl-D leaves"


def test_a_new_chat_from_first_message_to_reopening(node, terminal):
    before = node.api.get("/chats").json()
    unused = terminal("chat")
    unused.sees("New chat · script", IDLE)
    unused.process.terminate()
    assert unused.exit_code() == 0
    assert unused.written.rfind(b"\x1b[?1004l") > unused.written.rfind(b"\x1b[?1004h")
    assert node.api.get("/chats").json() == before

    screen = terminal("chat")
    screen.sees(IDLE)
    screen.type("explain", ENTER)
    shown = screen.sees("The end.", IDLE)
    assert (
        "> explain\n\n▸ 2 steps · run\n\nPlan\n\nIt is done.\n\n  python\n  def f(): pass" in shown
    )
    assert "private musing" not in shown
    assert b"\x1b[94mdef" in screen.written
    assert b"\x1b[?1049h" not in screen.written  # The alternate screen has no scrollback.

    screen.type(ctrl("o"))
    screen.sees("private musing", "● run echo tool-output", "│ tool-output")
    screen.type("/copy code", ENTER)
    screen.sees("clipboard")
    assert b"\x1b]52;c;" + base64.b64encode(b"def f(): pass") in screen.written

    screen.type("one", ALT_ENTER, "two\\", ENTER, pasted("three\r\nfour"), ENTER)
    screen.sees("Echo: one\ntwo\nthree\nfour", IDLE)
    screen.type(ctrl("d"))
    assert screen.exit_code() == 0

    again = terminal("chat", "--continue")
    again.sees("> explain", "It is done.", "Echo: one")
    again.type(ctrl("r"), "expl", ENTER)
    again.sees("─\n> explain\n─")


def test_typing_while_it_works(node, chat, terminal):
    screen = terminal("chat", chat)
    screen.sees(IDLE)
    screen.type("hold a", ENTER)
    screen.sees("Holding.", "▸ 1 step · run", "Running run · ")
    screen.type("second", ENTER, "third", ENTER)
    screen.sees("Queued 1: second", "Queued 2: third")
    screen.type("/unqueue 1", ENTER)
    screen.sees("Queued 1: third")
    screen.type("drip", ctrl("s"))
    screen.sees("The reply was stopped.", "First\n", "Writing reply")
    screen.type(ctrl("c"))
    screen.sees("Echo: third", IDLE)
    assert node.prompts(chat) == [
        ("hold a", "stopped"),
        ("drip", "stopped"),
        ("third", "completed"),
    ]

    screen.type("hold b", ENTER)
    screen.sees("Running run")
    screen.type(ctrl("d"))
    screen.sees("The reply goes on.")
    assert screen.exit_code() == 0
    node.release("b")
    eventually(lambda: node.view(chat)["unread"])
    assert node.prompts(chat)[-1] == ("hold b", "completed")


def test_approvals_and_questions(node, chat, terminal):
    screen = terminal("chat", chat)
    screen.sees(IDLE)
    screen.type("run", ENTER)
    screen.sees("Permission needed: run", "echo one-ran", "# the second line", "Press ↓")
    screen.type(ENTER, ENTER, "y", DOWN, ENTER, DOWN, "1", ENTER)
    eventually(lambda: node.view(chat)["queued"] == 2)
    assert node.view(chat)["status"] == "waiting"
    screen.type(DOWN, ENTER)
    screen.sees("✓ Allowed run", "Result: one-ran", "Echo: 1", IDLE)

    screen.type("run", ENTER)
    screen.sees("Press ↓")
    screen.type(DOWN, DOWN, DOWN, ENTER, "not today", ENTER)
    screen.sees("✗ Denied run", "Result: not today", IDLE)

    screen.type("run", ENTER)
    screen.sees("Press ↓")
    node.api.post(f"/chats/{chat}/approvals", json={"allow": True})
    screen.sees(IDLE)

    screen.type("ask", ENTER)
    screen.sees("Which colour?", "Green", "Other")
    screen.type(DOWN, DOWN, DOWN, ENTER, "Mauve", ENTER)
    screen.sees("Colour: Mauve.", "[ ] Kale")
    screen.type(DOWN, " ", DOWN, DOWN, ENTER, DOWN, ENTER, "Figs", ENTER)
    screen.sees("[x] Ham", "[ ] Egg", "[x] Other: Figs")
    screen.type(ENTER)
    screen.sees("Toppings: Ham, Kale, Figs.")


def test_slash_commands_files_and_hostile_text(node, chat, terminal):
    (node.folder / "report.txt").write_text("figures")
    screen = terminal("chat", chat, columns=120)
    screen.sees(IDLE)
    screen.type("/fi")
    screen.sees("Send a file with the next message")
    screen.type(TAB, "rep", TAB, ENTER)
    screen.sees("+ report.txt")
    screen.type("look", ENTER)
    screen.sees("> look\n+ report.txt", "attachments/chats/", IDLE)

    screen.type("/compact now", ENTER, "//help", ENTER, "/rename Renamed", ENTER)
    screen.sees("Echo: /compact now", "Echo: /help", "Renamed · script")
    screen.type("/provider nonesuch", ENTER, "fail", ENTER)
    screen.sees("nonesuch", "✗ It broke.")

    screen.type("/attach report.txt", ENTER, "/detach report.txt", ENTER)
    screen.sees(f"Attached: {node.folder}", "Nothing is attached.")
    screen.type("/export report.txt", ENTER, "/export saved.md", ENTER, "/history 1", ENTER)
    screen.sees("report.txt: File exists", "Wrote", "Turn 4 · ")
    assert (node.folder / "saved.md").read_text().startswith("# Renamed")
    screen.type("/fork 1", ENTER, "forked", ENTER, "/new", ENTER, "fresh", ENTER)
    screen.sees("Echo: fresh")
    assert [prompt for prompt, _ in node.prompts(":latest")] == ["fresh"]
    screen.type("/open renamed", ENTER)
    screen.until(lambda shown: shown.count("> /compact now") == 2)
    assert len(node.prompts(chat)) == 4

    text = "\x1b]0;owned\x07 \x1b[2J [bold]x[/bold] <i>y</i>"
    node.api.post(f"/chats/{chat}/turns", json={"text": text})
    screen.sees(r"Echo: \x1b]0;owned\x07 \x1b[2J [bold]x[/bold] <i>y</i>", "> look")
    assert screen.screen.title != "owned"

    node.api.delete(f"/chats/{chat}")
    assert screen.exit_code() == 1
    assert "The chat was deleted." in screen.text


def test_an_answer_is_read_only_in_focus_and_a_restart_loses_nothing(node, chat, terminal):
    screen = terminal("chat", chat)
    screen.sees(IDLE)
    screen.type(FOCUS_OUT, "hello", ENTER)
    screen.sees("Echo: hello", IDLE)
    assert node.view(chat)["unread"]
    screen.type(FOCUS_IN)
    eventually(lambda: not node.view(chat)["unread"])

    screen.type("drip", ENTER)
    screen.sees("Writing reply")
    node.kill()
    screen.sees("Hive is not running.")
    assert node.discovery is None
    screen.type(UP, UP, " again", ENTER)
    shown = screen.sees("Echo: hello again", IDLE)
    node.api = node.http()
    assert (shown.count("> drip"), shown.count("First"), shown.count("Echo: hello\n")) == (1, 1, 1)
    assert node.prompts(chat)[1] == ("drip", "interrupted")


def test_attaching_to_an_agent(node, terminal):
    node.init_repository()
    scenario = node.root / "scenario.toml"
    node.hive("agents", "add", "builder", "--provider", "script", "--model", scenario)
    node.hive("agents", "start", "builder")
    screen = terminal("agents", "attach", "builder")
    screen.sees("builder · script")
    screen.type("run", ENTER)
    screen.sees("Permission needed: run", "Press ↓")
    following = node.spawn("agents", "attach", "builder")
    assert following.stderr.readline() == "Permission needed for run:\n"
    screen.type(DOWN, ENTER, "thanks", ENTER)
    screen.sees("Result: one-ran", "Echo: thanks")
    assert following.stdout.readline() == "Result: one-ran\n"
    screen.type(ctrl("d"))
    screen.sees("Come back with `hive agents attach builder`.")


def test_pasted_bytes_that_are_no_text_do_not_block_a_message(node, chat, terminal):
    screen = terminal("chat", chat)
    screen.sees(IDLE)
    screen.type(pasted("caf\udce9 au lait"), ENTER)
    screen.sees("Echo: caf\ufffd au lait", IDLE)
    screen.type("/exit", ENTER)
    assert screen.exit_code() == 0
    assert len(node.prompts(chat)) == 1
