"""The hub's log and blobs, fed with the rows of a node in this process."""

from concurrent.futures import ThreadPoolExecutor

import orjson
import pytest

from hive.cluster.frames import BadPeer, Frame
from hive.cluster.hub import blobs
from hive.cluster.hub.connection import Database
from hive.cluster.hub.store import HubStore
from hive.cluster.hub.tables import open_tables
from hive.cluster.shipping import Shipping
from hive.log.blobs import blob_name, pack, unpack
from hive.log.codec import Shipped
from hive.log.cursors import START, Cursor
from tests.support.chats import Chats, files_holding

pytestmark = pytest.mark.full

SECRET = "tangerine"


@pytest.fixture
def connect(server, database):
    opened = []

    def new_store():
        opened.append(connection := Database(server.url(database)))
        connection.prepare()
        open_tables(connection)
        return HubStore(connection, "a certificate")

    yield new_store
    for each in opened:
        each.hang_up()


def shipped(world, after=0):
    rows = world.node.engine.log.rows(after, 10_000)
    return [Shipped(*row[1:]) for row in rows if not row[1].startswith("local/")]


def held(store):
    return [Shipped(*row[1:]) for row in store.rows(0, 10_000)]


def ask(store, kind, body=b"", **head):
    return blobs.answer(store.datastore, Frame({"t": f"blobs.{kind}", "id": 1, **head}, body))


def put(store, *contents):
    sizes, body = pack({blob_name(each): each for each in contents})
    ask(store, "put", body, sizes=sizes)


async def chat_rows(world):
    await (chats := Chats(world)).say(await chats.new("Plans"), "hello")
    return shipped(world)


async def test_racing_nodes_create_one_hub_and_store_each_event_once(world, connect):
    rows = await chat_rows(world)

    def ship(peer):
        store = connect()
        for count in range(1, len(rows) + 1):
            store.ingest(peer, rows[:count], Cursor(count, "mark"))
        return open_tables(store.datastore), store.cursor(peer)

    with ThreadPoolExecutor(6) as pool:
        [(_, cursor)] = set(pool.map(ship, "abcdef"))

    assert cursor == Cursor(len(rows), "mark")
    assert held(connect()) == rows


async def test_a_gap_or_another_history_is_refused_with_nothing_changed(world, connect):
    rows, store = await chat_rows(world), connect()
    other = orjson.loads(rows[0].body)
    other[3] = "another command"
    store.ingest("a", rows[:1], Cursor(1, "mark"))

    for batch, why in [
        ([*rows[1:-2], rows[-1]], "which here is at"),
        ([rows[0]._replace(body=orjson.dumps(other))], "another event"),
        ([*rows[1:-1], rows[-1]._replace(body=b"[]")], "malformed"),
    ]:
        with pytest.raises(BadPeer, match=why):
            store.ingest("b", batch, Cursor(9, "mark"))

    assert (held(store), store.cursor("b")) == (rows[:1], START)


async def test_a_deleted_chat_is_blanked_also_in_rows_that_come_later(
    world, connect, server, database
):
    chats, store = Chats(world), connect()
    await chats.say(await chats.new("Kept"), "pomegranate")
    chat = await chats.new(f"{SECRET} plans")
    await chats.say(chat, f"{SECRET} first")
    early = shipped(world)
    store.ingest("a", early, START)
    marks = [store.mark(row[0]) for row in store.rows(0, 10_000)]
    claims = [[blob_name(SECRET.encode()), f"{chat}/n-1/r-1@2"]]
    ask(store, "claim", claims=claims)
    put(store, SECRET.encode())
    assert SECRET in server.dump(database)

    await chats.user.delete(f"/chats/{chat}")
    store.ingest("a", shipped(world), START)

    assert SECRET not in server.dump(database)
    assert "pomegranate" in server.dump(database)
    assert [store.mark(row[0]) for row in store.rows(0, len(marks))] == marks
    assert held(store) == [each._replace(body=each.body.rstrip()) for each in shipped(world)]

    late = [
        each._replace(
            stream=f"{chat}/n-2/r-2", body=each.body.replace(SECRET.encode(), b"latecomer")
        )
        for each in early
        if each.stream.startswith(chat)
    ]
    assert len(store.ingest("b", late, START)) == len(late)
    assert ask(store, "claim", claims=claims).head["lacks"] == []
    put(store, SECRET.encode())
    server.sql(database, "CHECKPOINT")

    assert SECRET not in server.dump(database)
    assert files_holding(server.data, "latecomer") == []
    server.sql(database, "VACUUM FULL hive.hive_events, hive.blobs, hive.mail; CHECKPOINT")
    assert files_holding(server.data / "base", SECRET) == []


async def test_large_rows_leave_in_batches_of_whole_commands(world, connect):
    first, store, rows = (await chat_rows(world))[0], connect(), []
    for version in range(1, 1501):
        body = orjson.loads(first.body)
        body[3] = f"command {(version - 1) // 30}"
        rows.append(first._replace(version=version, body=orjson.dumps(body).ljust(10_000)))
    store.ingest("a", rows, START)
    shipping = Shipping(store, "b")
    shipping.received(Frame({"t": "follow", "cursor": list(START), "head": 0}))

    sizes = [batch.body.count(b"\n") for batch in iter(shipping.next_batch, None)]

    assert sizes == [420, 420, 420, 240]
    assert len(store.rows(0, 5000)) == 421


def test_a_blob_is_kept_for_as_long_as_it_is_claimed(connect):
    store, (shared, single, stray) = connect(), [b"shared", b"\0\xff" * 2**21, b"stray"]
    names = [blob_name(each) for each in (shared, single, stray)]
    claims = [[names[0], "f-1/n/r@1"], [names[1], "f-1/n/r@1"], [names[0], "f-2/n/r@1"]]

    def fetched():
        found, wanted = {}, set(names)
        while wanted:
            reply = ask(store, "get", names=[*wanted])
            found |= unpack(reply.head["sizes"], reply.body)
            wanted -= {*found, *reply.head["lacks"]}
        return set(found.values())

    assert set(ask(store, "claim", claims=claims).head["lacks"]) == set(names[:2])
    put(store, shared, single, stray)
    assert ask(store, "claim", claims=claims).head["lacks"] == []
    assert sorted(orjson.loads(ask(store, "list").body)) == sorted(claims)
    assert fetched() == {shared, single}

    ask(store, "drop", claims=claims[:2])

    assert fetched() == {shared}
