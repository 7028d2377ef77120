"""What only some of the real CLIs can do."""

import json

from tests.providers.harness import ending, only, steps, write
from tests.support.scripted_model import Call, Reply


def names(listed):
    return [each["name"] for each in listed]


@only("codex")
def test_codex_asks_a_question(rig):
    options = [{"label": name, "description": "A bird"} for name in ("Heron", "Wren")]
    question = {"id": "bird", "header": "Bird", "question": "Which one?", "options": options}
    rig.model.on("#ask", Call("request_user_input", questions=[question]), "Noted.")
    turn = (chat := rig.chat()).send("#ask")
    assert turn.until("approval")["questions"][0]["options"] == options
    chat.post("approvals", allow=True, answers={"Which one?": ["Wren"]})
    assert ending(turn.finish()) == ("completed", "Noted.")
    assert "Wren" in rig.model.requests[-1].results[-1]


@only("codex", "opencode", "copilot")
def test_the_chosen_model_is_used_and_new_skills_and_subagents_are_loaded(rig):
    model = "scripted/two" if rig.provider == "opencode" else "two"
    chat = rig.chat(model=model)
    skill = {"kind": "skill", "name": "herons", "description": "Of herons", "body": "Wade."}
    chat.post("assets", **skill)
    if rig.provider != "codex":
        chat.post("assets", **skill | {"kind": "subagent", "name": "egret-watcher"})
    assert chat.say("Hello")["usage"]["model"] == model
    assert rig.model.requests[-1].body["model"] == "two"
    loaded = chat.capabilities()
    assert loaded["model"] == model
    assert "herons" in names(loaded["skills"]) + names(loaded["commands"])
    assert ("egret-watcher" in json.dumps(rig.model.requests[-1].body)) == (rig.provider != "codex")


@only("opencode")
def test_an_opencode_command_runs_and_an_unknown_one_fails(rig):
    write(rig.home / ".config/opencode/commands/wade.md", "Wade to $ARGUMENTS")
    (chat := rig.chat()).say("/wade the reeds")
    assert "Wade to the reeds" in rig.model.requests[-1].text
    assert ending(chat.say("/nonesuch")) == ("failed", "There is no command /nonesuch.")


@only("copilot")
def test_copilots_notices_stay_out_of_the_reply(rig):
    rig.model.on("#edit", rig.write_file((chat := rig.chat(mode="acceptEdits")).folder / "a", "x"))
    assert ending(chat.say("#edit")) == ("completed", "OK.")
    assert (chat.folder / "a").read_text() == "x"

    rig.model.on("#deny", rig.shell("touch b"))
    denied = chat.say("#deny", allow=False)
    assert denied["reply"] == "OK."
    assert "cancelled" in steps(denied, "thinking")[0]["text"]

    rig.model.on("#quote", Reply("Error: ", "so it began. ", "Error: again", ", it said."))
    assert ending(chat.say("#quote")) == ("completed", "Error: so it began. Error: again, it said.")

    asked = len(rig.model.requests)
    usage = chat.say("/usage")
    assert (usage["outcome"], bool(usage["reply"])) == ("completed", True)
    assert len(rig.model.requests) == asked


@only("codex")
def test_codex_asks_before_a_tool_of_the_users_own_server(rig):
    command = rig.node.bin / "hive"
    config = f'[mcp_servers.own]\ncommand = "{command}"\nargs = ["mcp", "chat"]\nrequired = true'
    write((folder := rig.folder()) / ".codex/config.toml", config)
    rig.api("POST", "/trust", path=str(folder))
    rig.model.on("#own", Call("hive_set_chat_title", title="Herons"))
    turn = (chat := rig.chat(folder)).send("#own")
    assert turn.until("approval")["input"]["arguments"] == {"title": "Herons"}
    chat.post("approvals", allow=False)
    assert [each["failed"] for each in steps(turn.finish(), "result")] == [True]
    assert names(chat.capabilities()["mcpServers"]) == ["own"]


@only("opencode", "copilot")
def test_a_prompt_that_begins_with_a_path_reaches_the_model(rig):
    assert ending(rig.chat().say("/srv/app fails to start")) == ("completed", "OK.")
    assert "/srv/app fails to start" in rig.model.requests[-1].text


@only("opencode")
def test_the_portable_layout_needs_no_trust(rig):
    assert rig.chat().post("turns", text="Hello").get("notice") is None
