from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Annotated

import orjson
import trio
from pydantic import Field

from hive.domain.conversations.chats import find_conversation
from hive.domain.requests import CardNumber, Request
from hive.engine.replay import replay, verify
from hive.log.codec import to_json, to_line
from hive.log.events import Record
from hive.log.export import export_lines
from hive.log.filters import LogFilter
from hive.server.call import Call, Json
from hive.server.http import Send, Stream
from hive.server.streams import json_lines
from hive.server.table import USER_ONLY, route
from hive.times import parse_when

_LINES_A_CHUNK = 256


class LogQuery(Request):
    card: CardNumber | None = None
    chat: str | None = None
    type: list[str] = Field(default_factory=list, max_length=50)
    actor: str | None = None
    since: str | None = None
    limit: Annotated[int, Field(ge=0, lt=10**15)] | None = None
    """Only the newest so many."""


class StreamQuery(LogQuery):
    follow: bool = False


class Replay(Request):
    to: str | None = None


@route("GET", "/v1/log", USER_ONLY)
async def list_events(call: Call, query: LogQuery) -> Stream:
    """The events that match, oldest first."""
    records = await _matching(call, _filter(call, query), query.limit, call.state.position)

    def pieces() -> Iterator[bytes]:
        yield b"["
        for index, record in enumerate(records):
            yield b"," * bool(index) + orjson.dumps(to_json(record))
        yield b"]"

    return Stream(b"application/json", lambda send: _pump(pieces(), send))


@route("GET", "/v1/log/stream", USER_ONLY)
async def stream_events(call: Call, query: StreamQuery) -> Stream:
    """The same as JSON Lines; with `follow`, also each new one as it is committed."""
    engine, chosen, start = call.node.engine, _filter(call, query), call.state.position
    earlier = await _matching(call, chosen, query.limit, start)

    async def write(send: Send) -> None:
        await _pump(map(to_line, earlier), send)
        position = start
        while query.follow:
            await engine.past(position)
            after, position = position, engine.state.position
            await _pump(map(to_line, chosen.select(engine.log, after, position)), send)

    return json_lines(write)


@route("GET", "/v1/log/export", USER_ONLY)
async def export(call: Call) -> Stream:
    """The whole log as one file."""
    position = call.state.position
    records = call.node.engine.log.read(until=position)
    return json_lines(lambda send: _pump(export_lines(records, position), send))


@route("GET", "/v1/log/replay", USER_ONLY)
async def replay_log(call: Call, query: Replay) -> Json:
    """Fold the log from nothing, to its end or to `to`."""
    to = parse_when(query.to, call.now) if query.to else None
    history = partial(call.node.engine.log.read, until=call.state.position)
    return await trio.to_thread.run_sync(replay, history, to)


@route("GET", "/v1/log/verify", USER_ONLY)
async def verify_log(call: Call) -> Json:
    """Check the file, and that a fold from nothing equals the live state."""
    return await verify(call.node.engine)


def _filter(call: Call, query: LogQuery) -> LogFilter:
    subject = None
    if query.chat:
        subject = find_conversation(call.state, query.chat).id
    elif call.named_workspace or (query.card and len(call.state.workspaces) > 1):
        subject = call.workspace.id
    since = parse_when(query.since, call.now) if query.since else None
    return LogFilter(query.card, tuple(query.type), since, subject, query.actor)


async def _matching(
    call: Call, chosen: LogFilter, limit: int | None, until: int
) -> Iterator[Record]:
    records = chosen.select(call.node.engine.log, until=until, newest_first=limit is not None)
    if limit is None:
        return records
    return reversed(await trio.to_thread.run_sync(lambda: list(islice(records, limit))))


async def _pump(pieces: Iterator[bytes], send: Send) -> None:
    """Reads in a thread, so that a long log holds up no other request."""
    while chunk := await trio.to_thread.run_sync(lambda: b"".join(islice(pieces, _LINES_A_CHUNK))):
        await send(chunk)
