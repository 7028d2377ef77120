"""The folders that chats work in."""

import os

from hive.domain.callers import USER
from hive.domain.conversations import chats, folders
from hive.domain.conversations.index import NOTES, OTHERS
from hive.domain.conversations.listing import folder_view
from hive.domain.conversations.requests import NewChat
from hive.domain.requests import Request
from hive.domain.transaction import Transaction
from hive.errors import Conflict, Invalid
from hive.runtime import chat_files
from hive.runtime.accounts import account_for, own_account
from hive.runtime.chat_folders import place_for
from hive.server.call import Call, Json
from hive.server.table import USER_ONLY, route

FOLDERS = "/v1/chat-folders"


class NewFolder(Request):
    name: str


class FolderDeletion(Request):
    chats: int | None = None
    """How many chats the user agreed to delete with it. It is refused if there are more."""


@route("GET", FOLDERS, USER_ONLY)
async def list_folders(call: Call) -> list[Json]:
    """The Notes vault, every named folder, and the other folders that chats use."""
    index = call.state.chats
    ids = {NOTES, *index.in_folder, *(group for _, _, group in index.groups)} - {OTHERS}
    ordered = sorted(map(index.folders.__getitem__, ids), key=lambda each: each.place)
    left_out = call.node.replicas.left_out
    return [folder_view(call.state, x) | {"notReplicated": left_out(x.id)} for x in ordered]


@route("POST", f"{FOLDERS}/{{folder}}/scan", USER_ONLY)
async def scan_folder(call: Call) -> Json:
    """Record this node's edits to one chat folder. A node asks for it before a turn."""
    await call.node.replicas.sync(folders.find_folder(call.state, call.params["folder"]).id)
    return {"ok": True}


@route("POST", FOLDERS, USER_ONLY)
async def create_folder(call: Call, new: NewFolder) -> Json:
    """Create a named folder in ~/hive-chats."""
    if not new.name:
        raise Invalid("A folder's name can't be empty.")
    account = account_for(call.state)
    place = place_for(call.state, call.node.home, account, NewChat(folder_name=new.name), "")
    await place.prepare(account)
    folder = await call.write(lambda tx: folders.use_folder(tx, place.path, place.kind))
    return folder_view(call.state, call.state.chats.folders[folder])


@route("GET", f"{FOLDERS}/{{folder}}", USER_ONLY)
async def read_folder(call: Call) -> Json:
    """One folder, by its name, path or id. `undeletable` says why, if it can't be deleted."""
    folder, refusal = folders.find_folder(call.state, call.params["folder"]), None
    try:
        folders.require_deletable(call.state, folder, _kept(call))
    except Conflict as error:
        refusal = str(error)
    return folder_view(call.state, folder) | {"undeletable": refusal}


@route("DELETE", f"{FOLDERS}/{{folder}}", USER_ONLY)
async def delete_folder(call: Call, agreed: FolderDeletion) -> Json:
    """Delete a folder with everything in it, and the chats that use it."""
    folder = folders.find_folder(call.state, call.params["folder"])
    path = folders.require_deletable(call.state, folder, _kept(call))
    account = call.node.replicas.account(folder.id)
    await account.do(chat_files.require_removable, path)

    def delete_chats(tx: Transaction) -> list[str]:
        held = sorted(tx.state.chats.in_folder.get(folder.id, ()))
        if agreed.chats is not None and len(held) > agreed.chats:
            raise Conflict(f"{path} now has {len(held)} chats. Nothing was deleted.")
        return [chats.delete_chat(tx, tx.state.conversations[each]) for each in held]

    # The folder is forgotten last, so that after a crash or a refusal it can be deleted again.
    deleted = await call.node.engine.submit(USER, delete_chats)
    await call.node.eraser.finished(deleted)
    if folder.id in call.state.chats.in_folder:
        raise Conflict(f"A chat was created in {path} meanwhile, so the folder stays.")
    async with call.node.replicas.removing(folder.id):
        await account.do(chat_files.remove_folder, path)
        await call.write(lambda tx: folders.forget_folder(tx, folder.id))
    await call.node.eraser.finished([folder.id])
    return {"ok": True, "deleted": folder.id, "path": path, "chats": deleted}


def _kept(call: Call) -> dict[str, str]:
    kept = {str(call.node.home.path): "HIVE_HOME"}
    kept[folders.folder_path(call.state, NOTES) or ""] = "the Notes vault"
    for account in (own_account(), account_for(call.state)):
        kept |= {account.home: "a home folder", account.chat_folders: "the chat folders"}
    return {os.path.realpath(path): what for path, what in kept.items()}
