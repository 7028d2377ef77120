import os
import shutil

import pytest

from hive.domain.conversations.turns import MOST_QUEUED
from hive.plugin import Failure, StaleResume
from tests.support.chats import Chats
from tests.support.in_process import open_world


async def restart_provider(chats, chat):
    chats.node.conversations.end(chat)
    await chats.node.conversations.ended(chat)


def outline(turns):
    return [(turn["number"], turn["prompt"], turn["outcome"]) for turn in turns]


async def test_a_resume_id_is_saved_only_once_it_is_confirmed(chats):
    chat = await chats.new("t")
    assert (await chats.say(chat, "signin"))["outcome"] == "signin"
    assert await chats.user.get("/log", type="conversation.resumable") == []
    await restart_provider(chats, chat)
    await chats.say(chat, "hello")
    confirmed = f"remote-{len(chats.provider.launches)}"
    assert {each.resume for each in chats.provider.launches} == {None}
    await restart_provider(chats, chat)
    await chats.say(chat, "again")
    assert chats.provider.launches[-1].resume == confirmed
    assert chats.provider.prompts[-1].context is None


async def test_a_stale_id_is_cleared_and_the_prompt_is_retried_from_the_transcript(chats):
    chat = await chats.new("t")
    await chats.say(chat, "My name is Ada")
    await restart_provider(chats, chat)
    chats.provider.known.clear()
    turn = await chats.say(chat, "Who am I?")
    assert [each.resume for each in chats.provider.launches] == [None, "remote-1", None]
    retried = chats.provider.prompts[-1]
    assert retried.text == "Who am I?" and "Re: My name is Ada" in retried.context
    assert [step["type"] for step in turn["items"]] == ["prompt", "started", "text", "ended"]
    assert turn["outcome"] == "completed" and turn["error"] is None


async def test_there_is_one_retry_and_the_id_stays_cleared_after_a_restart(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    async with open_world(tmp_path) as world:
        chats = Chats(world)
        await chats.say(chat := await chats.new("t"), "one")
        await restart_provider(chats, chat)
        chats.provider.refusal = StaleResume("Gone.")
        assert (await chats.say(chat, "two"))["error"] == "Gone."
        assert len(chats.provider.launches) == 3
        chats.provider.refusal = None
        await chats.start(chat, "hold")
        await chats.start(chat, "waiting")
    async with open_world(tmp_path) as world:
        chats = Chats(world)
        assert (await chats.show(chat))["activity"] == "unread"
        await chats.say(chat, "three")
        assert [each.resume for each in chats.provider.launches] == [None]
        outcomes = [turn["outcome"] for turn in await chats.settled(chat)]
        assert outcomes == ["completed", "failed", "interrupted", "interrupted", "completed"]


async def test_a_launch_error_belongs_to_its_prompt_alone(chats):
    chat = await chats.new("t")
    chats.provider.refusal = Failure("It would not start.")
    await chats.say(chat, "one")
    chats.provider.refusal = None
    await chats.say(chat, "two")
    turns = await chats.settled(chat)
    assert [turn["error"] for turn in turns] == ["It would not start.", None]


async def test_messages_wait_in_order_and_steering_goes_first(chats):
    chat = await chats.new("t")
    await chats.start(chat, "hold")
    await chats.start(chat, "second")
    unwanted = await chats.start(chat, "unwanted")
    assert [each["text"] for each in (await chats.show(chat))["queue"]] == ["second", "unwanted"]
    await chats.user.delete(f"/chats/{chat}/turns/{unwanted}")
    await chats.user.delete(f"/chats/{chat}/turns/{unwanted}", status=409)
    await chats.start(chat, "steered", steer=True)
    expected = [(1, "hold", "stopped"), (2, "steered", "completed"), (3, "second", "completed")]
    assert outline(await chats.settled(chat)) == expected
    assert outline((await chats.show(chat, turns=2))["turns"]) == expected[1:]

    await restart_provider(chats, chat)
    chats.provider.known.clear()
    await chats.say(chat, "recap")
    recap = chats.provider.prompts[-1].context
    assert recap.index("steered") < recap.index("second") and "unwanted" not in recap


async def test_stop_takes_a_turn_whether_it_runs_waits_or_is_over(chats):
    chat = await chats.new("t")
    running, waiting = await chats.start(chat, "hold"), await chats.start(chat, "hold too")
    for turn, stopped in ((waiting, waiting), (waiting, None), (running, running), (running, None)):
        assert (await chats.user.post(f"/chats/{chat}/stop", turn=turn))["stopped"] == stopped
    assert outline(await chats.settled(chat)) == [(1, "hold", "stopped")]
    followed = await chats.user.request("GET", f"/chats/{chat}/live", turn=waiting)
    assert '"outcome":"stopped"' in followed.text


async def test_the_queue_has_a_limit(chats):
    chat = await chats.new("t")
    for _ in range(MOST_QUEUED + 1):
        await chats.start(chat, "hold")
    await chats.user.post(f"/chats/{chat}/turns", text="one more", status=429)


async def test_the_user_is_notified_of_an_end_or_a_wait_but_not_of_a_stop(chats):
    chat = await chats.new("Private title")
    await chats.say(chat, "private words")
    await chats.say(chat, "fail privately")
    await chats.start(chat, "ask private")
    await chats.until(chat, lambda found: found.approvals)
    await chats.user.post(f"/chats/{chat}/stop")
    notices = [each["data"] for each in await chats.user.get("/log", type="notice.posted")]
    assert [(each["occasion"], each["level"], each["chat"]) for each in notices] == [
        ("finished", "success", chat),
        ("finished", "error", chat),
        ("waiting", "warning", chat),
    ]
    assert "rivate" not in str(notices)


async def test_a_fork_goes_on_from_its_turn_and_leaves_the_original_alone(chats, tmp_path):
    (file := tmp_path / "file").touch()
    chat = await chats.new("Plan", attach=[str(file)], project="web", model="m")
    turns = [await chats.say(chat, text) for text in ("first", "second", "third")]
    fork = await chats.user.post(f"/chats/{chat}/fork", turn=2)
    original = await chats.show(chat)
    for key in ("folder", "project", "model", "attachments"):
        assert fork[key] == original[key]
    assert (fork["title"], fork["forkedFrom"], fork["unread"]) == ("Plan (fork)", chat, False)
    assert (await chats.show(fork["id"]))["turns"] == turns[:2]

    await chats.say(fork["id"], "another way")
    context = chats.provider.prompts[-1].context
    assert chats.provider.launches[-1].resume is None
    assert "Re: second" in context and "third" not in context and str(file) in context
    assert (await chats.show(chat))["turns"] == turns
    assert (await chats.user.post(f"/chats/{fork['id']}/fork"))["turnCount"] == 3
    by_id = await chats.user.post(f"/chats/{chat}/fork", turn=turns[0]["id"])
    assert (by_id["title"], by_id["turnCount"]) == ("Plan (fork 2)", 1)
    assert await chats.verified()


@pytest.mark.parametrize(("turn", "status"), [(None, 200), (0, 200), (2, 409), (3, 404), (-1, 400)])
async def test_a_fork_takes_only_turns_that_have_ended(chats, turn, status):
    await chats.say(chat := await chats.new("t"), "done")
    await chats.start(chat, "hold")
    fork = await chats.user.post(f"/chats/{chat}/fork", turn=turn, status=status)
    assert status != 200 or fork["turnCount"] == (turn is None)


async def test_a_folder_that_was_removed_under_an_idle_provider_is_made_again(chats):
    await chats.say(chat := await chats.new("Titled"), "first")
    shutil.rmtree(folder := chats.provider.launches[0].cwd)
    assert (await chats.say(chat, "second"))["outcome"] == "completed"
    assert len(chats.provider.launches) == 2 and os.path.isdir(folder)
