"""Chats and their turns. An agent's conversation is reached here too, by its id."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from functools import partial
from itertools import islice

import orjson
import trio

from hive.domain.agents.sessions import speaker
from hive.domain.conversations import chats, turns
from hive.domain.conversations.model import Conversation, MessageFile
from hive.domain.conversations.requests import ApprovalAnswer, NewTurn, TranscriptQuery
from hive.domain.conversations.transcript import turns_newest_first
from hive.domain.conversations.whereabouts import deciding_node, next_turn_node
from hive.domain.requests import Request
from hive.domain.transaction import Transaction
from hive.errors import Conflict, Elsewhere
from hive.runtime import chat_files, trust
from hive.runtime.accounts import account_of
from hive.runtime.chat_folders import bring_files, inline_files
from hive.runtime.relaying import away
from hive.server.call import Call, Json
from hive.server.table import USER_ONLY, route

CHAT = "/v1/chats/{chat}"


class OneTurn(Request):
    turn: str | None = None


def named_chat(call: Call) -> Conversation:
    """The path's chat, or agent's conversation. A request means the same one throughout."""
    found = chats.find_conversation(call.state, call.params["chat"])
    call.params["chat"] = found.id
    return found


def own_chat(call: Call) -> Conversation:
    """The path's chat, which may not be an agent's conversation."""
    return chats.find_chat(call.state, named_chat(call).id)


def view_of(call: Call, chat: str) -> Json:
    return chats.chat_view(
        call.state, chats.find_conversation(call.state, chat), call.node.cluster.reachable
    )


def transcript(call: Call, chat: str, *, removed: bool = False) -> Iterator[Json]:
    """Newest first, as it is now. It may be read in a thread."""
    records = call.node.engine.log.read(until=call.state.position, tag=chat, newest_first=True)
    conversation, members = call.state.conversations[chat], call.state.cluster
    absent = {
        turn.id: each.node
        for each in conversation.activities.values()
        if each.node != conversation.here and not call.node.cluster.reachable(each.node)
        for turn in each.turns
    }

    def located(turn: Json) -> Json:
        if node := absent.get(turn["id"]):
            turn["items"].append(away(call.node.engine, turn["id"], node))
        own = turn["node"] == conversation.here
        return turn | {"ranOn": None if own else members.name_of(turn["node"])}

    return map(located, turns_newest_first(list(conversation.order), records, removed=removed))


def decide_on(call: Call, node: str, route: str, body: Json | None = None) -> None:
    """Hand the request to that node, unless it is this one. A chat's name may differ there."""
    if node != call.state.local.node and not call.forwarded:
        target = f"/v1/chats/{named_chat(call).id}/{route}"
        raise Elsewhere(node, target=target, body=orjson.dumps(body) if body else None)


def _deciding_node(call: Call, named: str | None) -> str:
    return deciding_node(named_chat(call), call.node.cluster.reachable, named)


@route("GET", CHAT, USER_ONLY)
async def read_chat(call: Call, query: TranscriptQuery) -> Json:
    """A chat with its transcript, or with only its last `turns`."""
    chat = named_chat(call).id
    whole = (view_of(call, chat), islice(transcript(call, chat), query.turns))
    return await trio.to_thread.run_sync(with_turns, *whole)


@route("POST", f"{CHAT}/turns", USER_ONLY)
async def send(call: Call, new: NewTurn) -> Json:
    """Send a message. It waits behind a running turn, unless it steers."""
    decided: list[str] = []
    await _send_where_it_runs(call, new)

    def request(tx: Transaction, files: list[MessageFile]) -> Json:
        chat = named_chat(call)
        require_runnable_here(call, chat)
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
    decide_on(call, _deciding_node(call, turn), f"turns/{turn}")

    def remove(tx: Transaction) -> None:
        if not turns.remove_queued(tx, named_chat(call), turn):
            raise Conflict(f"{turn} is not waiting in this chat. It may have started.")

    await call.write(remove)
    return {"ok": True, "removed": turn}


@route("POST", f"{CHAT}/approvals", USER_ONLY)
async def answer(call: Call, request: ApprovalAnswer) -> Json:
    """Allow or deny what a turn is waiting on, or answer its questions."""
    decide_on(call, _deciding_node(call, request.ids[0] if request.ids else None), "approvals")
    answered = await call.write(lambda tx: turns.answer_approvals(tx, named_chat(call), request))
    return {"answered": answered, "allowed": request.allow}


@route("POST", f"{CHAT}/stop", USER_ONLY, waits=True)
async def stop(call: Call, request: OneTurn) -> Json:
    """Stop the running turn, or `turn` whether it runs or waits. Replies once it has ended."""
    decide_on(call, _deciding_node(call, request.turn), "stop", {"turn": request.turn})
    chat = named_chat(call).id
    turn = await call.write(lambda tx: turns.cancel_turn(tx, named_chat(call), request.turn))

    def over() -> bool | None:
        running = call.state.conversations[chat].running
        return running is None or running.id != turn or None

    await call.node.engine.until([chat], over)
    return {"ok": True, "stopped": turn}


def require_runnable_here(call: Call, chat: Conversation) -> None:
    found = speaker(call.state, chat)
    if chat.agent and not (found and call.state.hosts(found[0])):
        raise Conflict("That is the conversation of an agent that is not running.")


async def _send_where_it_runs(call: Call, new: NewTurn) -> None:
    node = next_turn_node(call.state, named_chat(call), call.node.cluster.reachable)
    if node != call.state.local.node and not call.forwarded:
        files = await inline_files(new.files)
        body = {"text": new.text, "steer": new.steer, "files": files}
        decide_on(call, node, "turns", body if files else None)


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


def with_turns(view: Json, newest: Iterator[Json]) -> Json:
    numbered = (turn | {"number": view["turnCount"] - back} for back, turn in enumerate(newest))
    return view | {"turns": list(numbered)[::-1]}
