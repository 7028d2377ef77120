"""Following a conversation as it goes, on whichever node it runs."""

from contextlib import suppress
from itertools import islice

import trio

from hive.domain.conversations.model import Conversation
from hive.domain.conversations.requests import Count
from hive.domain.requests import Request
from hive.errors import NotFound, first_cause
from hive.runtime.followers import Follower
from hive.runtime.relaying import Relay, deltas_since
from hive.server.call import Call, Json
from hive.server.http import Send, Stream
from hive.server.routes.chats import CHAT, OneTurn, named_chat, transcript, view_of, with_turns
from hive.server.streams import json_lines, lines
from hive.server.table import USER_ONLY, route


class Follow(OneTurn):
    opening: Count | None = None
    """Begin with an `opened` line: the chat, with so many turns beside those that wait."""


class DeltasHad(Request):
    message: Count
    """How many whole messages the turn had when the asker last heard."""
    have: Count


@route("GET", f"{CHAT}/live", USER_ONLY)
async def follow(call: Call, query: Follow) -> Stream:
    """A turn's steps and deltas until it ends; with no `turn`, the running one and all later."""
    chat, node = named_chat(call).id, call.node
    if query.turn:
        _steps_so_far(call, chat, query.turn)

    async def write(send: Send) -> None:
        # Nothing is awaited between subscribing and reading, so no step is missed or repeated.
        with node.conversations.followers.follow(chat) as follower:
            steps = _opening(call, named_chat(call), query)
            try:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(Relay(node.engine, node.cluster, chat, follower.tell).run)
                    await _pass_on(steps, follower, query.turn, send)
                    nursery.cancel_scope.cancel()
            except ExceptionGroup as group:  # The server knows a hang-up only by itself.
                raise first_cause(group) from None

    return json_lines(write)


@route("GET", f"{CHAT}/turns/{{turn}}/deltas", USER_ONLY, waits=True)
async def read_deltas(call: Call, had: DeltasHad) -> Json:
    """For another node's followers: what a running turn has streamed since they last asked."""
    node, chat, turn = call.node, named_chat(call).id, call.params["turn"]
    followers = node.conversations.followers
    return await deltas_since(node.engine, followers, chat, turn, had.message, had.have)


@route("GET", f"{CHAT}/carried/{{provider}}", USER_ONLY)
async def read_carried(call: Call) -> Json:
    """For another node that continues a chat: its provider's own conversation, as it is here."""
    chat = named_chat(call).id
    await call.node.conversations.settled(chat)
    return await call.node.carrying.pack(chat, call.params["provider"])


async def _pass_on(steps: list[Json], follower: Follower, turn: str | None, send: Send) -> None:
    while True:
        steps = [step for step in steps if turn in (None, step["turn"])]
        await send(lines(steps))
        if turn and steps and steps[-1]["type"] in ("ended", "away"):
            return
        try:
            steps = [await follower.items.receive()]
        except trio.EndOfChannel:
            return
        with suppress(trio.WouldBlock, trio.EndOfChannel):
            while True:
                steps.append(follower.items.receive_nowait())


def _opening(call: Call, chat: Conversation, query: Follow) -> list[Json]:
    view = view_of(call, chat.id)
    turn = query.turn or view["runningTurn"]
    if query.opening is None or query.turn:
        steps = _steps_so_far(call, chat.id, turn) if turn else []
    else:
        newest = islice(transcript(call, chat.id), query.opening + view["queued"])
        steps = [{"type": "opened", "turn": None, "chat": with_turns(view, newest)}]
    runner = call.node.conversations.runner(chat.id)
    if runner and (unsaid := runner.unsaid()) and unsaid["turn"] == turn:
        steps.append(unsaid)
    return steps


def _steps_so_far(call: Call, chat: str, turn: str) -> list[Json]:
    for each in transcript(call, chat, removed=True):
        if each["id"] == turn:
            steps: list[Json] = each["items"]
            return steps
    raise NotFound(f"There is no turn {turn} in {chat}.")
