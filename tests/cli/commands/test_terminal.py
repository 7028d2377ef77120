import re

from rich.cells import cell_len

from tests.support.pty_output import on_terminal

PLAIN = {"NO_COLOR": "1"}


def test_a_terminal_gets_sentences_headers_and_lines_that_fit(cli):
    added = on_terminal(cli, "tasks", "add", "日本語 and a long title " * 8)
    assert added == (0, "#1: Created in Todo (1st of 1 in Todo)\n")

    for columns in (50, 130):
        table, board = (
            on_terminal(cli, "tasks", v, columns=columns, env=PLAIN)[1] for v in ("list", "board")
        )
        assert table.split()[:3] == ["#", "COLUMN", "TITLE"]
        assert re.findall(r"(\w+) \((\d)\)", board) == [
            (title, str(int(title == "Todo")))
            for title in ("Hold", "Todo", "Doing", "Review", "Passed", "Done")
        ]
        assert max(map(cell_len, (table + board).split("\n"))) <= columns
    assert " ago by You" in on_terminal(cli, "tasks", "show", 1)[1]


def test_only_a_terminal_gets_colour(cli):
    assert "\x1b[" in on_terminal(cli, "tasks", "board")[1]
    assert "\x1b" not in cli.hive("tasks", "board")


def test_text_never_drives_the_terminal(cli):
    text = "[red]a\x1b[2J\x9b\x07\r\u202e:cat:"
    cli.hive("tasks", "add", text, "--description", text, "--label", text, "--blocked", text)
    cli.hive("tasks", "comment", 1, text)
    cli.hive("tasks", "decide", 1, text)
    views = [
        ["tasks", "list"],
        ["tasks", "board"],
        ["tasks", "show", 1],
        ["tasks", "show", 1, "--json"],
        ["tasks", "show", 1, "--jq", ".title"],
        ["tasks", "move", 1, text],
        ["log", "--card", 1],
    ]

    for arguments in views:
        _, shown = on_terminal(cli, *arguments, columns=400, env=PLAIN)
        assert "[red]a" in shown
        assert ":cat:" in shown
        assert not re.search("[\x1b\x9b\x07\r\u202e]", shown), arguments
    assert cli.json("tasks", "show", 1)["title"] == text


def test_a_pipe_gets_one_line_a_card(cli):
    cli.hive("tasks", "add", "two\nlines\tand a tab")

    assert cli.hive("tasks", "list").split("\t")[2] == "two\\nlines\\tand a tab"


def test_deleting_asks_first(cli):
    cli.hive("tasks", "add", "One")

    code, shown = on_terminal(cli, "tasks", "delete", 1, typed="n\n")
    assert (code, shown.count("Delete 1 card")) == (1, 1)
    assert on_terminal(cli, "tasks", "delete", 1, typed="y\n")[1].endswith("Deleted #1.\n")


def test_an_event_takes_one_row_of_an_ordinary_window(cli):
    cli.hive("tasks", "add", "日本語 and a long title " * 8)

    shown = on_terminal(cli, "log", "--card", 1, "-w", cli.folder, columns=80, env=PLAIN)[1]
    assert "Created in Todo" in shown
    assert max(map(cell_len, shown.split("\n"))) <= 80


def test_why_a_provider_cannot_run_is_not_cut_off(cli):
    problems = [each["problem"] for each in cli.json("providers") if each["problem"]]

    shown = on_terminal(cli, "providers", columns=80)[1]
    assert problems
    assert all(each in shown for each in problems)


def test_a_pipe_gets_an_empty_setting_as_nothing(cli):
    assert cli.hive("settings", "get", "runtime.passEnv") == ""
