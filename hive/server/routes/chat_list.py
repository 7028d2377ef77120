"""The list of chats: adding to it, changing an entry, and deleting."""

import trio

from hive.domain.conversations import chats, context, forks, listing, titles
from hive.domain.conversations.folders import use_folder
from hive.domain.conversations.requests import (
    ChatsQuery,
    ChatTitle,
    Count,
    GroupsQuery,
    NewChat,
    NewTitle,
)
from hive.domain.requests import Request
from hive.domain.transaction import Transaction
from hive.runtime.accounts import account_for
from hive.runtime.chat_folders import attachable, place_for
from hive.runtime.node import random_hex
from hive.server.call import Call, Json
from hive.server.routes.chats import CHAT, OneTurn, named_chat, own_chat, transcript, view_of
from hive.server.table import USER_ONLY, route


class Association(Request):
    project: str | None


class Fork(Request):
    turn: Count | str | None = None
    """The last one to keep, by its id or number. By default, all that have ended."""
    title: ChatTitle | None = None


@route("GET", "/v1/chats", USER_ONLY)
async def list_chats(call: Call, query: ChatsQuery) -> list[Json]:
    """A page of chats, group by group and newest first. X-Total-Count says how many there are."""
    project = _owner(call, query.project)[1]
    page, total = listing.chat_page(call.state, query, project, call.node.cluster.reachable)
    call.headers.append((b"X-Total-Count", b"%d" % total))
    return page


@route("GET", "/v1/chat-groups", USER_ONLY)
async def list_groups(call: Call, query: GroupsQuery) -> Json:
    """The chats by folder, with what is working and unread in each and in all."""
    return listing.grouped(call.state, query, call.node.cluster.reachable)


@route("POST", "/v1/chats", USER_ONLY)
async def create_chat(call: Call, new: NewChat) -> Json:
    """Create a chat. Nothing runs until its first message."""
    chat, owner = f"c-{random_hex(12)}", _owner(call, new.project)
    setup, account = call.node.providers.setup(call.state, new), account_for(call.state, *owner)
    place = place_for(call.state, call.node.home, account, new, chat)
    attached = await attachable(account, new.attach)
    await place.prepare(account, new.design)

    def create(tx: Transaction) -> str:
        chats.create_chat(tx, chat, new, setup, use_folder(tx, place.path, place.kind), owner)
        context.attach(tx, tx.state.conversations[chat], attached)
        return chat

    return view_of(call, await call.write(create))


@route("POST", f"{CHAT}/title", USER_ONLY)
async def rename(call: Call, new: NewTitle) -> Json:
    """Rename a chat. No provider changes the title after that."""

    def decide(tx: Transaction) -> str:
        titles.rename(tx, chat := own_chat(call), new.title, "user")
        return chat.id

    return view_of(call, await call.write(decide))


@route("POST", f"{CHAT}/project", USER_ONLY)
async def associate(call: Call, request: Association) -> Json:
    """Associate a chat with a project, or with null with none. Its folder stays its own."""
    chat, owner = own_chat(call).id, _owner(call, request.project)
    await call.write(lambda tx: chats.associate(tx, own_chat(call), owner))
    return view_of(call, chat)


@route("POST", f"{CHAT}/read", USER_ONLY)
async def mark_read(call: Call, seen: OneTurn) -> Json:
    """Mark the latest answer as read on this node, unless it is not the `turn` that was seen."""
    await call.write(lambda tx: chats.mark_read(tx, named_chat(call), seen.turn))
    return {"ok": True}


@route("POST", f"{CHAT}/fork", USER_ONLY)
async def fork(call: Call, request: Fork) -> Json:
    """A new chat in the same folder, with a copy of the transcript up to a turn."""
    newest = transcript(call, own_chat(call).id)
    turns = forks.turns_up_to(await trio.to_thread.run_sync(lambda: [*newest][::-1]), request.turn)
    forked = await call.write(lambda tx: forks.fork(tx, own_chat(call), turns, request.title))
    return view_of(call, forked)


@route("DELETE", CHAT, USER_ONLY)
async def delete_chat(call: Call) -> Json:
    """Stop a chat and erase its text. The reply comes once it is gone. Its folder stays."""
    chat = await call.write(lambda tx: chats.delete_chat(tx, own_chat(call)))
    await call.node.eraser.finished([chat])
    return {"ok": True, "deleted": chat}


def _owner(call: Call, project: str | None) -> chats.Owner:
    if not project:
        return chats.NO_OWNER
    found = call.project(project)
    return call.workspace.id, found.id
