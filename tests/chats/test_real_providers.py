"""Titles, context and erasure through each real provider, against the scripted model."""

import pytest

from tests.support.chats import files_holding
from tests.support.real_clis import PROGRAMS, REAL_CLI, connect
from tests.support.scripted_model import Call

pytestmark = REAL_CLI


def calling(tool, **arguments):
    return lambda asked: Call(asked.tool(tool), **arguments)


@pytest.mark.parametrize("provider", [*PROGRAMS, "openrouter"])
def test_a_model_titles_its_chat_reads_its_context_and_leaves_no_text(daemon, model, provider):
    node = connect(daemon, model, provider)
    chat = node.hive("chat", "new", "--provider", provider)
    model.on("tangerine", calling("hive_set_chat_title", title="On citrus fruit"), "Orange.")
    assert node.hive("chat", "send", chat, "What is a tangerine?") == "Orange."
    assert "no title yet" in model.requests[0].text
    assert node.json("chat", "show", chat)["title"] == "On citrus fruit"

    (note := node.folder / "note.md").write_text("Peel it first")
    node.hive("chat", "attach", chat, note)
    model.on("my note", calling("hive_read_context_file", path=str(note)), "Read.")
    assert node.hive("chat", "send", chat, "Look at my note") == "Read."
    asked = model.requests[-1]
    assert "Peel it first" in asked.results[-1] and "Orange." in asked.texts("assistant")

    node.hive("chat", "delete", chat, "--yes")
    for text in ("tangerine", "citrus", "Peel it", "note.md"):
        assert files_holding(node.home.path, text) == []
    assert node.json("log", "verify")["ok"]
