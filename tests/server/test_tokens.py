import re

import orjson

from hive.server.table import ROUTES, USER_ONLY
from tests.support.in_process import Api, open_world


def example(route):
    return re.sub(r"\{\w+\}", "1", route.path).removeprefix("/v1")


async def test_only_health_needs_no_token_and_nothing_answers_a_browser(world):
    for token in ("", "wrong", "é", "w.a.r.0", world.script.token[:-1]):
        stranger = Api(world.node, token)
        assert (await stranger.get("/health"))["app"] == "Hive"
        await stranger.get("/nothing", 401)
    for route in ROUTES:
        assert (await stranger.request(route.method, example(route))).status_code == 401
    for path in ("/health", "/tasks"):
        reply = await world.user.request("GET", path, headers={"Origin": "null"})
        assert reply.status_code == 403


async def test_the_users_routes_refuse_scripts_and_agents(world):
    callers = [world.script, await world.agent("Ann")]
    theirs = [route for route in ROUTES if route.roles == USER_ONLY]

    assert {"/v1/log", "/v1/token", "/v1/stop", "/v1/tasks/delete"} <= {r.path for r in theirs}
    for route in theirs:
        for caller in callers:
            assert (await caller.request(route.method, example(route))).status_code == 403


async def test_a_refusal_says_whom_a_route_is_not_for(world):
    assert "only for the user" in (await world.script.get("/log", 403))["error"]
    claim = "/projects/web/merge-slot/claim"
    assert "not for the workspace token" in (await world.script.post(claim, 403))["error"]


async def test_status_says_who_the_caller_is(world):
    status = await (await world.agent("Ann")).get("/status")

    assert status["caller"] == {
        "role": "agent",
        "project": "web",
        "agent": "Ann",
        "scope": "project",
    }
    assert [each["agent"] for each in status["liveSessions"]] == ["Ann"]
    assert (await world.script.get("/status"))["caller"] == {"role": "api", "scope": "workspace"}


async def test_an_agents_token_ends_with_its_launch(world):
    first = await world.agent("Ann")
    await world.user.post("/projects/web/agents/Ann/stop")
    second = await world.start("Ann")

    await first.get("/tasks", 401)
    assert await second.get("/tasks") == []


async def test_a_renewed_workspace_token_locks_out_the_old_and_lasts(tmp_path):
    async with open_world(tmp_path) as world:
        renewed = (await world.user.post("/token"))["token"]
        await world.script.get("/tasks", 401)
    async with open_world(tmp_path) as world:
        assert re.fullmatch("[0-9a-f]{64}", renewed)
        assert await Api(world.node, renewed).get("/tasks") == []


async def test_no_token_reaches_the_log(world):
    ann = await world.agent("Ann")
    await world.user.post("/projects/web/agents", name="Ext", provider="script")
    key = {"Idempotency-Key": "k"}
    run = await world.user.request("POST", "/projects/web/agents/Ext/runs", headers=key)

    log = orjson.dumps(await world.user.get("/log")).decode()

    external = run.json()["env"]["HIVE_API_TOKEN"]
    for token in (world.user.token, world.script.token, ann.token, external):
        assert token[-40:] not in log


async def test_callers_do_not_share_idempotency_keys(world):
    for caller in (world.user, world.script, world.user):
        await caller.request("POST", "/tasks", {"title": "a"}, {"Idempotency-Key": "k"})

    assert [card["createdBy"] for card in await world.user.get("/tasks")] == ["You", "Agent API"]
