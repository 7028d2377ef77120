"""What every provider must do, run on each real CLI and on `openrouter`."""

import json
import shutil
import time

import pytest

from tests.providers.harness import EVERY, ending, gone, steps
from tests.support.daemon import eventually
from tests.support.model_apis import INPUT_TOKENS, OUTPUT_TOKENS
from tests.support.real_clis import PROGRAMS
from tests.support.scripted_model import UNAUTHORIZED, Call, Raw, Reply, refusal

pytestmark = pytest.mark.parametrize("provider", EVERY, indirect=True)

CONVERSATION_FILES = {
    "claude-code": ".claude/projects",
    "codex": ".codex/sessions",
    "opencode": ".local/share/opencode",
    "copilot": ".copilot/session-state",
    "openrouter": "../node/conversations",
}


def test_a_reply_streams_and_each_turn_reports_its_own_usage(rig):
    rig.model.on("#1", Reply("One ", gate := rig.model.gate(), "two 🐝.", thinking="Counting."))
    turn = (chat := rig.chat()).send("#1")
    assert turn.until("delta")["text"].strip() == "One"
    gate.set()
    first, second = turn.finish(), chat.say("Again")

    assert ending(first) == ("completed", "One two 🐝.")
    assert [each["text"] for each in steps(first, "thinking")] == ["Counting."]
    for usage in (first["usage"], second["usage"]):
        assert (usage["inputTokens"], usage["outputTokens"]) == (INPUT_TOKENS, OUTPUT_TOKENS)
    if rig.provider not in ("codex", "copilot"):
        assert second["usage"]["costUsd"] == pytest.approx(first["usage"]["costUsd"])
        assert first["usage"]["costUsd"] > 0


def test_a_tool_call_waits_to_be_allowed_or_denied(rig):
    rig.model.on("#allow", Reply("First.", rig.shell("touch allowed && echo made")), "Done.")
    rig.model.on("#deny", rig.shell("touch denied"), "OK.")
    chat = rig.chat()

    turn = chat.send("#allow")
    assert "touch allowed" in turn.until("approval")["input"]["command"]
    assert not (chat.folder / "allowed").exists()
    chat.post("approvals", allow=True)
    allowed = turn.finish()
    [call], [result] = steps(allowed, "tool"), steps(allowed, "result")
    assert (chat.folder / "allowed").exists()
    assert "touch allowed" in call["input"]["command"]
    assert (result["call"], result["failed"]) == (call["call"], False)
    assert "made" in result["output"]
    assert "made" in rig.model.requests[-1].results[-1]
    assert ending(allowed) == ("completed", "First.\n\nDone.")

    turn = chat.send("#deny")
    turn.until("approval")
    chat.post("approvals", allow=False, message="Use a pencil")
    denied = turn.finish()
    assert not (chat.folder / "denied").exists()
    assert [each["failed"] for each in steps(denied, "result")] == [True]
    assert ending(denied) == ("completed", "OK.")
    assert "Use a pencil" in rig.model.requests[-1].text


def test_stop_and_steer_keep_the_partial_reply_and_the_conversation(rig):
    rig.model.on("#slow", Reply("So far ", rig.model.gate(), "never"))
    rig.model.on("#steer", "Steered.")
    rig.model.on("#ask", rig.shell("touch never"))
    rig.model.on("#run", rig.shell("touch begun && sleep 600"))
    chat = rig.chat()

    (turn := chat.send("#slow")).until("delta")
    provider = rig.processes(PROGRAMS.get(rig.provider, "none"))
    chat.post("stop")
    assert ending(turn.finish()) == ("stopped", "So far ")

    (turn := chat.send("#slow again")).until("delta")
    assert ending(chat.send("#steer", steer=True).finish()) == ("completed", "Steered.")
    assert turn.finish()["outcome"] == "stopped"
    assert "#slow again" in rig.model.requests[-1].text

    (turn := chat.send("#ask")).until("approval")
    chat.post("stop")
    assert turn.finish()["outcome"] == "stopped"
    assert not (chat.folder / "never").exists()

    (turn := chat.send("#run")).until("approval")
    chat.post("approvals", allow=True)
    sleeping = eventually(lambda: rig.processes("sleep"))
    chat.post("stop")
    assert turn.finish()["outcome"] == "stopped"
    assert gone(sleeping)

    assert ending(chat.say("Still there?")) == ("completed", "OK.")
    assert all(each.is_running() for each in provider)


def test_it_resumes_and_a_stale_id_starts_anew_from_the_transcript(rig):
    rig.model.on("#bird", "A heron.")
    (chat := rig.chat()).say("#bird")

    rig.restart()
    resumed = chat.say("Which was it?")
    assert ending(resumed) == ("completed", "OK.")
    assert resumed["usage"]["outputTokens"] == OUTPUT_TOKENS
    assert rig.model.requests[-1].texts("assistant") == ["A heron."]
    assert "<earlier>" not in rig.model.requests[-1].text

    rig.restart()
    shutil.rmtree(rig.home / CONVERSATION_FILES[rig.provider])
    assert ending(chat.say("And now?")) == ("completed", "OK.")
    assert rig.model.requests[-1].texts("assistant") == []
    assert "A heron." in "".join(rig.model.requests[-1].texts("user"))


def test_a_refused_key_ends_as_signin_and_another_refusal_as_failed(rig):
    rig.model.otherwise = UNAUTHORIZED
    (turn := (chat := rig.chat()).send("Hello")).until("started")
    eventually(lambda: rig.model.requests, seconds=120)
    asked_at, refused = time.monotonic(), turn.finish()
    assert (refused["outcome"], refused["reply"]) == ("signin", "")
    assert time.monotonic() - asked_at < 60  # Left alone, Claude Code takes three minutes.

    rig.model.otherwise = "Signed in."
    assert ending(chat.say("Hello again")) == ("completed", "Signed in.")

    rig.model.otherwise = refusal(400, "That is a poor request")
    failed = chat.say("Once more")
    assert (failed["outcome"], failed["reply"]) == ("failed", "")
    assert "That is a poor request" in failed["error"]


def test_a_chat_has_hives_tools_without_asking(rig):
    rig.model.on("#title", Call("hive_set_chat_title", title="Bees and herons"), "Named.")
    named = (chat := rig.chat(title=None)).say("#title")
    assert ending(named) == ("completed", "Named.")
    assert rig.api("GET", f"/chats/{chat.id}")["title"] == "Bees and herons"
    [call], [result] = steps(named, "tool"), steps(named, "result")
    assert call["tool"].endswith("hive_set_chat_title")
    assert call["input"] == {"title": "Bees and herons"}
    assert "title is set" in result["output"]


def test_an_agent_edits_a_file_and_moves_its_card(rig):
    node, path = rig.node, rig.node.folder / "greeting.txt"
    move = Call("hive_update_task", number=1, column="review")
    rig.model.on("Add a greeting", rig.write_file(path, "Hello"), move, "Ready.")
    node.hive("agents", "add", "Builder", "--provider", rig.provider)
    node.hive("tasks", "add", "Add a greeting")
    node.hive("tasks", "start", 1)

    def finished():
        agent = rig.api("GET", "/projects/work/agents/Builder")
        if agent["status"] == "waiting":
            [asked] = rig.api("GET", f"/chats/{agent['sessionId']}")["approvals"]
            assert "Hello" in json.dumps(asked["input"])
            rig.api("POST", f"/chats/{agent['sessionId']}/approvals", allow=True)
        assert agent["status"] not in ("error", "stopped", "signin"), agent
        return agent["status"] == "finished"

    eventually(finished, seconds=120)
    assert path.read_text().strip() == "Hello"
    assert rig.api("GET", "/tasks/1")["column"] == "review"
    node.hive("agents", "stop", "Builder")


def test_a_crash_mid_turn_fails_that_turn_alone(rig):
    (chat := rig.chat()).say("Remember the heron")
    if rig.provider in PROGRAMS:
        rig.model.on("#crash", Reply("Half ", rig.model.gate()))
        (turn := chat.send("#crash")).until("delta")
        rig.processes(PROGRAMS[rig.provider])[0].kill()
    else:
        rig.model.on("#crash", Raw(200, 'data: {"choices":[{"delta":{"content":"Half "}}]}\n\n'))
        turn = chat.send("#crash")
    crashed = turn.finish()
    assert (crashed["outcome"], crashed["reply"]) == ("failed", "Half ")
    assert "exited with code 137" in crashed["error"] or "broke off" in crashed["error"]

    rig.model.on("#next", "Back.")
    assert ending(chat.say("#next")) == ("completed", "Back.")
    assert "Remember the heron" in rig.model.requests[-1].text


def test_a_very_long_line_arrives_whole(rig):
    text = "".join(f"word{number} é\u2028" for number in range(130_000)) + "end"
    rig.model.on("#long", text)
    turn = rig.chat().say("#long")
    assert turn["outcome"] == "completed"
    assert len(turn["reply"]) == len(text) > 1_500_000
    assert hash(turn["reply"]) == hash(text)
