"""Shipping between two logs, frame by frame."""

from functools import partial
from random import Random

import orjson
import pytest

from hive.cluster.frames import BadPeer, Frame
from hive.cluster.shipping import Shipped
from hive.domain.callers import USER
from hive.domain.cluster.membership import announce
from hive.domain.conversations.events import TurnSaid
from hive.domain.digest import digest, fingerprint
from hive.engine.loading import fold
from hive.log.cursors import START
from hive.log.events import REGISTRY
from tests.cluster.simulation.steps import add, link, move, name, restart, sync, titles
from tests.cluster.simulation.users import delete, secret_of, use_chat


def batches_for(titles, sender, receiver):
    """A level link, and a batch for each new card, not yet delivered."""
    (made := link(sender, receiver, 1)).drain()
    for title in titles:
        add(sender, title)
    return made, list(iter(made.ends[0].next_batch, None))


@pytest.mark.parametrize("order", [[0, 1, 2], [0, 0, 1, 1, 2], [2, 1, 0], [0, 2], [0, 1], []])
def test_batches_that_are_lost_repeated_or_reordered_are_made_good(three, order):
    a, b, _ = three
    made, batches = batches_for("xyz", a, b)

    made.flying[1] += [batches[each] for each in order]
    made.beat(0)
    made.drain()

    assert titles(b) == ["x", "y", "z"]
    assert made.ends[0].lag == made.ends[1].lag == (0, 0)


def test_a_command_larger_than_a_batch_travels_whole(three):
    a, b, _ = three
    name(a, "opens its stream")
    (made := link(a, b, 2)).drain()
    name(a, "first")
    a.do(USER, lambda tx: [announce(tx, str(each), []) for each in range(9)])

    sizes = [each.body.count(b"\n") for each in iter(made.ends[0].next_batch, None)]

    assert sizes == [1, 9]


def test_events_are_not_sent_back_and_a_new_link_goes_on_from_the_cursor(three):
    a, b, _ = three
    made, [batch] = batches_for("x", a, b)
    made.ends[1].received(batch)
    assert made.ends[1].next_batch().body == b""

    restart(b)
    (again := link(a, b)).deliver(0)
    assert again.ends[0].next_batch() is None


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda body: body[:-5], "cut short"),
        (lambda body: body + b"no tabs\n", "malformed batch"),
        (lambda body: body.split(b"\n", 1)[1], "which here is at"),
        (lambda body: body.replace(b"w-", b"local/w-"), "no shipped stream"),
        (lambda body: body.replace(b'"title":"y"', b'"title":7'), "malformed event"),
        (lambda body: body.replace(b'"card":2', b'"card":{}'), "malformed event"),
        (lambda body: body + misfit(body), "does not fit"),
    ],
)
def test_a_bad_batch_is_refused_with_nothing_changed(three, spoil, cause):
    a, b, _ = three
    made, batches = batches_for("xy", a, b)
    head = batches[0].head | {"cursor": batches[1].head["cursor"]}
    before = fingerprint(b.state), b.store.cursor(a.id)

    with pytest.raises(BadPeer, match=cause):
        made.ends[1].received(Frame(head, spoil(batches[0].body + batches[1].body)))

    assert (fingerprint(b.state), b.store.cursor(a.id)) == before
    assert fingerprint(fold(b.log.read())) == before[0]


def misfit(body):
    """A well-formed next event, about a card that there is not."""
    stream, version, _, last = body.splitlines()[-1].split(b"\t")
    renamed = orjson.dumps([*orjson.loads(last)[:-1], {"card": 99, "title": "t"}])
    return b"%b\t%d\tcard.renamed\t%b\n" % (stream, int(version) + 1, renamed)


def test_another_event_under_a_known_version_stops_the_link(three):
    a, b, _ = three
    stream, version, kind, body = a.log.rows(a.state.position - 1, 1)[0][1:]
    forged = body.replace(a.state.last_command.encode(), b"0" * 16)

    with pytest.raises(BadPeer, match="Two nodes have written as one"):
        b.store.ingest(a.id, [Shipped(stream, version, kind, forged)], START)


def test_a_restored_log_is_read_again_though_its_last_event_is_back_in_place(three):
    a, b, c = three
    a.back_up()
    name(c, "c")
    name(a, "before")
    link(c, a).drain(sides=[0])
    link(a, b).drain(sides=[0])
    last = a.log.at(a.state.position)
    a.snapshot()

    restart(a, restore=True)
    name(a, "after")
    link(c, a).drain(sides=[0])
    assert a.log.at(last.position) == last
    restart(a)
    assert a.state.cluster.name_of(a.id) == "after", "the snapshot of the other history was used"
    sync(a, b)

    assert a.state.versions.keys() - b.state.versions.keys() == {
        each for each in a.state.versions if each.startswith("local/")
    }
    assert digest(a.state) == digest(b.state)


def newer(stream, version, kind, data, schema=1):
    actor = {"role": "user", "name": "You"}
    body = [schema, "2030-01-01T00:00:00.000Z", actor, f"{stream}{version}", None, None, data]
    return Shipped(stream, version, kind, orjson.dumps(body))


def opening(stream, continues=None, term=1):
    return newer(stream, 1, "stream.opened", {"continues": continues, "term": term})


@pytest.mark.parametrize(("kind", "schema"), [("chat.grown", 1), ("conversation.created", 99)])
def test_a_newer_hives_events_and_what_rests_on_them_are_kept_and_passed_on(three, kind, schema):
    a, b, _ = three
    one, other = "c-1/n-new/r-1", "c-1/n-newtoo/r-1"
    rows = [
        opening(one),
        newer(one, 2, kind, {"shape": ["é", 1.5]}, schema),
        newer(one, 3, "turn.started", {"turn": "t-1"}),
        opening(other),
        newer(other, 2, "turn.started", {"turn": "t-2"}),
    ]

    a.store.ingest("n-new", rows, START)
    restart(a)
    sync(a, b)

    assert [row[1:] for row in b.log.rows(b.state.position - len(rows), 99)] == rows
    assert b.state.unreadable == {"n-new": f"{kind}, schema {schema}"}


@pytest.mark.parametrize("deleted_first", [True, False])
def test_an_upgrade_indexes_what_was_kept_unread_so_that_it_is_erased(
    three, deleted_first, monkeypatch
):
    a, b, _ = three
    a.do(USER, partial(use_chat, Random(0)))
    [chat] = a.state.conversations
    a.do(USER, lambda tx: tx.emit(chat, TurnSaid("t-1", secret_of(chat))))
    with monkeypatch.context() as older:
        older.delitem(REGISTRY, TurnSaid.kind)
        link(a, b).drain()
        if deleted_first:
            b.do(USER, partial(delete, subject=chat))
            b.erase()
        b.log.query("UPDATE log_format SET written_by = '0.0'")
    assert secret_of(chat).encode() in b.stored_bytes()

    restart(b)
    assert TurnSaid.kind in [each.event.kind for each in b.log.read(tag=chat)]
    b.do(USER, partial(delete, subject=chat))
    b.erase()

    assert secret_of(chat).encode() not in b.stored_bytes()


def test_a_workspace_is_not_taken_by_force_from_a_newer_hive(three):
    a, b, _ = three
    [(workspace, head)] = [each for each in a.state.heads.items() if each[0] in a.state.workspaces]
    stream = f"{workspace}/n-new/r-1"
    rows = [opening(stream, a.state.last_event(head.stream), 2), newer(stream, 2, "card.grown", {})]
    b.store.ingest("n-new", rows, START)

    move(b, b)

    assert b.state.workspaces[workspace].home == "n-new"
