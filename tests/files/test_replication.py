import os
import shutil

from hive.log.blobs import blob_name
from tests.support.chats import files_holding
from tests.support.daemon import eventually
from tests.support.folders import folder_of, shell_chat, sync, tree, write


def blobs(node):
    return {each.name: each.stat().st_ino for each in (node.home.path / "blobs").glob("*")}


def changes(node):
    events = node.http().get("/log", params={"limit": 1000}).json()
    return [each["data"] for each in events if each["type"] == "folder.changed"]


def test_a_chat_finds_its_files_through_a_relay_and_only_changes_move(nodes):
    relay, a, b = nodes(3)
    write(b.root / "home/hive-chats/trip", {"unrelated": "someone's"})
    chat = shell_chat(a, folderName="trip")
    here = folder_of(a, chat)
    write(here, {"node_modules/x": "generated", "run": "#!/bin/sh\necho ran", "gone": "soon"})
    (here / "run").chmod(0o755)
    (here / "link").symlink_to("run")
    (here / "large").write_bytes(large := os.urandom(5 * 2**20))
    a.hive("chat", "send", chat, "mkdir empty; echo from a > made")
    eventually(lambda: b.http().get(f"/chats/{chat}").is_success)
    assert b.hive("chat", "send", chat, "./run; cat made; rm gone").split() == ["ran", "from", "a"]
    there = folder_of(b, chat)
    assert there.name == "trip-2" and (there / "empty").is_dir() and not (there / "link").exists()
    assert (there / "large").read_bytes() == large and not (there / "node_modules").exists()

    write(there, {"made": "by hand"})
    (there / "large").rename(there / "moved")
    before = blobs(a)
    assert a.hive("chat", "send", chat, "cat made; test -e gone || echo").strip() == "by hand"
    sync(a)
    assert blobs(a).items() - before.items() == {(new := blob_name(b"by hand"), blobs(a)[new])}
    eventually(lambda: blob_name(b"from a\n") not in blobs(a) | blobs(relay) | blobs(b))
    assert tree(there) == tree(folder_of(relay, chat)) and (here / "moved").exists()

    recorded = changes(a)
    shutil.rmtree(there)
    sync(b)
    assert tree(there) == tree(folder_of(relay, chat)) and changes(b) == recorded
    assert str(a.root) not in str(recorded)
    assert len({each.json("log", "verify")["digest"] for each in (relay, a, b)}) == 1


def test_edits_made_apart_are_all_kept_and_a_file_over_the_limit_is_reported(nodes):
    a, b = nodes(2)
    chat = shell_chat(a)
    write(here := folder_of(a, chat), {"plan.md": "0", "disputed": "0", "grows": "small"})
    sync(a)
    there = folder_of(b, chat)
    b.close()
    write(there, {"plan.md": "b's", "disputed": "edited"})
    os.truncate(here / "grows", 32 * 2**20 + 1)
    a.hive("chat", "send", chat, 'printf "a\'s" > plan.md; rm disputed')
    b.hive("cluster", "sync")
    found = tree(there)
    assert {found[name] for name in found if name.startswith("plan.")} == {b"a's", b"b's"}
    assert (found["disputed"], found.pop("grows")) == (b"edited", b"small")
    assert (here / "grows").stat().st_size > 32 * 2**20
    assert "grows is over the limit of 32 MiB" in a.run("chat", "folders").stderr
    assert "not fully replicated" in a.hive("notifications")
    write(here, {"grows": "small again"})
    sync(a)
    assert tree(here) == tree(there) == found | {"grows": b"small again"}


def test_a_deleted_folder_is_erased_everywhere_but_one_chosen_by_hand_stays(nodes):
    a, b = nodes(2)
    write(chosen := a.root / "chosen", {"zebra-name": "zebra-content"})
    by_hand, named = shell_chat(a, folder=str(chosen)), shell_chat(b, folderName="trip")
    notes = shell_chat(a, notes=True)
    write(folder_of(b, named), {"d/okapi-name": "okapi-content"})
    sync(a)
    copy, kept = folder_of(a, named), tree(chosen)
    assert tree(folder_of(b, by_hand)) == kept and not folder_of(b, notes).exists()
    assert files_holding(a.home.path, "okapi-name") and files_holding(a.home.path, "okapi-content")
    a.close()
    write(copy, {"only-here": "unscanned"})
    for name in ("chosen", "trip"):
        b.hive("chat", "folders", "delete", name, "--yes")
    a.hive("cluster", "sync")
    for node in (a, b):
        for word in ("zebra-", "okapi-"):
            eventually(lambda node=node, word=word: not files_holding(node.home.path, word))
        assert node.http().get("/log/verify").json()["problems"] == []
    assert tree(chosen) == kept and list((b.root / "home/hive-chats").iterdir()) == []
    assert "d/okapi-name" not in tree(copy)
