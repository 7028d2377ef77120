"""Each provider's own conversation follows its chat from node to node, and goes with it."""

import base64
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from hive.errors import Invalid
from hive.runtime import carried_files
from tests.providers.harness import EVERY
from tests.support.chats import files_holding
from tests.support.cluster import join
from tests.support.daemon import eventually
from tests.support.real_clis import connect


def kept_by_provider(home, text):
    """Of its databases only the rows count, since Hive can't clear their free space."""
    databases = [*home.rglob("*.db"), *home.rglob("*.sqlite")]
    names = tuple(each.name for each in databases)
    kept = [each for each in files_holding(home, text) if not each.startswith(names)]
    for each in databases:
        with closing(sqlite3.connect(each)) as database:
            tables = database.execute(
                "SELECT name FROM sqlite_master WHERE rootpage AND type = 'table'"
            )
            for (table,) in tables.fetchall():
                if text in str(database.execute(f'SELECT * FROM "{table}"').fetchall()):
                    kept.append(f"{each.name}: {table}")
    return kept


@pytest.mark.parametrize("provider", EVERY)
def test_a_conversation_is_carried_there_and_back(nodes, model, provider):
    desk, laptop = (connect(each, model, provider) for each in nodes(2, joined=False))
    for node in (desk, laptop):
        node.hive("settings", "set", "runtime.allowRoot", "on")
    join(laptop, desk, "laptop")
    for fruit in ("tangerine", "quince", "medlar"):
        model.on(fruit, f"Ripe {fruit}.")
    chat = desk.hive("chat", "new", "--provider", provider, "--title", "Fruit")

    def say(node, text):
        laptop.hive("cluster", "sync")
        assert node.hive("chat", "send", chat, text) == f"Ripe {text}."
        return model.requests[-1]

    say(desk, "tangerine")
    asked = say(laptop, "quince")
    assert asked.texts("assistant") == ["Ripe tangerine."] and "<earlier>" not in asked.text
    asked = say(desk, "medlar")
    assert asked.texts("assistant") == ["Ripe tangerine.", "Ripe quince."]
    assert "<earlier>" not in asked.text

    desk.hive("chat", "delete", chat, "--yes")
    for node in (desk, laptop):
        eventually(lambda: not files_holding(node.home.path, "tangerine"))  # noqa: B023
        assert kept_by_provider(Path(node.env["HOME"]), "Ripe tangerine") == []


@pytest.mark.parametrize("name", ["../session-1", "a//session-1", "a/../../session-1", "other"])
def test_a_carried_file_must_stay_in_its_folder_and_belong_to_the_conversation(tmp_path, name):
    files = dict.fromkeys(["session-1", name], base64.b64encode(b"text").decode())
    with pytest.raises(Invalid):
        carried_files.replace(str(tmp_path / "root"), "session-1", "session-1", files)
    assert list(tmp_path.iterdir()) == []
