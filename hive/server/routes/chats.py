"""Chats and their turns. An agent's conversation is reached here too, by its id."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from itertools import islice

import trio

from hive.domain.agents.sessions import speaker
from hive.domain.conversations import chats, turns
from hive.domain.conversations.model import Conversation, MessageFile
from hive.domain.conversations.requests import ApprovalAnswer, Count, NewTurn, TranscriptQuery
from hive.domain.conversations.transcript import turns_newest_first
from hive.domain.requests import Request
from hive.domain.transaction import Transaction
from hive.errors import Conflict, NotFound
from hive.runtime import chat_files, trust
from hive.runtime.accounts import account_of
from hive.runtime.chat_folders import bring_files
from hive.server.call import Call, Json
from hive.server.http import Send, Stream
from hive.server.streams import json_lines, lines
from hive.server.table import USER_ONLY, route

CHAT = "/v1/chats/{chat}"


class OneTurn(Request):
    turn: str | None = None


class Follow(OneTurn):
    opening: Count | None = None
    """Begin with an `opened` line: the chat, with so many turns beside those that wait."""


def named_chat(call: Call) -> Conversation:
    """The path's chat, or agent's conversation. A request means the same one throughout."""
    found = chats.find_conversation(call.state, call.params["chat"])
    call.params["chat"] = found.id
    return found


def own_chat(call: Call) -> Conversation:
    """The path's chat, which may not be an agent's conversation."""
    return chats.find_chat(call.state, named_chat(call).id)


def view_of(call: Call, chat: str) -> Json:
    return chats.chat_view(call.state, chats.find_conversation(call.state, chat))


def transcript(call: Call, chat: str, *, removed: bool = False) -> Iterator[Json]:
    """Newest first, as it is now. It may be read in a thread."""
    records = call.node.engine.log.read(until=call.state.position, tag=chat, newest_first=True)
    return turns_newest_first(list(call.state.conversations[chat].order), records, removed=removed)


@route("GET", CHAT, USER_ONLY)
async def read_chat(call: Call, query: TranscriptQuery) -> Json:
    """A chat with its transcript, or with only its last `turns`."""
    chat = named_chat(call).id
    whole = (view_of(call, chat), islice(transcript(call, chat), query.turns))
    return await trio.to_thread.run_sync(_with_turns, *whole)


@route("POST", f"{CHAT}/turns", USER_ONLY)
async def send(call: Call, new: NewTurn) -> Json:
    """Send a message. It waits behind a running turn, unless it steers."""
    decided: list[str] = []

    def request(tx: Transaction, files: list[MessageFile]) -> Json:
        chat = named_chat(call)
        if chat.agent and not speaker(tx.state, chat):
            raise Conflict("That is the conversation of an agent that is not running.")
        call.node.providers.runnable(tx.state, chat.provider, chat.workspace, chat.project)
        queued = chat.busy
        decided.append(turns.request_turn(tx, chat, new.text, steer=new.steer, files=files))
        return {"chat": chat.id, "turn": decided[0], "queued": queued}

    sent: Json = {}
    async with _files(call, new, used=lambda: bool(sent and decided)) as files:
        sent = await call.write(partial(request, files=files))
    chat = call.state.conversations[sent["chat"]]
    plugin = None if chat.deleted else call.node.providers.get(chat.provider)
    return {**sent, "notice": plugin and trust.notice(call.state, plugin, chat)}


@route("DELETE", f"{CHAT}/turns/{{turn}}", USER_ONLY)
async def remove_queued(call: Call) -> Json:
    """Take a message out of the queue, and out of the transcript."""
    turn = call.params["turn"]

    def remove(tx: Transaction) -> None:
        if not turns.remove_queued(tx, named_chat(call), turn):
            raise Conflict(f"{turn} is not waiting in this chat. It may have started.")

    await call.write(remove)
    return {"ok": True, "removed": turn}


@route("GET", f"{CHAT}/live", USER_ONLY)
async def follow(call: Call, query: Follow) -> Stream:
    """A turn's steps and deltas until it ends; with no `turn`, the running one and all later."""
    chat, conversations = named_chat(call).id, call.node.conversations
    if query.turn:
        _steps_so_far(call, chat, query.turn)

    async def write(send: Send) -> None:
        # Nothing is awaited between subscribing and reading, so no step is missed or repeated.
        with conversations.followers.follow(chat) as live:
            steps = _opening(call, named_chat(call), query)
            while True:
                steps = [step for step in steps if query.turn in (None, step["turn"])]
                await send(lines(steps))
                if query.turn and steps and steps[-1]["type"] == "ended":
                    return
                try:
                    steps = [await live.receive()]
                except trio.EndOfChannel:
                    return
                with suppress(trio.WouldBlock, trio.EndOfChannel):
                    while True:
                        steps.append(live.receive_nowait())

    return json_lines(write)


@route("POST", f"{CHAT}/approvals", USER_ONLY)
async def answer(call: Call, request: ApprovalAnswer) -> Json:
    """Allow or deny what a turn is waiting on, or answer its questions."""
    answered = await call.write(lambda tx: turns.answer_approvals(tx, named_chat(call), request))
    return {"answered": answered, "allowed": request.allow}


@route("POST", f"{CHAT}/stop", USER_ONLY, waits=True)
async def stop(call: Call, request: OneTurn) -> Json:
    """Stop the running turn, or `turn` whether it runs or waits. Replies once it has ended."""
    chat = named_chat(call).id
    turn = await call.write(lambda tx: turns.cancel_turn(tx, named_chat(call), request.turn))

    def over() -> bool | None:
        running = call.state.conversations[chat].running
        return running is None or running.id != turn or None

    await call.node.engine.until([chat], over)
    return {"ok": True, "stopped": turn}


@asynccontextmanager
async def _files(
    call: Call, new: NewTurn, used: Callable[[], bool]
) -> AsyncIterator[list[MessageFile]]:
    """A message's files, saved in its chat's folder. A refusal or a repeat leaves none there."""
    if not new.files:
        yield []
        return
    chat = own_chat(call)
    account, folder = (
        account_of(call.state, chat),
        await call.node.replicas.path_of(chat.folder or ""),
    )
    files = await bring_files(account, folder, chat.id, new.files)
    try:
        yield files
    finally:
        if not used():
            await account.do(chat_files.remove_files, folder, [each["path"] for each in files])


def _with_turns(view: Json, newest: Iterator[Json]) -> Json:
    numbered = (turn | {"number": view["turnCount"] - back} for back, turn in enumerate(newest))
    return view | {"turns": list(numbered)[::-1]}


def _opening(call: Call, chat: Conversation, query: Follow) -> list[Json]:
    turn = query.turn or (chat.running and chat.running.id)
    if query.opening is None or query.turn:
        steps = _steps_so_far(call, chat.id, turn) if turn else []
    else:
        newest = islice(transcript(call, chat.id), query.opening + len(chat.queue))
        steps = [
            {"type": "opened", "turn": None, "chat": _with_turns(view_of(call, chat.id), newest)}
        ]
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
