"""Choosing a chat's folder, and bringing files into it."""

import base64
import os
from collections.abc import Sequence
from dataclasses import dataclass

import trio

from hive.domain.conversations import context
from hive.domain.conversations.folders import folder_path
from hive.domain.conversations.index import NOTES, FolderKind
from hive.domain.conversations.model import AttachmentKind, MessageFile
from hive.domain.conversations.requests import InlineFile, NewChat
from hive.domain.state import State
from hive.errors import Invalid
from hive.home import Home
from hive.runtime import account_files, chat_files
from hive.runtime.accounts import Account
from hive.runtime.folders import real_path

_LONGEST_FOLDER_NAME = 64
# A name has at most 255 bytes, and a duplicate needs room for its number.
_LONGEST_STEM, _LONGEST_ENDING = 200, 30


@dataclass(frozen=True, slots=True)
class Place:
    path: str
    kind: FolderKind

    async def prepare(self, account: Account, design: bool = False) -> None:
        if self.kind == "notes":
            await account.do(account_files.enter, self.path, True)
        else:
            await account.do(chat_files.lay_out, self.path, design)


def place_for(state: State, home: Home, account: Account, new: NewChat, chat: str) -> Place:
    root, vault = os.path.realpath(account.chat_folders), folder_path(state, NOTES)
    assert vault is not None
    if new.folder_name:
        path = _named(state, root, new.folder_name.strip())
    elif new.folder:
        path = _storable(new.folder)
    elif new.notes:
        path = os.path.realpath(vault)
    else:
        return Place(os.path.join(root, chat), "generated")
    if f"{path}/".startswith(f"{os.path.realpath(home.path)}/"):
        raise Invalid(f"{path} is in HIVE_HOME, where the tokens are. Choose another folder.")
    if path == os.path.realpath(vault):
        return Place(vault, "notes")
    if os.path.exists(path) and not os.path.isdir(path):
        raise Invalid(f"{path} is not a folder.")
    return Place(path, "named" if os.path.dirname(path) == root else "external")


async def attachable(account: Account, given: Sequence[str]) -> dict[str, AttachmentKind]:
    """The real paths, each with its kind."""
    context.check_attachment_count(len(set(given)))
    paths = [real_path_for(account, each) for each in given]
    kinds = await account.do(chat_files.kinds_of, paths) if paths else []
    return {
        at: "file" if kind == "file" else "folder" for at, kind in zip(paths, kinds, strict=True)
    }


async def bring_files(
    account: Account, folder: str, chat: str, given: Sequence[str | InlineFile]
) -> list[MessageFile]:
    """Nothing is saved unless all are within the limits."""
    context.check_file_count(len(given))
    files = await trio.to_thread.run_sync(_read_files, given)
    paths = await account.do(chat_files.save_files, folder, f"attachments/chats/{chat}", files)
    return [
        MessageFile(name=os.path.basename(path), path=path, size=len(content))
        for path, (_, content) in zip(paths, files, strict=True)
    ]


def real_path_for(account: Account, given: str) -> str:
    """`~` is the account's home, which a user on another node can't spell out."""
    at_home = given == "~" or given.startswith("~/")
    return _storable(account.home + given[1:] if at_home else given)


async def inline_files(given: Sequence[str | InlineFile]) -> list[dict[str, str]]:
    """A message's files for another node, where this one's paths mean nothing."""
    context.check_file_count(len(given))
    files = await trio.to_thread.run_sync(_read_files, given)
    return [{"name": name, "data": base64.b64encode(content).decode()} for name, content in files]


def _storable(given: str) -> str:
    """A link may lead to a name that is no text, which the log could not hold."""
    try:
        return real_path(given).encode().decode()
    except UnicodeEncodeError:
        raise Invalid(f"{given} leads to a path that is not UTF-8.") from None


def _read_files(given: Sequence[str | InlineFile]) -> list[tuple[str, bytes]]:
    files, total = [], 0
    for each in given:
        name, content = (each, _read(each)) if isinstance(each, str) else (each.name, each.data)
        context.check_file_size(name, len(content), total)
        total += len(content)
        files.append((_file_name(name), content))
    return files


def _read(path: str) -> bytes:
    try:
        return chat_files.read_regular(real_path(path), context.LARGEST_FILE + 1)[0]
    except OSError as error:
        raise Invalid(f"Can't read {path}: {error.strerror}.") from error


def _file_name(given: str) -> str:
    """Only a last part, with nothing in it that could break a prompt's line."""
    name = given.replace("\\", "/").rpartition("/")[2]
    name = "".join(each if each.isprintable() else "_" for each in name).strip()
    stem, ending = os.path.splitext(name if name.strip(".") else "file")
    return _clipped(stem, _LONGEST_STEM) + _clipped(ending, _LONGEST_ENDING)


def _clipped(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")


def _named(state: State, root: str, name: str) -> str:
    if not 0 < len(name) <= _LONGEST_FOLDER_NAME or name[0] == "." or "/" in name:
        raise Invalid(
            f"A folder's name has 1 to {_LONGEST_FOLDER_NAME} characters, "
            "no slash, and no dot at its start."
        )
    if not name.isprintable():
        raise Invalid("A folder's name can't hold control characters.")
    for known in state.chats.groups_named(name.casefold()):
        if (path := folder_path(state, known)) and os.path.dirname(path) == root:
            return path
    return os.path.realpath(os.path.join(root, name))
