"""A root daemon runs each provider, and each of its tools, as the chosen account."""

import os

import psutil
import pytest

from tests.runtime.test_run_as import USERS, node  # noqa: F401
from tests.support.real_clis import REAL_CLI, connect
from tests.support.scripted_model import Call, Reply

pytestmark = [*REAL_CLI, pytest.mark.as_root]


def test_openrouters_tools_have_only_the_accounts_rights(node, model):  # noqa: F811
    connect(node, model, "openrouter").hive("settings", "set", "runtime.defaultUser", "ada")
    folder = node.root / "ada" / "work"
    chat = node.hive(
        "chat", "new", "--provider", "openrouter", "--mode", "auto", "--folder", folder
    )
    (roots := folder / "roots").write_text("for root alone")
    roots.chmod(0o600)
    calls = [
        Call("write", path="new/a.txt", content="one"),
        Call("edit", path="new/a.txt", old="one", new="two"),
        Call("read", path="roots"),
        Call("search", text="root alone"),
        Call("run", command='id -u; echo "[$OPENROUTER_API_KEY]"'),
        Call("hive_set_chat_title", title="Ada's own chat"),
    ]
    model.on("#go", Reply(*calls), "Done.")
    assert node.hive("chat", "send", chat, "#go") == "Done."

    _, _, read, searched, ran, _ = model.requests[-1].results
    assert "Permission denied" in read
    assert (searched, ran) == ("Nothing found.", f"{USERS['ada']}\n[]\n")
    assert (folder / "new/a.txt").read_text() == "two"
    assert {(folder / each).stat().st_uid for each in ("new", "new/a.txt")} == {USERS["ada"]}
    assert node.json("chat", "show", chat)["title"] == "Ada's own chat"


@pytest.mark.parametrize("provider", ["codex", "opencode", "copilot"])
def test_a_cli_runs_as_the_account_with_hives_tools(node, model, provider):  # noqa: F811
    before, node.env["HOME"] = set(node.env), str(node.root / "ada")
    connect(node, model, provider).env["HOME"] = str(node.root / "home")
    for each in (node.root / "ada").rglob("*"):
        os.chown(each, USERS["ada"], USERS["ada"])
    node.hive("settings", "set", "runtime.passEnv", ",".join(set(node.env) - before))
    node.hive("settings", "set", "runtime.defaultUser", "ada")
    model.on("#go", Call("hive_set_chat_title", title="Ada's own chat"), "Done.")
    chat = node.hive("chat", "new", "--provider", provider)

    assert node.hive("chat", "send", chat, "#go") == "Done."
    assert node.json("chat", "show", chat)["title"] == "Ada's own chat"
    started = psutil.Process(node.discovery["pid"]).children(recursive=True)
    assert {each.uids().real for each in started if provider in each.exe()} == {USERS["ada"]}
