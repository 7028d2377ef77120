"""The protocol loop over in-memory streams, on the mock clock."""

import json
from functools import partial

import h11
import pytest
import trio
import trio.testing

from hive.server.api import answer
from hive.server.http import LARGEST_BODY, LARGEST_HEAD, REQUEST_SECONDS, Connection


class Wire:
    def __init__(self, stream, token):
        self.stream, self.send, self._token, self._rest = stream, stream.send_all, token, b""

    def head(self, line, *headers):
        known = [f"{line} HTTP/1.1", "Host: hive", f"Authorization: Bearer {self._token}"]
        return "\r\n".join([*known, *headers, "", ""]).encode()

    def post(self, body):
        return self.head("POST /v1/tasks", f"Content-Length: {len(body)}") + body

    async def reply(self):
        parser, body = h11.Connection(h11.CLIENT), b""
        if self._rest:
            parser.receive_data(self._rest)
        while not isinstance(event := parser.next_event(), h11.EndOfMessage):
            if event is h11.NEED_DATA:
                parser.receive_data(await self.stream.receive_some())
            elif isinstance(event, h11.Data):
                body += event.data
            else:
                status = event.status_code
        self._rest = parser.trailing_data[0]
        return status, json.loads(body)

    async def closed(self):
        return await self.stream.receive_some() == b""


@pytest.fixture
def connect(world, nursery, caplog):
    def connected(pair=trio.testing.memory_stream_pair):
        client, server = pair()
        nursery.start_soon(Connection(server).serve, partial(answer, world.node))
        return Wire(client, world.node.tokens.user)

    yield connected
    assert not caplog.get_records("call")


async def test_requests_share_a_connection_and_may_be_pipelined_or_split(connect, autojump_clock):
    wire = connect()

    await wire.send(wire.post(b'{"title": "a"}') + wire.head("GET /v1/nothing"))
    for byte in wire.post(b'\xef\xbb\xbf{"title": "b"}\r\n'):
        await wire.send(bytes([byte]))
        await trio.sleep(0.01)

    replies = [await wire.reply() for _ in range(3)]
    assert [(status, body.get("title")) for status, body in replies] == [
        (200, "a"),
        (404, None),
        (200, "b"),
    ]


async def test_a_chunked_body_after_100_continue(connect):
    wire = connect()

    await wire.send(
        wire.head("POST /v1/tasks", "Transfer-Encoding: chunked", "Expect: 100-continue")
    )
    assert (await wire.stream.receive_some()).startswith(b"HTTP/1.1 100")
    await wire.send(b'9\r\n{"title":\r\n4\r\n"a"}\r\n0\r\n\r\n')

    assert (await wire.reply())[1]["title"] == "a"


@pytest.mark.parametrize(
    "body",
    [b"{", b"[]", b"null", b"\xff\xfe", b'{"title": 5}', b'{"title": "\\ud800"}', b"[" * 100_000],
    ids=lambda body: repr(body[:20]),
)
async def test_a_bad_body_is_400_and_the_connection_lives(connect, body):
    wire = connect()

    await wire.send(wire.post(body) + wire.head("GET /v1/tasks/"))

    status, refusal = await wire.reply()
    assert (status, list(refusal)) == (400, ["error"])
    assert await wire.reply() == (200, [])


async def test_a_body_may_reach_the_limit_and_a_larger_one_is_refused_unread(
    connect, autojump_clock
):
    wire = connect()

    await wire.send(wire.post(b'{"title": "a"}'.ljust(LARGEST_BODY)))
    assert (await wire.reply())[0] == 200
    await wire.send(wire.head("POST /v1/tasks", f"Content-Length: {LARGEST_BODY + 1}"))

    assert await wire.reply() == (413, {"error": "The request's body is over the limit of 2 MB."})
    assert await wire.closed()


async def test_a_chunked_body_is_held_to_the_same_limit(connect):
    wire = connect()

    await wire.send(wire.head("POST /v1/tasks", "Transfer-Encoding: chunked"))
    await wire.send((b"10000\r\n" + b" " * 0x10000 + b"\r\n") * 33)

    assert (await wire.reply())[0] == 413


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (b"nonsense\r\n\r\n", 400),
        (b"\x16\x03\x01\x02\x00\x01", 400),
        (b"GET /v1/health HTTP/1.1\r\nHost: h\r\nContent-Length: -1\r\n\r\n", 400),
        (b"GET /v1/health HTTP/1.1\r\nHost: h\r\nX: " + b"x" * LARGEST_HEAD + b"\r\n\r\n", 431),
        (b"GET /v1/health HTTP/1.1\r\nHost: h\r\n" + b"X" * LARGEST_HEAD + b": x\r\n\r\n", 431),
        (b"GET /v1/health HTTP/1.1\r\nHost: h\r\n" + b"X: x\r\n" * LARGEST_HEAD, 431),
    ],
    ids=["words", "tls", "length", "long value", "long name", "endless head"],
)
async def test_a_bad_head_gets_an_error_in_json(connect, sent, status):
    wire = connect()

    await wire.send(sent)

    found, refusal = await wire.reply()
    assert (found, list(refusal)) == (status, ["error"])


@pytest.mark.parametrize("part", ["head", "body"])
async def test_a_request_that_trickles_is_cut_off_and_holds_up_nobody(
    connect, world, autojump_clock, part
):
    wire, start = connect(), trio.current_time()
    await wire.send(b"GET /" if part == "head" else wire.post(b" " * 999)[:-999])

    for _ in range(REQUEST_SECONDS - 1):
        await trio.sleep(1)
        await wire.send(b"x")
        assert await world.user.get("/tasks") == []

    assert (await wire.reply())[0] == 408
    assert trio.current_time() - start == pytest.approx(REQUEST_SECONDS)


async def test_an_idle_connection_is_closed_without_a_word(connect, autojump_clock):
    assert await connect().closed()
    assert trio.current_time() == pytest.approx(REQUEST_SECONDS)


async def test_a_client_that_never_reads_is_dropped(connect, autojump_clock):
    wire = connect(trio.testing.lockstep_stream_pair)

    await wire.send(wire.head("GET /v1/tasks"))
    await trio.sleep(REQUEST_SECONDS + 1)

    with pytest.raises(trio.BrokenResourceError):
        await wire.send(b"more")


async def test_half_a_request_changes_nothing(connect, world):
    wire = connect()

    await wire.send(wire.post(b'{"title": "a"}  ')[:-2])
    await wire.stream.send_eof()

    assert (await wire.reply())[0] == 400
    assert await world.user.get("/tasks") == []
