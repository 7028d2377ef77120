import stat
import subprocess
import sys

import pytest

from tests.support.chats import Chats, files_holding
from tests.support.daemon import eventually
from tests.support.postgresql import PASSWORD


async def refusal(world, url, status):
    before = world.node.engine.state.position
    error = (await world.user.post("/cluster/join", code=url, status=status))["error"]
    assert world.node.engine.state.position == before
    assert files_holding(world.node.home.path, "postgresql://") == []
    return error


async def test_without_the_extra_it_says_what_to_install(world, monkeypatch, deaf_address):
    monkeypatch.setitem(sys.modules, "eventsourcing.postgres", None)

    assert "[hub]" in await refusal(world, f"postgresql://{deaf_address}/hive", 400)


def test_a_node_without_a_hub_does_not_import_psycopg():
    check = "import sys, hive.server.daemon; sys.exit('psycopg' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:ses%ame@{}/hive",
        "postgresql://me:open@sesame@{}/hive",
        "postgresql://me:open/sesame@{}/hive",
        "postgresql://me:sesame@{}/hive?colour=red",
        "postgresql://me:sesame@{}/hive\0",
        "postgresql:sesame",
    ],
)
async def test_a_malformed_url_is_refused_without_being_quoted(world, url, deaf_address):
    error = await refusal(world, url.format(deaf_address), 400)

    assert "not a PostgreSQL URL" in error
    assert "ses" not in error


async def test_a_server_that_does_not_answer_is_named(world, deaf_address):
    error = await refusal(world, f"POSTGRES://me:sesame@{deaf_address}/hive", 503)

    assert f"postgresql://me@{deaf_address}/hive" in error
    assert "Connection refused" in error
    assert "sesame" not in error


@pytest.mark.full
async def test_a_wrong_password_database_or_owner_is_named(world, server, database):
    for url, why in [
        (server.url(database, "sesame"), "password authentication failed"),
        (server.url("nowhere"), '"nowhere" does not exist'),
        (server.url("postgres"), "permission denied"),
    ]:
        error = await refusal(world, url, 503)
        assert why in error
        assert "sesame" not in error


@pytest.mark.full
async def test_a_hub_of_a_newer_format_is_refused(world, fleet, server, database):
    fleet(1)[0].hive("stop")
    server.sql(database, "UPDATE hive.hub SET format = format + 1, written_by = '9.0'")

    error = await refusal(world, server.url(database), 500)

    assert "written by Hive 9.0" in error


@pytest.mark.full
async def test_a_provider_does_not_get_the_password(world, server, database):
    await world.user.post("/cluster/join", code=server.url(database))

    await (chats := Chats(world)).say(await chats.new(), "hello")

    assert "sesame" not in repr(dict(chats.provider.launches[0].env))


@pytest.mark.full
def test_the_password_is_in_one_private_file_and_can_be_changed(daemon, server, database):
    def status():
        return daemon.hive("cluster", "status", "--json")

    shown = daemon.hive("cluster", "join", "-", input=f"{server.url(database)}\r\n")
    server.sql("postgres", "ALTER ROLE hive PASSWORD 'new sesame'")
    try:
        server.control("restart")
        eventually(lambda: "password authentication failed" in status())
        shown += status() + daemon.hive("cluster", "status") + daemon.hive("status", "--json")
        shown += daemon.hive("cluster", "join", server.url(database, "new sesame"))
        assert '"connected"' in status()
    finally:
        server.sql("postgres", f"ALTER ROLE hive PASSWORD '{PASSWORD}'")

    assert "sesame" not in shown + daemon.hive("log", "--json") + server.dump(database)
    assert files_holding(daemon.root, "sesame") == ["hub.json"]
    assert stat.S_IMODE((daemon.home.path / "hub.json").stat().st_mode) == 0o600


@pytest.mark.full
def test_a_damaged_file_is_reported_and_replaced_by_joining_again(fleet, server, database):
    [node] = fleet(1)
    node.hive("stop")
    (node.home.path / "hub.json").write_text("{")

    eventually(lambda: "is damaged" in node.hive("cluster", "status"))

    [hub] = node.json("cluster", "join", server.url(database))["peers"]
    assert hub["state"] == "connected"
