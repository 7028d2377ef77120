"""What only some of the real CLIs can do."""

from tests.providers.harness import ending, only, steps, write
from tests.support.scripted_model import Call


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
def test_the_chosen_model_is_used_and_a_new_skill_is_loaded(rig):
    model = "scripted/two" if rig.provider == "opencode" else "two"
    chat = rig.chat(model=model)
    skill = {"kind": "skill", "name": "herons", "description": "Of herons", "body": "Wade."}
    chat.post("assets", **skill)
    assert chat.say("Hello")["usage"]["model"] == model
    assert rig.model.requests[-1].body["model"] == "two"
    loaded = chat.capabilities()
    assert loaded["model"] == model
    assert "herons" in names(loaded["skills"]) + names(loaded["commands"])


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
