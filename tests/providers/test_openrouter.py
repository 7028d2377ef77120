"""The tool loop and its key, on a node in this process."""

import json
import stat
from types import SimpleNamespace

import pytest

from hive_openrouter import loop
from hive_openrouter.completion import Completion
from tests.providers.harness import ending, steps
from tests.support.chats import Chats, files_holding
from tests.support.model_apis import COST, INPUT_TOKENS
from tests.support.scripted_model import Call, Raw, Reply, refusal

KEY, OTHER_KEY = "made-up-key-0123456789-wren", "made-up-key-9876543210-tern"


class Talk(Chats):
    async def begin(self, **options):
        await self.user.patch("/settings/runtime.allowRoot", value=True)
        self.folder = self.world.folder / "web"
        options = {
            "provider": "openrouter",
            "title": "Titled",
            "folder": str(self.folder),
        } | options
        self.id = (await self.user.post("/chats", **options))["id"]
        return self

    async def turn(self, text="Hello"):
        return await self.say(self.id, text)


@pytest.fixture
async def talk(world, model, monkeypatch):
    monkeypatch.setenv("OPENROUTER_BASE_URL", f"{model.url}/v1")
    monkeypatch.delenv("OPENROUTER_API_KEY", raising=False)
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    return await Talk(world).begin(mode="auto")


@pytest.fixture
def waits(monkeypatch):
    """The pauses before retries, which are skipped. A mock clock would time the sockets out."""
    asked = []

    async def sleep(seconds):
        asked.append(seconds)

    monkeypatch.setattr("hive_openrouter.api.trio", SimpleNamespace(sleep=sleep))
    return asked


def events(*chunks):
    return Raw(
        200, "".join(f"data: {json.dumps(each, ensure_ascii=False)}\r\n\r\n" for each in chunks)
    )


def delta(finish=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish}]}


async def test_it_searches_reads_edits_and_runs_and_sums_the_usage(talk, model):
    (talk.folder / "a.py").write_text("print('old')\n")
    (talk.folder / "AGENTS.md").write_text("Speak of herons.")
    look = Reply(
        Call("search", text="OLD", glob="*.py"), Call("read", path="a.py"), thinking="Look first."
    )
    change = Call("edit", path="a.py", old="old", new="new")
    model.on("Hello", look, change, Call("run", command="cat a.py; exit 3"), "Done.")
    turn = await talk.turn()

    assert ending(turn) == ("completed", "Done.")
    assert (asked := model.requests[-1]).results == [
        "a.py:1: print('old')",
        "print('old')",
        "Edited a.py.",
        "print('new')\n\n[It exited with code 3.]",
    ]
    assert [each["failed"] for each in steps(turn, "result")] == [False, False, False, True]
    assert "Speak of herons." in asked.texts("system")[0]
    assert asked.body["messages"][2]["reasoning_details"][0]["text"] == "Look first."
    assert turn["usage"]["inputTokens"] == 4 * INPUT_TOKENS
    assert turn["usage"]["costUsd"] == pytest.approx(4 * COST)


async def test_a_bad_call_goes_back_to_the_model(talk, model):
    broken = Call("read")
    broken.arguments = '{"path": '
    calls = [broken, Call("read", file="a"), Call("fly"), Call("read", path="gone")]
    model.on("Hello", Reply(*calls, Call("run", command="sleep 60", seconds=0.05)), "Sorry.")
    assert ending(await talk.turn()) == ("completed", "Sorry.")
    causes = ["JSON object", "path: Field required", 'no tool "fly"', "No such file", "its limit"]
    for cause, result in zip(causes, model.requests[-1].results, strict=True):
        assert cause in result
    assert model.requests[-1].body["messages"][2]["tool_calls"][0]["function"]["arguments"] == "{}"


@pytest.mark.parametrize(
    ("last", "error"),
    [
        ({"error": {"code": "server_error", "message": "Upstream fell over"}}, "Upstream fell"),
        (delta(), "broke off"),
        (delta("length"), "limit of tokens"),
    ],
)
async def test_no_tool_of_a_broken_reply_is_run(talk, model, last, error):
    function = {"name": "write", "arguments": '{"path": "a", "content": ""}'}
    model.otherwise = events(delta(content="A\u2028B", tool_calls=[{"function": function}]), last)
    turn = await talk.turn()
    assert (turn["outcome"], turn["reply"]) == ("failed", "A\u2028B")
    assert error in turn["error"]
    assert not (talk.folder / "a").exists()


async def test_only_a_passing_refusal_is_tried_again(talk, model, waits):
    replies = [refusal(429, "Slow down", **{"Retry-After": "7"}), refusal(502, "Down"), "At last."]
    model.otherwise = lambda _: replies.pop(0)
    assert ending(await talk.turn()) == ("completed", "At last.")
    assert waits == [7, 2]

    for status, tries in ((402, 1), (503, 4)):
        model.reset()
        model.otherwise = refusal(status, "Not now")
        assert ending(await talk.turn()) == ("failed", f"127.0.0.1 answered {status}: Not now.")
        assert len(model.requests) == tries


async def test_old_turns_give_way_when_the_window_is_full(talk, model):
    full = refusal(400, "The maximum context length is 8 tokens")
    model.otherwise = lambda asked: full if len(asked.texts("user")) > 2 else "OK."
    for text in ("One", "Two", "Three"):
        assert ending(await talk.turn(text)) == ("completed", "OK.")
    assert model.requests[-1].texts("user") == ["Two", "Three"]


async def test_an_empty_reply_and_an_endless_loop_fail(talk, model, monkeypatch):
    model.otherwise = Reply()
    assert ending(await talk.turn()) == ("failed", "The model's reply was empty.")
    monkeypatch.setattr(loop, "MOST_ROUNDS", 3)
    model.otherwise = Call("search")
    assert "limit of 3 rounds" in (await talk.turn())["error"]


async def test_the_key_applies_at_the_next_turn_and_shows_only_redacted(talk, model, monkeypatch):
    async def sent():
        await talk.turn()
        return model.requests[-1].headers.get("authorization")

    route, file = "/keys/openrouter", talk.node.home.path / "keys" / "openrouter"
    assert await sent() is None
    saved = await talk.user.post(route, key=f" {KEY}\r\n")
    assert (saved["source"], saved["redacted"]) == ("file", "****wren")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert await sent() == f"Bearer {KEY}"

    file.chmod(0o644)
    assert "mode 600" in (await talk.turn())["error"]
    monkeypatch.setenv("OPENROUTER_API_KEY", OTHER_KEY)
    assert (await talk.user.get(route))["source"] == "environment"
    assert await sent() == f"Bearer {OTHER_KEY}"

    monkeypatch.delenv("OPENROUTER_API_KEY")
    assert (await talk.user.delete(route))["source"] is None
    assert await sent() is None
    await talk.user.post(route, status=400, key="two\nlines")
    await talk.user.get("/keys/codex", status=404)
    await talk.world.script.get(route, status=403)


async def test_the_key_reaches_no_tool_no_other_provider_and_no_file(talk, model, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    printing = Call("run", command='echo "[$OPENROUTER_API_KEY]"; cat ../copy')
    (talk.world.folder / "copy").write_text(KEY)
    model.on("Hello", printing, refusal(401, f"No such key: {KEY}"))
    turn = await talk.turn()
    assert turn["outcome"] == "signin"
    assert steps(turn, "result")[0]["output"] == "[]\n[the API key]"

    await talk.say(await talk.new(), "Hello")
    assert KEY not in talk.provider.launches[-1].env.values()
    assert files_holding(talk.node.home.path, KEY) == []


async def test_without_a_key_openrouter_itself_is_never_called(talk, model, monkeypatch):
    monkeypatch.setattr("hive_openrouter.api.OPENROUTER", f"{model.url}/v1")
    turn = await talk.turn()
    assert turn["outcome"] == "signin"
    assert "hive key save" in turn["error"]
    assert model.requests == []


def test_the_key_commands(daemon):
    assert daemon.hive("key").startswith("No key.")
    assert daemon.hive("key", "save", input=f"{KEY}\n").startswith("****wren, from ")
    assert KEY not in daemon.hive("key", "show", "--json")
    assert daemon.hive("key", "clear").startswith("No key.")
    assert files_holding(daemon.home.path, KEY) == []


async def test_a_prompt_too_large_for_any_window_costs_no_earlier_turn(talk, model):
    full = refusal(400, "The maximum context length is 8 tokens")
    model.otherwise = lambda asked: full if "Huge" in asked.texts("user") else "OK."
    for text, outcome in (("One", "completed"), ("Huge", "failed"), ("Two", "completed")):
        assert (await talk.turn(text))["outcome"] == outcome
    assert model.requests[-1].texts("user") == ["One", "Two"]

    await talk.user.patch(f"/chats/{talk.id}/config", model="another")
    await talk.turn("Three")
    assert model.requests[-1].texts("user") == ["One", "Two", "Three"]


def test_calls_that_share_an_index_stay_apart():
    completion = Completion()
    for name in ("a", "b"):
        call = {"index": 0, "id": name, "function": {"name": "read", "arguments": "{"}}
        rest = {"index": 0, "function": {"arguments": f'"path":"{name}"}}'}}
        list(completion.receive(delta(tool_calls=[call, rest])))
    calls = completion.message()["tool_calls"]
    assert [(each["id"], each["function"]["arguments"]) for each in calls] == [
        ("a", '{"path":"a"}'),
        ("b", '{"path":"b"}'),
    ]


async def test_accepting_edits_allows_no_command(talk, model):
    await talk.user.patch(f"/chats/{talk.id}/config", mode="acceptEdits")
    calls = Reply(Call("write", path="a", content=""), Call("run", command="touch b"))
    model.on("Hello", calls, "Done.")
    assert [each["failed"] for each in steps(await talk.turn(), "result")] == [False, True]
    assert [(talk.folder / each).exists() for each in "ab"] == [True, False]
