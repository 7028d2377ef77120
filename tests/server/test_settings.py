from hive.domain.settings.catalog import CATALOG
from hive.domain.settings.model import shown

DAYS = "/settings/board.archiveDoneDays"


async def test_anyone_reads_a_setting_and_only_the_user_changes_it(world):
    await world.script.patch(DAYS, 403, value=3)

    change = await world.user.patch(DAYS.lower(), value="3")

    assert (change["changed"], change["old"], change["new"]) == (True, "14", "3")
    assert not (await world.user.patch(DAYS, value=3))["changed"]
    [row] = await world.script.get("/settings", query="ARCHIVE days")
    assert (row["value"], row["default"]) == ("3", "14")
    assert (await world.user.patch(DAYS, value=None))["new"] == "14"
    assert "default" not in (await world.script.get("/settings", query="archive days"))[0]


async def test_a_wrong_value_is_refused_with_what_the_setting_takes(world):
    for value in (366, -1, "soon", True, "²"):
        assert "from 0 to 365" in (await world.user.patch(DAYS, 400, value=value))["error"]
    refusal = await world.user.patch("/settings/runtime.allowRoot", 400, value="maybe")
    assert "on or off" in refusal["error"]
    await world.user.get("/settings/nothing", 404)


async def test_every_setting_can_be_read_and_takes_its_own_default(world):
    rows = await world.script.get("/settings", project="web")

    assert [row["id"] for row in rows] == list(CATALOG)
    for setting in CATALOG.values():
        route = f"/settings/{setting.id}"
        change = await world.user.patch(route, value=setting.default, project="web")
        read = await world.script.get(route, project="web")
        assert change["new"] == read["value"] == shown(setting.default)


async def test_a_default_provider_must_exist(world):
    for route in ("/settings/runtime.defaultProvider", "/settings/chat.provider"):
        assert "claude-code" in (await world.user.patch(route, 400, value="claude"))["error"]
        assert (await world.user.patch(route, value="Script"))["changed"]
        assert (await world.user.patch(route, value=None))["changed"]


async def test_a_table_is_given_as_an_object(world):
    table = {"one": {"input": 1, "cachedInput": 0.1, "output": 5}}
    assert '"one"' in (await world.user.patch("/settings/codex.prices", value=table))["new"]
    await world.user.patch("/settings/codex.prices", 400, value={"one": "cheap"})
