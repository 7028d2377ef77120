"""`hive lanes run` on a terminal."""

import re
from contextlib import closing

from tests.support.lanes import AGENTS, BUILDER, columns, staff
from tests.support.terminal import Terminal, ctrl

ASKS_FIRST = BUILDER.replace("''' }]", "''', approve = true }]")


def test_it_shows_what_needs_the_user_and_can_be_left_and_followed(repo):
    staff(repo, "good [bold]\x1b[2J", builder=ASKS_FIRST)

    with closing(Terminal(repo, "lanes", "run", 1, *AGENTS, "--merge")) as first:
        shown = first.sees("hive agents attach B", "#1 good [bold]")
        lane = re.search(r"(lane-\w+): build \d+:\d\d", shown)[1]
        first.type(ctrl("c"))
        assert first.exit_code() == 130
        assert f"hive lanes follow {lane}" in first.text

    with closing(Terminal(repo, "lanes", "follow", lane)) as second:
        second.sees("#1: B is building it")
        repo.hive("agents", "approve", "B")
        assert second.exit_code() == 0
        assert f"{lane}: merged" in second.text
    assert columns(repo) == ["done"]
    assert "B (work) finished" not in repo.hive("notifications")


def test_stopping_hive_ends_the_view_and_the_run_goes_on_later(repo):
    staff(repo, "good", builder=ASKS_FIRST)
    running = repo.spawn("lanes", "run", 1, *AGENTS)
    assert "needs permission" in running.stderr.readline()

    repo.hive("stop")

    assert (running.wait(), repo.discovery) == (1, None)
    assert "goes on when it next starts" in running.stderr.read()
    assert "Carrying on after a restart" in str(repo.json("lanes", "list"))
