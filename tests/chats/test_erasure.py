import fcntl
import random
import sqlite3
from contextlib import closing
from itertools import islice

import pytest
import trio

from hive.domain.callers import USER
from hive.domain.conversations.chat_events import ChatRenamed
from hive.domain.conversations.events import TurnSaid
from hive.domain.rules import register_events
from hive.engine import erasing
from hive.engine.loading import save_state, snapshots_of
from hive.log.events import REGISTRY
from tests.support.chats import Chats, files_holding
from tests.support.in_process import open_world

SECRET = "tangerine"


async def confided(chats, tmp_path):
    """A chat with the secret in everything that can hold text."""
    (attached := tmp_path / f"{SECRET}.txt").write_text("x")
    chat = await chats.new(f"{SECRET} plans", attach=[str(attached)])
    await chats.say(chat, f"{SECRET} " * 5000, files=[str(attached)])
    await chats.say(chat, f"fail {SECRET}")
    await chats.start(chat, f"ask {SECRET}")
    await chats.until(chat, lambda found: found.approvals)
    await chats.user.post(f"/chats/{chat}/approvals", allow=False, message=SECRET)
    await chats.settled(chat)
    await chats.user.post(f"/chats/{chat}/title", title=f"More {SECRET}")
    return chat


async def test_a_deleted_chats_text_is_in_no_file(chats, tmp_path):
    home, kept = chats.node.home, await chats.new("Kept")
    await chats.say(kept, "pomegranate")
    chat = await confided(chats, tmp_path)
    await chats.start(chat, f"hold {SECRET}")
    await chats.start(chat, f"queued {SECRET}")
    (store := chats.provider.launches[-1].store).mkdir(parents=True, exist_ok=True)
    (store / "history").write_text(SECRET)
    home.daemon_output.write_text(f"A fault over {SECRET}")
    save_state(chats.node.engine.state, snapshots_of(home))
    assert {"snapshots.sqlite", "log.sqlite-wal"} <= set(files_holding(home.path, SECRET))

    await chats.user.delete(f"/chats/{chat}")

    assert files_holding(home.path, SECRET) == []
    assert await chats.verified()
    await chats.user.get(f"/chats/{chat}", status=404)
    await chats.user.post(f"/chats/{chat}/turns", text="hello", status=404)
    await chats.as_model().get("/chat-context", status=401)
    assert [each["title"] for each in await chats.user.get("/chats")] == ["Kept"]
    assert (await chats.show(kept))["turns"][0]["reply"] == "Re: pomegranate"
    assert (tmp_path / "hive-chats" / chat / f"attachments/chats/{chat}/{SECRET}.txt").exists()


async def test_rows_of_every_size_leave_nothing_among_their_neighbours(chats):
    chance = random.Random(4)
    words = {await chats.new(): word for word in ("Aardvark", "Bandicoot", "Capybara")}

    def fill(tx):
        for _ in range(400):
            chat, size = chance.choice(list(words)), chance.choice([1, 3, 40, 450, 520, 3000])
            tx.emit(chat, TurnSaid("t-1", words[chat] * size))

    await chats.node.engine.submit(USER, fill)
    for chat, word in words.items():
        assert files_holding(chats.node.home.path, word)
        await chats.user.delete(f"/chats/{chat}")
        assert files_holding(chats.node.home.path, word) == []
    assert await chats.verified()


async def test_erasing_reads_each_event_about_once(chats, monkeypatch):
    chat, log, looked_up = await chats.new(), chats.node.engine.log, []
    await chats.node.engine.submit(
        USER, lambda tx: tx.emit(chat, *[TurnSaid("t-1", SECRET)] * 1200)
    )
    monkeypatch.setattr(log, "at", lambda at, real=log.at: looked_up.append(at) or real(at))
    await chats.user.delete(f"/chats/{chat}")
    assert len(looked_up) < 10 and files_holding(chats.node.home.path, SECRET) == []


async def test_no_receipt_keeps_a_hash_of_the_text_and_a_deletion_can_be_repeated(chats):
    async def keyed(key, method, route, body=None):
        return await chats.user.request(method, route, body, {"idempotency-key": key})

    chat = (await keyed("a", "POST", "/chats", {"provider": "script", "title": "pin"})).json()["id"]
    await keyed("b", "POST", f"/chats/{chat}/turns", {"text": "1234"})
    await chats.settled(chat)
    for _ in range(2):
        assert (await keyed("c", "DELETE", "/chats/pin")).json()["deleted"] == chat
    receipts = [each["receipt"] for each in await chats.user.get("/log") if "receipt" in each]
    assert [bool(each["request"]) for each in receipts] == [False, False, True]


async def test_events_that_come_after_the_deletion_change_nothing_and_are_erased(chats):
    await chats.user.delete(f"/chats/{(chat := await chats.new())}")
    late = (TurnSaid("t-1", SECRET), ChatRenamed(99, SECRET, "user"))
    await chats.node.engine.submit(USER, lambda tx: tx.emit(chat, *late))
    await chats.node.eraser.finished([chat])
    assert files_holding(chats.node.home.path, SECRET) == []
    assert await chats.user.get("/chats") == [] and await chats.verified()


async def test_a_fork_keeps_its_own_text(chats, tmp_path):
    chat = await confided(chats, tmp_path)
    fork = (await chats.user.post(f"/chats/{chat}/fork"))["id"]
    before = (await chats.show(fork))["turns"]
    await chats.user.delete(f"/chats/{chat}")
    assert (await chats.show(fork))["turns"] == before and SECRET in before[0]["reply"]
    await chats.user.delete(f"/chats/{fork}")
    assert files_holding(chats.node.home.path, SECRET) == []
    assert await chats.verified()


@pytest.mark.parametrize("step", ["blank_in_place", "empty_wal"])
async def test_the_next_start_finishes_an_erasure_that_was_cut_short(tmp_path, monkeypatch, step):
    monkeypatch.setenv("HOME", str(tmp_path))
    reached, real = trio.Event(), getattr(erasing, step)

    def die(log, records=None):
        if records:
            list(real(log, islice(records, 3)))
        reached.set()
        raise OSError("the power fails")

    async with open_world(tmp_path) as world, trio.open_nursery() as nursery:
        chat = await confided(Chats(world), tmp_path)
        with monkeypatch.context() as patched:
            patched.setattr(erasing, step, die)
            nursery.start_soon(world.user.delete, f"/chats/{chat}")
            await reached.wait()
        nursery.cancel_scope.cancel()
        # With a connection open, closing the log leaves its WAL as a crash would.
        held = sqlite3.connect(world.node.home.log)
        held.execute("SELECT count(*) FROM stored_events").fetchall()
    with closing(held):
        assert files_holding(world.node.home.path, SECRET)
        async with open_world(tmp_path) as world:
            await world.node.eraser.finished([chat])
            assert await Chats(world).verified()
            assert files_holding(world.node.home.path, SECRET) == []


async def test_it_waits_for_a_snapshot_that_is_being_written(chats, tmp_path, nursery):
    chat, snapshots = await confided(chats, tmp_path), snapshots_of(chats.node.home)
    with snapshots.lock.open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        nursery.start_soon(chats.user.delete, f"/chats/{chat}")
        await trio.sleep(0.2)
        assert chats.node.engine.state.local.erasing.keys() == {chat}
        snapshots.save(1, SECRET.encode())
    await chats.node.eraser.finished([chat])
    assert files_holding(chats.node.home.path, SECRET) == []


async def test_a_reader_of_the_log_delays_it_and_the_user_is_told(chats, tmp_path, monkeypatch):
    chat = await confided(chats, tmp_path)
    with closing(sqlite3.connect(chats.node.home.log)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM stored_events").fetchall()
        with monkeypatch.context() as patched:
            patched.setattr(erasing, "_PATIENCE_SECONDS", 0.2)
            refusal = await chats.user.delete(f"/chats/{chat}", status=500)
        assert "not erased yet" in refusal["error"]
        assert (await chats.say(await chats.new(), "writes go on"))["outcome"] == "completed"
    await chats.node.eraser.finished([chat])
    assert files_holding(chats.node.home.path, SECRET) == []


async def test_deleting_ends_the_chats_live_streams(chats):
    chat = await chats.new()
    turn, heard = await chats.start(chat, "hold"), []

    async def follow(query):
        heard.append((await chats.user.request("GET", f"/chats/{chat}/live", **query)).text)

    async with trio.open_nursery() as nursery:
        for query in ({"turn": turn}, {"opening": 1}):
            nursery.start_soon(follow, query)
        await trio.testing.wait_all_tasks_blocked()
        await chats.user.delete(f"/chats/{chat}")
    assert all("The chat was deleted." in each for each in heard)


def test_every_declared_text_field_exists():
    register_events()
    for cls in REGISTRY.values():
        assert set(cls.text_fields) <= set(cls.__dataclass_fields__), cls.kind
