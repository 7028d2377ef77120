"""Which history of a workspace is live, and what becomes of the others."""

from itertools import permutations

import pytest

from hive.domain.board.operations import Operation, perform
from hive.domain.board.requests import CardChange, NewCard
from hive.domain.callers import USER
from hive.domain.cluster.outside import outside_commands, resubmit
from hive.domain.cluster.requests import make_request
from hive.errors import Elsewhere
from tests.cluster.simulation.steps import add, move, restart, sync, titles
from tests.cluster.simulation.users import the_workspace


def outside(machine):
    return outside_commands(machine.state, the_workspace(machine.state).id, machine.log.read())


def resubmit_all(machine):
    machine.do(USER, lambda tx: resubmit(tx, the_workspace(tx.state), outside(machine)))


def ask(machine, operation):
    machine.do(USER, lambda tx: make_request(tx, the_workspace(tx.state), operation, queued=True))


def test_a_hand_over_and_a_restart_leave_nothing_outside(three):
    a, b, c = three
    add(a, "one")
    restart(a)
    add(a, "two")
    move(a, b)
    with pytest.raises(Elsewhere):
        create = Operation("create", NewCard(title="late"))
        a.writer.execute(USER, lambda tx: perform(tx, the_workspace(tx.state), create))
    sync(a, b)
    add(b, "three")
    sync(b, c)

    assert (titles(c), outside(c)) == (["one", "two", "three"], [])


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_of_two_forced_adoptions_the_higher_node_wins_in_any_order(three, order):
    a, b, c = three
    for each in (b, c):
        move(each, each)
    for each in three:
        add(each, each.id)

    sync(*(three[each] for each in order))

    for each in three:
        assert (the_workspace(each.state).home, titles(each)) == (c.id, [c.id])
        left = [e.records[0].event.title for e in outside(each) if e.state(each.state) == "open"]
        assert sorted(left) == [a.id, b.id]


def test_what_a_restored_home_had_shipped_is_outside_once_it_writes(three):
    a, b, _ = three
    a.back_up()
    add(a, "shipped")
    sync(a, b)
    restart(a, restore=True)
    add(a, "new")
    sync(a, b)
    assert titles(a) == titles(b) == ["new"]

    resubmit_all(a)
    a.decide_requests()

    assert titles(a) == ["new", "shipped"]


def test_a_request_decided_outside_is_decided_again_and_follows_its_card(three):
    a, b, c = three
    ask(c, Operation("create", NewCard(title="asked for")))
    sync(a, c)
    a.decide_requests()
    sync(a, c)
    ask(c, Operation("change", CardChange(title="renamed"), 1))
    move(b, b)
    add(b, "takes the number")

    sync(a, c, b)
    b.decide_requests()

    assert titles(b) == ["takes the number", "renamed"]
    assert [each.state(b.state) for each in outside(b)] == ["decided again"]


def test_a_change_resubmitted_on_two_nodes_is_made_once(three):
    a, b, c = three
    add(a, "left")
    move(b, b)
    sync(a, b, c)

    resubmit_all(a)
    resubmit_all(c)
    sync(a, b, c)
    b.decide_requests()

    assert titles(b) == ["left"]


def test_a_resubmitted_change_is_not_made_again_when_its_history_wins_after_all(three):
    a, b, c = three
    add(a, "left")
    sync(a, c)
    move(b, b)
    sync(a, b)
    resubmit_all(b)
    b.decide_requests()
    move(c, c)

    sync(b, c)
    c.decide_requests()

    assert (titles(c), the_workspace(c.state).requests) == (["left"], {})
