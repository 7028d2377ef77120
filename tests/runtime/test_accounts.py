"""What holds without root. test_run_as.py really changes accounts."""

import os

import pytest

from hive.errors import Conflict
from hive.runtime import account_files
from hive.runtime.accounts import Account, find_account, own_account, user_name
from tests.support.noting_provider import Chat, install


async def test_a_project_pins_its_user_and_the_rest_follow_the_node(world):
    await world.user.patch("/settings/runtime.defaultUser", value="ada")
    await world.user.patch("/settings/project.runAsUser", value="bob", project="web")
    await world.user.patch("/settings/project.runAsUser", value="", project="api")
    state, workspace = world.node.engine.state, world.workspace
    users = [user_name(state, workspace.id, workspace.project(each).id) for each in ("web", "api")]
    assert [*users, user_name(state)] == ["bob", "ada", "ada"]


async def test_an_unknown_user_is_named(world):
    chat = await Chat.new(world, provider="script")
    await world.user.patch("/settings/runtime.defaultUser", value="no-such-user")
    refusal = await world.user.post(f"{chat.route}/turns", 409, text="hello")
    assert 'no user "no-such-user"' in refusal["error"]


def test_only_root_can_change_accounts(monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 54321)
    with pytest.raises(Conflict, match="only root can start a process as root"):
        find_account("root")


async def test_a_model_does_not_run_as_root_unless_allowed(world, monkeypatch):
    install(world, "noting").runs_model = True
    providers, state = world.node.providers, world.node.engine.state
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    with pytest.raises(Conflict, match=r"runtime\.defaultUser"):
        providers.runnable(state, "noting")
    assert providers.runnable(state, "script")
    await world.user.patch("/settings/runtime.allowRoot", value="on")
    assert providers.runnable(state, "noting")


async def test_another_account_gets_only_harmless_and_named_variables(world, monkeypatch):
    for name in ("CLOUD_SECRET", "LC_TIME", "SHARED", "OPENROUTER_API_KEY", "HIVE_HOME"):
        monkeypatch.setenv(name, "x")
    passed = "SHARED, OPENROUTER_API_KEY,HIVE_HOME,HOME"
    await world.user.patch("/settings/runtime.passEnv", value=passed)
    env = Account("ada", 54321, 54321, "/home/ada").environment(world.node.engine.state)
    assert {name for name, value in env.items() if value == "x"} == {"LC_TIME", "SHARED"}
    assert (env["HOME"], env["USER"]) == ("/home/ada", "ada")


async def test_adding_what_is_missing_replaces_nothing(tmp_path):
    (tmp_path / "kept").write_text("old")
    (tmp_path / "link").symlink_to(tmp_path / "elsewhere")
    entries = {"kept": b"new", "link": b"new", "a/b": None, "c/d": b"new"}
    await own_account().do(account_files.add_missing, str(tmp_path), entries)
    assert (tmp_path / "kept").read_text() == "old"
    assert not (tmp_path / "elsewhere").exists()
    assert (tmp_path / "a/b").is_dir()
    assert (tmp_path / "c/d").read_text() == "new"
