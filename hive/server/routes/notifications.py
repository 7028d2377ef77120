from collections.abc import Iterator
from itertools import islice, takewhile
from typing import Annotated, Any

import trio
from pydantic import Field

from hive.domain.notifications import notify
from hive.domain.notifications.notices import TAG, NoticePosted, notice_view
from hive.domain.requests import NotBlank, Request
from hive.domain.transaction import Transaction
from hive.log.events import Record
from hive.log.filters import LogFilter
from hive.server.call import Call, Json
from hive.server.http import Send, Stream
from hive.server.streams import json_lines, lines
from hive.server.table import USER_ONLY, WRITERS, route
from hive.times import parse_when


class NewNotice(Request):
    title: Annotated[str, NotBlank]
    message: str | None = None
    level: Any = "info"
    """info, success, warning or error. Anything else counts as info."""


class NoticeQuery(Request):
    since: str | None = None
    limit: Annotated[int, Field(ge=0, le=10_000)] = 50


@route("POST", "/v1/notify", WRITERS)
async def post_notice(call: Call, new: NewNotice) -> Json:
    """Tell the user something."""

    def post(tx: Transaction) -> None:
        caller, known = call.caller, call.workspaces()
        notify(
            tx,
            new.title,
            new.message,
            str(new.level),
            workspace=known[0].id if len(known) == 1 else None,
            project=caller.project,
            agent=caller.agent,
        )

    await call.write(post)
    return {"ok": True}


@route("GET", "/v1/notifications", USER_ONLY)
async def list_notices(call: Call, query: NoticeQuery) -> list[Json]:
    """The newest `limit` notifications, oldest first."""
    return await _latest(call, query, call.state.position)


@route("GET", "/v1/notifications/stream", USER_ONLY)
async def follow_notices(call: Call, query: NoticeQuery) -> Stream:
    """The same as JSON Lines, then each new one."""
    engine, start = call.node.engine, call.state.position
    earlier = await _latest(call, query, start)

    async def write(send: Send) -> None:
        await send(lines(earlier))
        position = start
        while True:
            await engine.until([TAG], lambda: engine.state.position > position or None)  # noqa: B023
            after, position = position, engine.state.position
            for record in _chosen(_workspace(call), engine.log.read(after, position, tag=TAG)):
                await send(lines([notice_view(engine.state, record)]))

    return json_lines(write)


async def _latest(call: Call, query: NoticeQuery, until: int) -> list[Json]:
    recent = LogFilter(since=parse_when(query.since, call.now) if query.since else None)
    records = call.node.engine.log.read(until=until, tag=TAG, newest_first=True)
    chosen = _chosen(_workspace(call), takewhile(recent.matches, records))
    newest = await trio.to_thread.run_sync(lambda: list(islice(chosen, query.limit)))
    return [notice_view(call.state, record) for record in reversed(newest)]


def _workspace(call: Call) -> str | None:
    """Notifications are the node's; only naming a workspace narrows them."""
    return call.workspace.id if call.named_workspace else None


def _chosen(workspace: str | None, records: Iterator[Record]) -> Iterator[Record]:
    for record in records:
        if isinstance(record.event, NoticePosted) and workspace in (None, record.event.workspace):
            yield record
