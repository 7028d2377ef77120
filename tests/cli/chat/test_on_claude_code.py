from contextlib import closing

from tests.support.real_clis import REAL_CLI, connect
from tests.support.scripted_model import Call
from tests.support.terminal import DOWN, ENTER, Terminal

pytestmark = REAL_CLI

QUESTION = {
    "question": "Which database should the service use?",
    "header": "Database",
    "multiSelect": False,
    "options": [
        {"label": "SQLite", "description": "One file, and no server to run"},
        {"label": "PostgreSQL", "description": "For several writers"},
    ],
}


def test_its_commands_approvals_and_questions(daemon, model):
    model.on(
        "Set it up",
        Call("Bash", command="touch made", description="Make a file"),
        Call("AskUserQuestion", questions=[QUESTION]),
        "All **set**.",
    )
    connect(daemon, model, "claude-code")
    arguments = ("chat", "--title", "Setup", "--mode", "default", "--folder", daemon.folder)
    with closing(Terminal(daemon, *arguments)) as screen:
        screen.sees("Ctrl-D leaves")
        screen.type("/compa")
        screen.sees("/compact")
        screen.type("\x15", "Set it up", ENTER)
        screen.sees("Permission needed: Bash", "command: touch made", "Press ↓")
        assert not (daemon.folder / "made").exists()
        screen.type(DOWN, ENTER)
        screen.sees("Database: Which database", "PostgreSQL  For several writers")
        screen.type(DOWN, DOWN, ENTER)
        screen.sees("All set.", "Ctrl-D leaves")
    assert (daemon.folder / "made").exists()
    assert "PostgreSQL" in str(model.requests[-1].results[-1])
