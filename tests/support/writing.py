"""A Writer on real SQLite, with a clock that the test turns and ids that repeat on each run."""

import random

from hive.domain.board import editing
from hive.domain.board.requests import CardChange, NewCard
from hive.domain.callers import USER
from hive.domain.projects.decisions import add_project, create_workspace
from hive.engine.loading import snapshots_of
from hive.engine.writer import Writer
from hive.home import Home
from hive.log.store import EventLog
from tests.support.in_process import EPOCH


class Desk:
    """A workspace with the projects `web` and `api`."""

    def __init__(self, folder, seed=0):
        self.home, self.now, self._chance = Home(folder), EPOCH, random.Random(seed)
        self.home.create()
        self.snapshots = snapshots_of(self.home)
        self._open()
        self.do(lambda tx: create_workspace(tx, "/work", is_repository=False))
        for name in ("web", "api"):
            self.do(lambda tx, name=name: add_project(tx, self.workspace, f"/work/{name}"))

    def _open(self):
        self.log = EventLog(self.home.log)
        self.writer = Writer(self.log, self.snapshots, lambda: self.now, self._hex)

    def _hex(self, digits):
        return self._chance.randbytes(digits // 2).hex()

    def restart(self):
        self.close()
        self._open()

    def close(self):
        self.log.datastore.close()

    @property
    def state(self):
        return self.writer.state

    @property
    def workspace(self):
        [only] = self.state.workspaces.values()
        return only

    @property
    def titles(self):
        return [card.title for card in self.workspace.board.cards.values()]

    def do(self, decide, caller=USER):
        return self.writer.execute(caller, decide)

    def emitting(self, decide, *arguments):
        """A command that emits what a rule of the board decides."""
        return lambda tx: tx.emit(self.workspace.id, *decide(self.workspace, tx.caller, *arguments))

    def adding(self, title, **fields):
        def add(tx):
            self.emitting(editing.create_card, NewCard(title=title, **fields), tx.new_id("k"))(tx)
            return self.workspace.board.last_number

        return add

    def add(self, title, **fields):
        return self.do(self.adding(title, **fields))

    def change(self, number, **fields):
        self.do(self.emitting(editing.change_card, number, CardChange(**fields)))
