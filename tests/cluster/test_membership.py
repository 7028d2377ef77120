"""Who gets in, and what a peer can't do, against real daemons on loopback."""

import shutil
import ssl
from contextlib import asynccontextmanager

import orjson
import pytest
import trio

from hive.cluster import tls
from hive.cluster.frames import LARGEST_BODY, Frame, LinkLost, StreamWire
from hive.cluster.identity import Identity, client_context, load_identity
from hive.cluster.joining import Invite
from hive.log.store import FORMAT
from tests.support.cluster import join
from tests.support.daemon import Daemon, eventually


def status(node):
    return node.http().get("/cluster").json()


def peer(node, name):
    return next((each for each in status(node)["peers"] if each["name"] == name), {})


@asynccontextmanager
async def connected(node, context):
    async with tls.dial([status(node)["listening"]], context, lambda _: True) as (stream, _):
        yield stream, StreamWire(stream)


async def drain(wire):
    with pytest.raises(LinkLost):
        while True:
            await wire.receive()


def test_an_invite_works_once_and_not_after_it_expires(nodes):
    host, first, second = nodes(3, joined=False)
    assert status_of_a_lone_node(host) == (None, False)
    made = host.run("cluster", "invite", "--listen", "127.0.0.1:0")
    assert "SSH key" in made.stderr
    first.hive("cluster", "join", "-", input=f"\ufeff{made.stdout.strip()}\r\n")
    expired = host.hive("cluster", "invite", "--minutes", 0.00001)
    second.hive("status")
    before = status(host)["events"], status(second)["events"]

    for code in (made.stdout.strip(), expired):
        assert "has been used, or has expired" in second.run("cluster", "join", code).stderr
    assert "not a whole code" in second.run("cluster", "join", expired[:50]).stderr

    assert (status(host)["events"], status(second)["events"]) == before
    assert Invite.parse(expired).seed.hex() not in host.hive("log", "export")


def status_of_a_lone_node(node):
    shown = node.json("cluster", "status")
    return shown["listening"], shown["member"]


async def test_a_peer_with_no_certificate_a_strange_one_or_only_an_invite_gets_nothing(
    nodes, tmp_path
):
    [host] = nodes(1)
    invite = Invite.parse(host.hive("cluster", "invite"))
    bare = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    bare.check_hostname, bare.verify_mode = False, ssl.CERT_NONE
    before = status(host)["events"]

    for context in (bare, client_context(Identity.new(), tmp_path)):
        async with connected(host, context) as (_, wire):
            with pytest.raises(LinkLost):
                await wire.receive()
    async with connected(host, client_context(Identity(invite.seed), tmp_path)) as (_, wire):
        await wire.send(Frame({"t": "follow", "cursor": [0, None], "head": 0}))
        assert (await wire.receive()).head["t"] == "refused"

    assert status(host)["events"] == before


async def test_a_malformed_or_oversized_batch_changes_nothing(nodes, tmp_path):
    host, member = nodes(2)
    host.init_repository().hive("tasks", "add", "A card")
    node = status(member)["node"]
    member.hive("stop")
    context = client_context(load_identity(member.home), tmp_path)
    actor, stream = {"role": "user", "name": "You"}, f"node/{node}/r-new"

    def line(version, kind, data, stream=stream):
        body = orjson.dumps([1, "2030-01-01T00:00:00.000Z", actor, "c1", None, None, data])
        return f"{stream}\t{version}\t{kind}\t".encode() + body + b"\n"

    opened = line(1, "stream.opened", {"continues": None, "term": 1})
    fine = opened + line(2, "member.announced", {"clock": 9, "name": "Renamed", "addresses": []})
    batches = {
        "malformed batch": fine + b"no tabs\n",
        "malformed event": fine + line(3, "member.announced", {"clock": "soon"}),
        "a local event": fine
        + line(3, "setting.changed", {"setting": "runtime.allowRoot", "value": True}),
        "no shipped stream": line(1, "stream.opened", {}, f"local/{node}/r-new"),
        "version 4": fine + line(4, "member.removed", {"member": node, "certificates": []}),
        "does not fit": fine + line(3, "card.deleted", {"card": 1}),
        "over the limit": None,
    }
    digest = host.http().get("/log/verify").json()["digest"]

    for why, body in batches.items():
        async with connected(host, context) as (raw, wire):
            await wire.send(
                Frame({"t": "hello", "node": node, "run": "r-new", "name": "n1", "format": FORMAT})
            )
            if body is None:
                await raw.send_all((2).to_bytes(4) + (LARGEST_BODY + 1).to_bytes(4))
            else:
                head = {"t": "batch", "head": 9, "after": [0, None], "cursor": [9, "mark"]}
                await wire.send(Frame(head, body))
            await drain(wire)
        await trio.to_thread.run_sync(
            eventually, lambda why=why: why in peer(host, "n1")["lastError"]
        )
        verified = host.http().get("/log/verify").json()
        assert (verified["ok"], verified["digest"]) == (True, digest)

    assert "The link to n1 was stopped" in host.hive("notifications")


@pytest.mark.full
def test_a_removed_node_is_refused_by_every_member_until_invited_again(nodes):
    first, second, third = nodes(3)
    second.hive("cluster", "invite", "--listen", "127.0.0.1:0")
    eventually(lambda: peer(third, "n1").get("state") == "connected")

    first.hive("cluster", "remove", "N2", "--yes")
    first.hive("cluster", "sync")
    first.init_repository()

    def refused_by_all():
        errors = [each["lastError"] or "" for each in third.json("cluster", "sync")["peers"]]
        return all("not be a member there" in each for each in errors)

    eventually(refused_by_all)
    assert third.json("workspace", "list") == []
    assert [each["name"] for each in status(second)["peers"]] == ["n0"]

    join(third, second, "n2")
    assert len(third.json("workspace", "list")) == 1


@pytest.mark.full
def test_leaving_tells_the_others_and_keeps_the_data(nodes):
    host, guest = nodes(2)
    host.init_repository().hive("tasks", "add", "A card")
    guest.hive("cluster", "sync")

    assert guest.json("cluster", "leave", "--yes")["told"]

    eventually(lambda: status(host)["peers"] == [])
    assert not status(guest)["member"]
    assert guest.json("tasks", "show", 1)["title"] == "A card"
    assert guest.run("tasks", "add", "Nobody will ever decide this").returncode == 1


@pytest.mark.full
def test_a_running_copy_of_a_node_is_refused_loudly(nodes, tmp_path):
    host, original = nodes(2)
    original.hive("stop")
    copy = Daemon(tmp_path / "copy")
    shutil.copytree(original.home.path, copy.home.path, ignore=shutil.ignore_patterns("*.sock"))
    original.hive("cluster", "sync")
    try:
        assert "Two running nodes" in copy.run("cluster", "sync").stdout
        assert "Two running nodes" in host.hive("notifications")
        assert peer(host, "n1")["state"] == "connected"
    finally:
        copy.close()
