from hive.server.reference.replies import REPLIES, key_of
from hive.server.table import ROUTES


def test_each_declared_reply_has_its_route():
    assert REPLIES.keys() <= set(map(key_of, ROUTES))


async def test_the_served_reference_has_every_route_with_its_types(world):
    served = await world.script.get("/docs/agent-api")
    assert served["api"] == (await world.script.get("/status"))["api"]["version"]
    assert all(f"### {each.method} {each.path}\n" in served["content"] for each in ROUTES)
    assert "- Reply: `Card | CardChanged`" in served["content"]
    assert "**LatestComment**: `{ number: integer, comment: Comment | null }`" in served["content"]
