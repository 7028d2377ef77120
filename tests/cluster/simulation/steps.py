"""For tests that script one history on the simulation's machines."""

from itertools import pairwise
from unittest.mock import Mock

from hive.domain.board.operations import Operation, perform
from hive.domain.board.requests import NewCard
from hive.domain.callers import USER
from hive.domain.cluster.homes import move_home
from hive.domain.cluster.membership import announce
from tests.cluster.simulation.machines import Link
from tests.cluster.simulation.users import the_workspace


def link(one, other, batch_events=50):
    return Link(one, other, batch_events, Mock())


def sync(*machines):
    """Along the chain, and back."""
    for pair in pairwise((*machines, *machines[-2::-1])):
        link(*pair).drain()


def add(machine, title):
    operation = Operation("create", NewCard(title=title))
    machine.do(USER, lambda tx: perform(tx, the_workspace(tx.state), operation))


def titles(machine):
    return [card.title for card in the_workspace(machine.state).board.cards.values()]


def name(machine, text):
    machine.do(USER, lambda tx: announce(tx, text, []))


def move(on, to):
    on.do(USER, lambda tx: move_home(tx, the_workspace(tx.state), to.id, f"/{to.id}"))


def restart(machine, *, restore=False):
    machine.close()
    if restore:
        machine.put_backup_in_place()
    machine.start()
