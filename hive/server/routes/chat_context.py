"""Context that is attached to a chat, and what the chat's own tools call."""

from pydantic import Field

from hive.domain.conversations import chats, context, titles
from hive.domain.conversations.model import Conversation
from hive.domain.conversations.requests import Count, NewTitle
from hive.domain.requests import Request
from hive.runtime.accounts import account_of
from hive.runtime.chat_folders import attachable
from hive.server.call import Call, Json
from hive.server.routes.chats import CHAT, own_chat
from hive.server.table import USER_ONLY, Roles, route

CHAT_ONLY: Roles = frozenset({"chat"})


class Attach(Request):
    paths: list[str] = Field(min_length=1)
    node: str | None = None
    """The name or id of the node that has them. Default: this one."""


class Detach(Request):
    name: list[str] = Field(min_length=1)


class ContextFile(Request):
    path: str
    node_id: str | None = None
    offset: Count = 0


@route("GET", f"{CHAT}/attachments", USER_ONLY)
async def list_attachments(call: Call) -> list[Json]:
    """What is attached to a chat, and whether it is there now."""
    chat, attachments = own_chat(call), call.node.attachments
    return [
        context.attachment_view(call.state, each, attachments.standing(chat.id, each))
        for each in chat.attachments.values()
    ]


@route("POST", f"{CHAT}/attachments", USER_ONLY)
async def attach(call: Call, request: Attach) -> list[Json]:
    """Link files and folders on any node to a chat, for every later turn. Gives all that are."""
    chat, here = own_chat(call), call.state.local.node
    node = call.state.cluster.find(request.node) if request.node else here
    if node == here:
        paths = await attachable(account_of(call.state, chat), request.paths)
    else:
        paths = await call.node.attachments.resolve(chat.id, node, request.paths)
    await call.write(lambda tx: context.attach(tx, own_chat(call), paths, node))
    if node != here:
        await call.node.attachments.refresh(chat.id)
    return await list_attachments(call)


@route("DELETE", f"{CHAT}/attachments", USER_ONLY)
async def detach(call: Call, request: Detach) -> list[Json]:
    """Remove attachments, each by its path, label or id. Gives those that stay."""
    own_chat(call)
    await call.write(lambda tx: context.detach(tx, own_chat(call), request.name))
    await call.node.attachments.prune(own_chat(call).id)
    return await list_attachments(call)


@route("POST", "/v1/chat-context/title", CHAT_ONLY)
async def set_title(call: Call, new: NewTitle) -> Json:
    """Name the calling chat, unless the user has."""
    await call.write(lambda tx: titles.rename(tx, _calling(call), new.title, "provider"))
    return {"title": new.title}


@route("GET", "/v1/chat-context", CHAT_ONLY)
async def list_context(call: Call) -> list[Json]:
    """The calling chat's attachments, each folder with its files."""
    return await call.node.attachments.listing(_calling(call).id)


@route("GET", "/v1/chat-context/file", CHAT_ONLY)
async def read_context_file(call: Call, query: ContextFile) -> Json:
    """A page of one text file that the listing reports. `offset` counts bytes."""
    return await call.node.attachments.page(
        _calling(call).id, query.path, query.node_id, query.offset
    )


def _calling(call: Call) -> Conversation:
    return chats.find_chat(call.state, call.caller.id or "")
