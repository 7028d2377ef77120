"""Context that is attached to a chat, and what the chat's own tools call."""

import os

from pydantic import Field

from hive.domain.conversations import chats, context, titles
from hive.domain.conversations.model import Conversation
from hive.domain.conversations.requests import Count, NewTitle
from hive.domain.requests import Request
from hive.errors import NotFound
from hive.runtime import chat_files
from hive.runtime.accounts import account_of
from hive.runtime.chat_folders import attachable
from hive.server.call import Call, Json
from hive.server.routes.chats import CHAT, own_chat
from hive.server.table import USER_ONLY, Roles, route

CHAT_ONLY: Roles = frozenset({"chat"})
_PAGE_BYTES = 18_000


class Attach(Request):
    paths: list[str] = Field(min_length=1)


class Detach(Request):
    name: list[str] = Field(min_length=1)


class ContextFile(Request):
    path: str
    node_id: str | None = None
    offset: Count = 0


@route("GET", f"{CHAT}/attachments", USER_ONLY)
async def list_attachments(call: Call) -> list[Json]:
    """What is attached to a chat, and whether it is there now."""
    return [
        each | {"reachable": bool(each["path"]) and os.path.exists(each["path"])}
        for each in context.attachment_views(call.state, own_chat(call))
    ]


@route("POST", f"{CHAT}/attachments", USER_ONLY)
async def attach(call: Call, request: Attach) -> list[Json]:
    """Link files and folders on this node to a chat, for every later turn. Gives all that are."""
    paths = await attachable(account_of(call.state, own_chat(call)), request.paths)
    await call.write(lambda tx: context.attach(tx, own_chat(call), paths))
    return await list_attachments(call)


@route("DELETE", f"{CHAT}/attachments", USER_ONLY)
async def detach(call: Call, request: Detach) -> list[Json]:
    """Remove attachments, each by its path, label or id. Gives those that stay."""
    own_chat(call)
    await call.write(lambda tx: context.detach(tx, own_chat(call), request.name))
    return await list_attachments(call)


@route("POST", "/v1/chat-context/title", CHAT_ONLY)
async def set_title(call: Call, new: NewTitle) -> Json:
    """Name the calling chat, unless the user has."""
    await call.write(lambda tx: titles.rename(tx, _calling(call), new.title, "provider"))
    return {"title": new.title}


@route("GET", "/v1/chat-context", CHAT_ONLY)
async def list_context(call: Call) -> list[Json]:
    """The calling chat's attachments, each folder with its files."""
    chat = _calling(call)
    views = context.attachment_views(call.state, chat)
    paths = [each["path"] or "" for each in views]
    found = await account_of(call.state, chat).do(chat_files.survey, paths)
    return [
        view | {"reachable": there, "files": files, "truncated": truncated}
        for view, (there, files, truncated) in zip(views, found, strict=True)
    ]


@route("GET", "/v1/chat-context/file", CHAT_ONLY)
async def read_context_file(call: Call, query: ContextFile) -> Json:
    """A page of one text file that the listing reports. `offset` counts bytes."""
    chat = _calling(call)
    account = account_of(call.state, chat)
    for each in context.attachment_views(call.state, chat):
        if (root := each["path"]) is None or query.node_id not in (None, each["nodeId"]):
            continue
        inner = query.path.removeprefix(os.path.join(root, ""))
        if query.path == root or (
            inner != query.path and inner in (await account.do(chat_files.walk, root))[0]
        ):
            page = (query.path, root, query.offset, _PAGE_BYTES)
            text, end, size = await account.do(chat_files.read_text, *page)
            return {"path": query.path, "text": text, "end": end, "size": size}
    raise NotFound(f"{query.path} is not a path that hive_list_context reports for this chat.")


def _calling(call: Call) -> Conversation:
    return chats.find_chat(call.state, call.caller.id or "")
