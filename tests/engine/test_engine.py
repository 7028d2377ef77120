import trio
import trio.testing

from hive.domain.callers import USER
from hive.engine import snapshotting
from hive.engine.engine import Engine
from hive.engine.loading import load_state


async def test_waiting_commands_share_one_commit_and_listeners_hear_it_from_disk(desk, nursery):
    engine, heard = Engine(desk.writer), []
    engine.listen(lambda records: heard.append((len(records), desk.log.at(records[-1].position))))
    nursery.start_soon(engine.run)

    async with trio.open_nursery() as writers:
        for number in range(16):
            writers.start_soon(engine.submit, USER, desk.adding(str(number)))

    assert sum(count for count, _ in heard) == 16
    assert len(heard) <= 2
    assert all(stored for _, stored in heard)


async def test_a_wait_is_tried_again_only_for_its_own_topics(desk, nursery):
    engine, looks = Engine(desk.writer), []
    nursery.start_soon(engine.run)

    def second_card():
        looks.append(len(desk.titles))
        return desk.workspace.board.cards.get(2)

    nursery.start_soon(engine.until, ["#2"], second_card)
    for title in "abc":
        await trio.testing.wait_all_tasks_blocked()
        await engine.submit(USER, desk.adding(title))

    assert looks == [0, 2]


async def test_a_long_tail_gets_a_snapshot_while_the_node_runs(desk, nursery, monkeypatch):
    monkeypatch.setattr(snapshotting, "EVENTS_BETWEEN_SNAPSHOTS", 3)
    nursery.start_soon(snapshotting.keep_snapshots, Engine(desk.writer), desk.home)

    while not desk.home.snapshots.exists():
        await trio.sleep(0.05)

    assert load_state(desk.log, desk.snapshots)[1] == desk.state.position
