"""This node's files, for a user or another node that attaches them to a chat."""

import base64
import os

from pydantic import Field

from hive.domain.conversations.context import LARGEST_REMOTE_FILE
from hive.domain.requests import Request
from hive.errors import Elsewhere
from hive.log.blobs import blob_name
from hive.runtime import chat_files
from hive.runtime.accounts import Account, account_for, account_of
from hive.runtime.chat_folders import attachable, real_path_for
from hive.server.call import Call, Json
from hive.server.table import USER_ONLY, route


class Browse(Request):
    path: str = "~"
    node: str | None = None


class ForChat(Request):
    chat: str
    """They are read as its account."""


class Paths(ForChat):
    path: list[str] = Field(min_length=1)


class Tree(ForChat):
    root: str


class OneFile(Tree):
    path: str
    unless: str | None = None
    """The SHA-256 of a copy. If the file is the same, `data` is null."""


@route("GET", "/v1/files", USER_ONLY)
async def browse(call: Call, query: Browse) -> Json:
    """What is in a folder of this node, or of `node`."""
    if query.node and (node := call.state.cluster.find(query.node)) != call.state.local.node:
        raise Elsewhere(node)
    account = account_for(call.state)
    folder = real_path_for(account, query.path)
    named, truncated = await account.do(chat_files.browse, folder)
    entries = [{"name": x, "kind": kind, "path": os.path.join(folder, x)} for x, kind in named]
    node = call.state.local.node
    return {"nodeId": node, "path": folder, "entries": entries, "truncated": truncated}


@route("GET", "/v1/files/kinds", USER_ONLY)
async def kinds(call: Call, query: Paths) -> Json:
    """Each one's real path, and whether it is a file or a folder."""
    return dict(await attachable(_account(call, query), query.path))


@route("GET", "/v1/files/tree", USER_ONLY)
async def tree(call: Call, query: Tree) -> Json:
    """Whether an attachment is a file or a folder, and a folder's files."""
    account = _account(call, query)
    [kind] = await account.do(chat_files.kinds_of, [query.root])
    files, truncated = await account.do(chat_files.walk, query.root)
    return {"kind": kind, "files": files, "truncated": truncated}


@route("GET", "/v1/files/content", USER_ONLY)
async def content(call: Call, query: OneFile) -> Json:
    """In base64, the attached file `root`, or a file that is in its tree."""
    wanted = (query.path, query.root, LARGEST_REMOTE_FILE)
    data = await _account(call, query).do(chat_files.read_listed, *wanted)
    return {"data": None if blob_name(base64.b64decode(data)) == query.unless else data}


def _account(call: Call, query: ForChat) -> Account:
    """A chat that was only just created may not be known here yet."""
    chat = call.state.conversations.get(query.chat)
    return account_of(call.state, chat) if chat else account_for(call.state)
