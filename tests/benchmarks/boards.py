"""A node with a seeded board of varied cards."""

import random
from contextlib import closing, contextmanager
from functools import partial

from hive.domain.board import editing
from hive.domain.board.model import COLUMNS
from hive.domain.board.requests import CardChange, NewCard
from hive.domain.callers import USER
from hive.engine.writer import Command
from hive.log.store import EventLog
from hive.runtime.node import open_writer
from tests.support.daemon import Daemon, eventually

WORDS = "fix add cache login retry parser flaky test naïve 日本語 `code` **bold** the a for".split()  # noqa: SIM905
LABELS = ["bug", "feature", "docs", "urgent", "backend", "ui"]


@contextmanager
def node_with_cards(root, count, hive=None):
    """A running daemon and warm process, whose workspace is a repository with `count` cards."""
    with closing(Daemon(root)) as daemon:
        if hive:
            daemon.install(hive)
        daemon.init_repository().hive("stop")
        fill(daemon.home, count)
        start(daemon)
        yield daemon


def start(daemon):
    (socket := daemon.home.path / "warm.sock").unlink(missing_ok=True)
    daemon.hive("tasks", "show", 1)
    eventually(socket.exists)


def fill(home, count):
    """Write through the real rules, with no daemon, which would take minutes."""
    chance = random.Random(count)
    with EventLog(home.log) as log:
        writer = open_writer(home, log)
        commands = [Command(USER, partial(_add_card, chance)) for _ in range(count)]
        writer.process(commands)
        for command in commands:
            command.outcome()


def _add_card(chance, tx):
    def text(fewest, most):
        return " ".join(chance.choices(WORDS, k=chance.randint(fewest, most)))

    [workspace] = tx.state.workspaces.values()
    number = workspace.board.last_number + 1
    new = NewCard(
        title=text(3, 12),
        description=text(0, 200),
        project=workspace.listed_projects()[0].name,
        labels=chance.sample(LABELS, chance.randint(0, 3)),
        blocked_by=[chance.randrange(1, number)] if number > 1 and chance.random() < 0.2 else [],
    )
    tx.emit(workspace.id, *editing.create_card(workspace, USER, new, tx.new_id("k")))
    changes = [CardChange(comment=text(3, 80)) for _ in range(chance.randint(0, 6))]
    changes += [CardChange(column=each) for each in chance.sample(COLUMNS, chance.randint(0, 3))]
    for change in changes:
        tx.emit(workspace.id, *editing.change_card(workspace, USER, number, change))
