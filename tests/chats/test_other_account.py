"""A root daemon works in a chat's folder with only the rights of the chat's account."""

from pathlib import Path

from tests.runtime.test_run_as import node, pytestmark  # noqa: F401
from tests.support.cluster import join
from tests.support.folders import folder_of, shell_chat, sync, tree


def test_files_and_folders_are_handled_as_the_chats_account(node):  # noqa: F811
    node.hive("settings", "set", "runtime.defaultUser", "ada")
    chat = node.hive("chat", "new", "--provider", "script", "--folder-name", "trip")
    folder = Path(node.json("chat", "show", chat)["folder"])
    (private := node.root / "bob" / "diary").write_text("Bob's")
    assert "The user ada can't use" in node.run("chat", "attach", chat, private).stderr

    node.hive("chat", "send", chat, "--file", private)
    assert (folder / f"attachments/chats/{chat}/diary").read_text() == "Bob's"
    assert {each.lstat().st_uid for each in folder.rglob("*")} == {4001}
    folder.chmod(0o555)
    assert "Nothing was deleted" in node.run("chat", "folders", "delete", "trip", "--yes").stderr
    assert node.json("chat", "show", chat)["turnCount"] == 1
    folder.chmod(0o755)
    node.hive("chat", "folders", "delete", "trip", "--yes")
    assert not folder.exists()


def test_a_replica_is_made_and_read_as_the_chats_account(node, nodes):  # noqa: F811
    [origin] = nodes(1)
    node.hive("settings", "set", "runtime.defaultUser", "ada")
    join(node, origin, "shared")
    chat = shell_chat(origin, folderName="trip")
    sync(origin)
    node.hive("chat", "send", chat, "echo mine > made")
    folder = folder_of(node, chat)
    assert folder == node.root / "ada/hive-chats/trip"
    assert {each.lstat().st_uid for each in folder.rglob("*")} == {4001}
    (folder / "roots").touch(0o600)
    sync(node)
    assert tree(folder).keys() - tree(folder_of(origin, chat)).keys() == {"roots"}
    assert "roots can't be read" in node.run("chat", "folders").stderr
