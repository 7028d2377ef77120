"""One workspace's `.hive/shared` on disk. No link is followed, so nothing outside is touched."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hive.domain.notes.editing import LARGEST_NOTE, MOST_NOTES
from hive.domain.notes.paths import FOLDER, is_note_path
from hive.errors import Conflict, Invalid, TooLarge

Stamp = tuple[int, int, int, int]
"""Changes whenever the file does."""

_MOST_ENTRIES = 4 * MOST_NOTES


class NoteFiles:
    def __init__(self, workspace_path: str) -> None:
        self.root = Path(workspace_path, FOLDER)

    def create(self) -> None:
        """Make the folder, but never the workspace around it."""
        self._inside("")
        self.root.parent.mkdir(exist_ok=True)
        self.root.mkdir(exist_ok=True)

    def scan(self) -> Iterator[tuple[str, Stamp]]:
        folders, entries = [""], 0
        while folders:
            folder = folders.pop()
            with suppress(OSError), os.scandir(self.root / folder) as listed:
                for entry in listed:
                    if (entries := entries + 1) > _MOST_ENTRIES:
                        return
                    if not is_note_path(path := folder + entry.name):
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(f"{path}/")
                    elif stamp := _stamp(entry.path):
                        yield path, stamp

    def is_file(self, path: str) -> bool:
        return os.path.isfile(self.root / path)

    def stamp(self, path: str) -> Stamp | None:
        return _stamp(self.root / path)

    def read(self, path: str) -> str | None:
        """None if there is no such file. Refuses one that can't be a note."""
        file = self._inside(path)
        try:
            mode = file.lstat().st_mode
            if stat.S_ISDIR(mode):
                return None
            if not stat.S_ISREG(mode):
                raise Conflict(f"{file} is not a regular file.")
            with file.open("rb") as opened:
                data = opened.read(LARGEST_NOTE + 1)
        except (FileNotFoundError, NotADirectoryError):
            return None
        if len(data) > LARGEST_NOTE:
            raise TooLarge(f"{file} is over a note's limit of {LARGEST_NOTE >> 20} MB.")
        with suppress(UnicodeDecodeError):
            if b"\0" not in data:
                return data.decode().lstrip("\ufeff")
        raise Conflict(f"{file} is not UTF-8 text, so Hive leaves it alone.")

    def require_writable(self, path: str) -> None:
        file = self._inside(path)
        if file.is_dir():
            raise Conflict(f"{path} is a folder.")
        folder = next(each for each in file.parents if each.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
            raise Conflict(f"{folder} is not a folder that Hive can write in.")

    def replace(self, path: str, content: str | None, unchanged: Stamp | None) -> bool:
        """Write or delete a file whole. Gives False, doing neither, if it has changed meanwhile."""
        file = self._inside(path)
        draft = file.with_name(f".hive-{secrets.token_hex(6)}")
        try:
            if content is not None:
                file.parent.mkdir(parents=True, exist_ok=True)
                with draft.open("xb") as written:
                    if unchanged:
                        os.fchmod(written.fileno(), stat.S_IMODE(file.stat().st_mode))
                    written.write(content.encode())
                    written.flush()
                    os.fsync(written.fileno())
            if _stamp(file) != unchanged:
                return False
            if content is None:
                file.unlink()
            else:
                draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
        # Otherwise a power cut could bring the old file back, and it would pass for an edit.
        folder = os.open(file.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
        return True

    def _inside(self, path: str) -> Path:
        if os.path.realpath(file := self.root / path) != str(file):
            raise Invalid(f"{file} goes through a symbolic link, which shared notes never follow.")
        return file


def _stamp(file: str | Path) -> Stamp | None:
    try:
        status = os.lstat(file)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
