"""A root daemon and real other accounts, which exist only in the test's mount namespace."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.daemon import Daemon, eventually
from tests.support.real_clis import REAL_CLI, connect
from tests.support.scripted_model import Call

pytestmark = [*REAL_CLI, pytest.mark.as_root]

USERS = {"ada": 4001, "bob": 4002}
CREW = 4100
RUN_THE_PROMPT = """
[[turn]]
steps = [{ run = 'sh -c "$prompt"' }, { say = "$output" }]
"""


@pytest.fixture
def node(isolated):
    root = Path(tempfile.mkdtemp())
    root.chmod(0o755)
    added = {"passwd": "", "group": f"crew:x:{CREW}:ada\n"}
    for name, number in USERS.items():
        (root / name).mkdir(mode=0o700)
        os.chown(root / name, number, number)
        added["passwd"] += f"{name}:x:{number}:{number}::{root / name}:/bin/sh\n"
        added["group"] += f"{name}:x:{number}:\n"
    for name, lines in added.items():
        (root / name).write_text(Path("/etc", name).read_text() + lines)
        subprocess.run(["mount", "--bind", root / name, f"/etc/{name}"], check=True)
    groups = os.getgroups()
    os.setgroups([0, 4242])
    made = Daemon(root)
    made.env["ROOTS_SECRET"] = "for root alone"
    made.install(shutil.which("id"))
    yield made
    os.setgroups(groups)
    subprocess.run(["umount", "/etc/passwd", "/etc/group"], check=True)
    made.close()


def shell(node, *options):
    """A chat that runs each prompt as a command."""
    scenario = node.scenario(RUN_THE_PROMPT)
    chat = node.hive("chat", "new", "--provider", "script", "--model", scenario, *options)
    return lambda command: node.hive("chat", "send", chat, command)


def test_a_chat_has_the_default_users_ids_home_and_nothing_of_roots(node):
    node.hive("settings", "set", "runtime.defaultUser", "ada")
    run = shell(node)
    assert run("id -ru; id -u; id -rg; id -g; id -G").split() == [*["4001"] * 5, str(CREW)]
    assert run("echo $HOME $USER > /dev/stdout") == f"{node.root}/ada ada"
    assert "for root alone" not in run("env")
    assert run(f"ls {node.home.path} || true").endswith("Permission denied")

    folder = Path(run("pwd"))
    assert folder.parent == node.root / "ada" / "hive-chats"
    assert {each.lstat().st_uid for each in (node.root / "ada").rglob("*")} == {4001}


def test_a_projects_user_comes_first_and_a_change_applies_at_the_next_turn(node):
    node.init_repository().folder.chmod(0o777)
    node.hive("settings", "set", "runtime.defaultUser", "ada")
    run = shell(node, "--project", "work", "--folder", node.folder)
    assert run("id -u") == "4001"
    node.hive("settings", "set", "project.runAsUser", "bob", "--project", "work")
    assert run("id -G") == "4002"


def test_an_agents_worktree_belongs_to_its_projects_user(node):
    node.folder = node.root / "bob" / "work"
    node.folder.mkdir()
    node.init_repository()
    subprocess.run(["chown", "-R", "4002:4002", node.folder], check=True)
    node.hive("settings", "set", "project.runAsUser", "bob", "--project", "work")
    scenario = node.scenario(RUN_THE_PROMPT)
    node.hive("agents", "add", "Builder", "--provider", "script", "--model", scenario, "--worktree")
    node.hive("agents", "start", "Builder")
    [agent] = node.json("agents", "list")

    assert node.hive("chat", "send", agent["sessionId"], "touch mark && pwd") == agent["worktree"]
    made = [*Path(agent["worktree"]).rglob("*"), *node.folder.rglob("*")]
    assert {each.lstat().st_uid for each in made} == {4002}


def test_a_folder_that_the_account_cannot_enter_is_refused_naming_both(node):
    node.hive("settings", "set", "runtime.defaultUser", "bob")
    chat = node.hive("chat", "new", "--provider", "script", "--folder", node.root / "bob" / "own")
    node.hive("settings", "set", "runtime.defaultUser", "ada")
    for command in (
        ("send", chat, "hello"),
        ("new", "--provider", "script", "--folder", node.root / "bob" / "own"),
    ):
        refused = node.run("chat", *command)
        assert refused.returncode == 1
        assert f"The user ada can't use {node.root}/bob/own" in refused.stderr


def test_a_link_in_the_accounts_home_does_not_lead_root_elsewhere(node):
    (roots := node.root / "roots").mkdir()
    (node.root / "ada" / "hive-chats").symlink_to(roots)
    node.hive("settings", "set", "runtime.defaultUser", "ada")
    assert "The user ada can't use" in node.run("chat", "new", "--provider", "script").stderr
    assert list(roots.iterdir()) == []


def test_versions_are_probed_as_the_account_and_never_as_root(node):
    (program := node.bin / "claude").write_text('#!/bin/sh\necho "1.$(id -u)"\n')
    program.chmod(0o755)

    def claude():
        return next(each for each in node.json("providers") if each["id"] == "claude-code")

    assert claude()["version"] is None
    assert "as root" in claude()["problem"]
    node.hive("settings", "set", "runtime.defaultUser", "ada")
    assert (claude()["version"], claude()["problem"]) == ("1.4001", None)


def test_claude_code_works_as_a_projects_user_with_hives_tools(node, model):
    connect(node, model, "claude-code").init_repository()
    os.chown(node.folder, 4002, 4002)
    passed = "ANTHROPIC_BASE_URL,ANTHROPIC_API_KEY,CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"
    node.hive("settings", "set", "runtime.passEnv", passed)
    node.hive("settings", "set", "project.runAsUser", "bob", "--project", "work")
    model.on(
        "Leave a mark",
        Call("Bash", command="touch mark && hive tasks comment 1 'From the shell'"),
        Call("hive_update_task", number=1, column="review", comment="From the tool"),
        "Done.",
    )
    node.hive(
        "agents", "add", "Builder", "--provider", "claude-code", "--mode", "bypassPermissions"
    )
    node.hive("tasks", "add", "Leave a mark")
    node.hive("tasks", "start", 1)

    eventually(lambda: node.json("tasks", "show", 1)["column"] == "review")
    comments = node.json("tasks", "show", 1)["comments"]
    assert [each["text"] for each in comments] == ["From the shell", "From the tool"]
    assert all("Builder" in each["by"] for each in comments)
    assert (node.folder / "mark").stat().st_uid == 4002
