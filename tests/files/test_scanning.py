import secrets
from dataclasses import replace

import pytest
import trio

from hive.cluster.frames import BadPeer
from hive.cluster.node_store import NodeStore
from hive.domain.digest import fingerprint
from hive.domain.manifests.events import FolderChanged
from hive.log.codec import Shipped, to_row
from hive.log.cursors import Cursor
from hive.runtime import replica_files
from tests.support.chats import Chats
from tests.support.folders import write


@pytest.fixture
def opened(monkeypatch):
    """The paths that scans have read."""
    paths, read = [], replica_files.read
    monkeypatch.setattr(replica_files, "read", lambda *both: paths.extend(both[1]) or read(*both))
    return paths


async def test_only_a_member_scans_and_it_reads_only_what_changed(world, tmp_path, opened):
    chats, folder = Chats(world), tmp_path / "chosen"
    write(folder, {"same": "0", "edited": "0"})
    await chats.say(chat := await chats.new(folder=str(folder)), "alone")
    assert opened == [] and not (folder / ".hive-synced").exists()

    await world.node.cluster.enrol()
    await trio.sleep(0.05)  # Until then, a file's times don't vouch for it.
    await chats.say(chat, "as a member")
    assert {"same", "edited"} <= set(opened)
    opened.clear()
    write(folder, {"edited": "1"})
    await chats.say(chat, "again")
    assert set(opened) == {"edited"}


async def test_hive_home_and_the_vault_are_left_out_of_a_folder_that_holds_them(
    world, tmp_path, opened
):
    write(tmp_path, {"hive-notes/diary": "private", "hive-chats/x/y": "", "shared": ""})
    await world.node.cluster.enrol()
    chats = Chats(world)
    await chats.say(await chats.new(folder=str(tmp_path)), "hello")
    assert "shared" in opened and not [x for x in opened if x.startswith(("node/", "hive-"))]


async def test_a_batch_with_a_path_that_leaves_its_folder_changes_nothing(world):
    engine, chats = world.node.engine, Chats(world)
    folder = (await chats.show(await chats.new(folderName="trip")))["group"]
    [opening] = [x for x in engine.log.read(kinds=["stream.opened"]) if x.subject == folder]

    def batch(*paths):
        first = replace(
            opening, stream=f"{folder}/n-other/r-1", command=secrets.token_hex(8), receipt=None
        )
        changes = (
            FolderChanged(1, [{"path": x, "blob": None, "executable": False}], []) for x in paths
        )
        later = (replace(first, version=at, event=x) for at, x in enumerate(changes, 2))
        return [Shipped(*to_row(each)[1:]) for each in (first, *later)]

    store, before = NodeStore(engine.writer, engine.arrived), fingerprint(engine.state)
    head = store.head()
    with pytest.raises(BadPeer, match="stay in its folder"):
        store.ingest("n-other", batch("fine", "../out"), Cursor(3, "mark"))
    assert fingerprint(engine.state) == before and not store.rows(head, 1)
    assert len(store.ingest("n-other", batch("fine"), Cursor(2, "mark"))) == 2
