"""Chats. An agent's conversation is reached here too, by its id."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import trio

from hive.domain.agents.sessions import speaker
from hive.domain.conversations import chats, turns
from hive.domain.conversations.model import Conversation
from hive.domain.conversations.requests import ApprovalAnswer, NewChat, NewTurn, TranscriptQuery
from hive.domain.conversations.transcript import turns_newest_first
from hive.domain.requests import Request
from hive.domain.transaction import Transaction
from hive.errors import Conflict, NotFound
from hive.runtime.folders import chat_folders_root, real_path
from hive.server.call import Call, Json
from hive.server.http import Send, Stream
from hive.server.streams import json_lines, lines
from hive.server.table import USER_ONLY, route

CHAT = "/v1/chats/{chat}"


class Follow(Request):
    turn: str | None = None


def named_chat(call: Call) -> Conversation:
    return chats.find_conversation(call.state, call.params["chat"])


@route("GET", "/v1/chats", USER_ONLY)
async def list_chats(call: Call) -> list[Json]:
    """Every chat, newest first."""
    return [chats.chat_view(call.state, each) for each in chats.chats(call.state)]


@route("POST", "/v1/chats", USER_ONLY)
async def create_chat(call: Call, new: NewChat) -> Json:
    """Create a chat. Nothing runs until its first message."""
    path = real_path(new.folder) if new.folder else None

    def create(tx: Transaction) -> str:
        provider = call.node.providers.chosen(tx.state, new)
        project = call.project(new.project) if new.project else None
        owner = (call.workspace.id, project.id) if project else None
        return chats.create_chat(tx, new, provider, path, chat_folders_root(), owner)

    created = await call.write(create)
    return chats.chat_view(call.state, call.state.conversations[created])


@route("GET", CHAT, USER_ONLY)
async def read_chat(call: Call, query: TranscriptQuery) -> Json:
    """A chat with its transcript, or with only its last `turns`."""
    conversation = named_chat(call)
    view, newest = chats.chat_view(call.state, conversation), _turns(call, conversation.id)
    kept = await trio.to_thread.run_sync(lambda: list(islice(newest, query.turns)))
    return view | {"turns": kept[::-1]}


@route("POST", f"{CHAT}/turns", USER_ONLY)
async def send(call: Call, new: NewTurn) -> Json:
    """Send a message. It waits behind a running turn, unless it steers."""

    def request(tx: Transaction) -> Json:
        conversation = named_chat(call)
        if conversation.agent and not speaker(tx.state, conversation):
            raise Conflict("That is the conversation of an agent that is not running.")
        call.node.providers.runnable(tx.state, conversation.provider)
        queued = conversation.busy
        turn = turns.request_turn(tx, conversation, new.text, steer=new.steer)
        return {"chat": conversation.id, "turn": turn, "queued": queued}

    sent: Json = await call.write(request)
    return sent


@route("GET", f"{CHAT}/live", USER_ONLY)
async def follow(call: Call, query: Follow) -> Stream:
    """A turn's steps and deltas until it ends; with no `turn`, the running one and all later."""
    chat, conversations = named_chat(call).id, call.node.conversations
    if query.turn:
        _steps_so_far(call, chat, query.turn)

    async def write(send: Send) -> None:
        # Nothing is awaited between subscribing and reading, so no step is missed or repeated.
        with conversations.followers.follow(chat) as live:
            running = call.state.conversations[chat].running
            turn = query.turn or (running and running.id)
            steps = _steps_so_far(call, chat, turn) if turn else []
            runner = conversations.runner(chat)
            if runner and (unsaid := runner.unsaid()) and unsaid["turn"] == turn:
                steps.append(unsaid)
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
async def stop(call: Call) -> Json:
    """Stop the running turn. The reply comes once it has ended."""
    chat = named_chat(call).id
    turn = await call.write(lambda tx: turns.stop_turn(tx, named_chat(call)))

    def over() -> bool | None:
        running = call.state.conversations[chat].running
        return running is None or running.id != turn or None

    await call.node.engine.until([chat], over)
    return {"ok": True, "stopped": turn}


def _turns(call: Call, chat: str) -> Iterator[Json]:
    log = call.node.engine.log
    return turns_newest_first(log.read(until=call.state.position, tag=chat, newest_first=True))


def _steps_so_far(call: Call, chat: str, turn: str) -> list[Json]:
    for each in _turns(call, chat):
        if each["id"] == turn:
            steps: list[Json] = each["items"]
            return steps
    raise NotFound(f"There is no turn {turn} in {chat}.")
