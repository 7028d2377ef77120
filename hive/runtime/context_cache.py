"""This node's copies of what is attached on other nodes. A copy's time is its file's."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hive.home import write_whole
from hive.log.blobs import blob_name
from hive.times import iso

TREE = ""
"""In place of a file's path: the attachment's listing."""


class ContextCache:
    """Its calls block."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def chats(self) -> list[str]:
        return [each.name for each in self._root.glob("*")]

    def taken_at(self, chat: str, attachment: str, path: str) -> str | None:
        try:
            return iso(self._file(chat, attachment, path).stat().st_mtime_ns // 10**6)
        except FileNotFoundError:
            return None

    def read(self, chat: str, attachment: str, path: str) -> bytes | None:
        try:
            return self._file(chat, attachment, path).read_bytes()
        except FileNotFoundError:
            return None

    def write(self, chat: str, attachment: str, path: str, content: bytes | None, now: int) -> None:
        """With no `content`, the copy that is there has been found to be current."""
        file = self._file(chat, attachment, path)
        if content is not None:
            file.parent.mkdir(parents=True, exist_ok=True)
            write_whole(file, content)
        with suppress(FileNotFoundError):
            os.utime(file, ns=(now * 10**6, now * 10**6))

    def remove(self, chat: str, attachment: str, path: str) -> None:
        self._file(chat, attachment, path).unlink(missing_ok=True)

    def keep_only(self, chat: str, attachments: Iterable[str]) -> None:
        kept = set(map(_name, attachments))
        for folder in (self._root / chat).glob("*"):
            if folder.name not in kept:
                shutil.rmtree(folder)
        if not kept:
            with suppress(FileNotFoundError):
                (self._root / chat).rmdir()

    def _file(self, chat: str, attachment: str, path: str) -> Path:
        return self._root / chat / _name(attachment) / _name(path)


def _name(text: str) -> str:
    """No name that another node chose becomes part of a path."""
    return blob_name(text.encode())[:32]
