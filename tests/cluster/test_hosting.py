"""What a workspace's home does with requests, hand-overs and moves, in process."""

from functools import partial

import orjson
import trio

from hive.cluster.calls import RemoteRequest
from hive.domain.callers import USER
from hive.domain.cluster.requests import RequestMade
from hive.domain.subjects import NODE
from hive.server.api import _outcome
from hive.server.forwarding import answer_peer


async def test_a_request_that_breaks_the_rules_code_is_refused_and_the_next_is_decided(world):
    await world.user.post("/tasks", title="First", project="web")
    engine, workspace = world.node.engine, world.workspace.id
    broken = {"request": None, "number": 1, "place": "first"}
    comment = {"request": {"comment": "Next"}, "number": 1, "place": 0}
    made = [
        RequestMade("q-1", workspace, True, "decision", broken, {}, None),
        RequestMade("q-2", workspace, True, "change", comment, {}, None),
    ]

    await engine.submit(USER, lambda tx: tx.emit(NODE, *made))
    await engine.until(["request"], lambda: not world.workspace.requests or None)

    outcomes = [list(engine.log.read(tag=each.request))[-1].event.status for each in made]
    assert outcomes == [500, 200]
    assert "was refused" in str(await world.user.get("/notifications"))


async def test_of_two_hand_overs_at_once_one_is_refused(world):
    statuses = {}

    async def ask(node):
        body = orjson.dumps({"home": node, "path": "/elsewhere"})
        request = RemoteRequest("POST", "/v1/workspace/hand-over", body)
        statuses[(await answer_peer(world.node, _outcome, request))[0].status] = node

    async with trio.open_nursery() as nursery:
        for node in ("n-aaaaaaaa", "n-bbbbbbbb"):
            nursery.start_soon(partial(ask, node))

    assert statuses.keys() == {200, 409}
    assert world.workspace.home == statuses[200]


async def test_notes_survive_a_move_to_a_folder_that_lacks_their_files(world, tmp_path):
    await world.user.request("PUT", "/shared/file", {"content": "The plan"}, path="plan.md")
    (shared := tmp_path / "clone/.hive/shared").mkdir(parents=True)

    await world.user.post("/workspace/adopt?workspace=work", path=str(tmp_path / "clone"))

    assert (await world.user.get("/shared/file", path="plan.md"))["content"] == "The plan"
    assert (shared / "plan.md").read_text() == "The plan"
