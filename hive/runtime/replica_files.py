"""Reading and changing a replicated folder, for `Account.do`. No link is ever followed."""

import base64
import os
import stat
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from hashlib import file_digest, sha256
from io import BufferedReader
from itertools import count
from typing import TypedDict

from hive.domain.manifests.paths import (
    DRAFT,
    LARGEST_FILE,
    LARGEST_FOLDER,
    MARKER,
    MOST_ENTRIES,
    is_excluded,
    is_inside,
)

Held = tuple[str | None, bool]
"""A file's blob and whether it is executable. A folder has no blob."""
Change = tuple[str, Held | None, Held | None, bytes]
"""A path, what it must hold now, what it is to hold, and the content for that."""

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_FILE = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
# Files that are synced at the same time share one commit of the file system's journal.
_WRITERS = 32
# Where letter case is ignored, two names may be one file.
_PLACING = threading.Lock()


class Listing(TypedDict):
    marked: bool
    folders: list[str]
    files: dict[str, tuple[int, str]]
    """Each one's size, and a stamp that changes with it: blank if it is too new to be sure."""
    skipped: dict[str, str]
    """What is there and can't be replicated, with the reason."""
    excess: str | None
    """The limit that the whole folder is over. The listing is then incomplete."""


def make_new(parent: str, name: str, taken: Sequence[str]) -> str:
    """A folder that did not exist, so that nobody's files are mixed with a replica's."""
    os.makedirs(parent, exist_ok=True)
    for number in count(1):
        path = os.path.join(os.path.realpath(parent), name if number == 1 else f"{name}-{number}")
        if path not in taken:
            with suppress(FileExistsError):
                os.mkdir(path)
                break
    return path


def scan(root: str, private: Sequence[str]) -> Listing:
    """It opens no file. `private` are absolute paths to leave out."""
    found = Listing(marked=False, folders=[], files={}, skipped={}, excess=None)
    total, waiting = 0, [""]
    while waiting and not found["excess"]:
        folder = waiting.pop()
        try:
            with _opened(root, folder) as descriptor, os.scandir(descriptor) as entries:
                for entry in entries:
                    path = os.path.join(folder, entry.name)
                    is_folder = entry.is_dir(follow_symlinks=False)
                    if is_excluded(entry.name, is_folder) or os.path.join(root, path) in private:
                        continue
                    if not is_inside(path):
                        legible = path.encode(errors="replace").decode()
                        found["skipped"][legible] = "has a path that is too long, or not UTF-8"
                    elif is_folder:
                        found["folders"].append(path)
                        waiting.append(path)
                    elif entry.is_file(follow_symlinks=False):
                        total += _list_file(found, path, entry.stat(follow_symlinks=False))
                    if excess := _excess(found, total):
                        found["excess"] = excess
                        break
        except OSError as error:
            if not folder:
                raise
            found["skipped"][folder] = f"can't be read ({error.strerror})"
    found["marked"] = os.path.isdir(os.path.join(root, MARKER))
    return found


def mark(root: str) -> bool:
    with suppress(OSError), _opened(root, "") as descriptor:
        os.mkdir(MARKER, dir_fd=descriptor)
    return os.path.isdir(os.path.join(root, MARKER))


def remove_if_empty(root: str) -> None:
    with suppress(FileNotFoundError), _opened(root, "") as descriptor:
        os.rmdir(MARKER, dir_fd=descriptor)
    with suppress(FileNotFoundError):
        if not os.listdir(root):
            os.rmdir(root)


def read(root: str, paths: Sequence[str]) -> list[tuple[str | None, bool, str]]:
    """Each one's content in base64 and whether it is executable, or None and why not."""
    found: list[tuple[str | None, bool, str]] = []
    for path in paths:
        folder, name = os.path.split(path)
        try:
            with _opened(root, folder) as descriptor, _regular(descriptor, name) as file:
                before, content = os.fstat(file.fileno()), file.read(LARGEST_FILE + 1)
                if len(content) > LARGEST_FILE or _stamp(before) != _stamp(os.fstat(file.fileno())):
                    raise OSError(0, "it is being written")
            found.append((base64.b64encode(content).decode(), _is_executable(before), ""))
        except OSError as error:
            found.append((None, False, f"can't be read ({error.strerror})"))
    return found


def apply(root: str, changes: Sequence[Change]) -> list[str | None]:
    """For each change, None once it is on disk, or why it was not made."""
    outcomes: dict[int, str | None] = {}

    def attempt(at: int) -> None:
        path, before, after, content = changes[at]
        folder, name = os.path.split(path)
        try:
            with _opened(root, folder) as descriptor:
                _change(descriptor, name, before, after, content)
            outcomes[at] = None
        except OSError as error:
            outcomes[at] = f"can't be updated ({error.strerror})"

    for at, (_, _, after, _) in enumerate(changes):
        if after is None or after[0] is None:
            attempt(at)
    with ThreadPoolExecutor(_WRITERS) as pool:
        list(pool.map(attempt, [at for at in range(len(changes)) if at not in outcomes]))
    touched = {os.path.dirname(changes[at][0]) for at, why in outcomes.items() if why is None}
    # A file that a power cut took back would later pass for one that the user deleted.
    for folder in touched:
        with suppress(FileNotFoundError, NotADirectoryError), _opened(root, folder) as descriptor:
            os.fsync(descriptor)
    return [outcomes[at] for at in range(len(changes))]


def _change(
    folder: int, name: str, before: Held | None, after: Held | None, content: bytes
) -> None:
    if after is None:
        assert before is not None
        with suppress(FileNotFoundError):
            if before[0] is None:
                os.rmdir(name, dir_fd=folder)
            else:
                _require(folder, name, before)
                os.unlink(name, dir_fd=folder)
    elif after[0] is None:
        with suppress(FileExistsError):
            os.mkdir(name, dir_fd=folder)
        os.close(os.open(name, _FOLDER, dir_fd=folder))
    else:
        drafted = DRAFT + sha256(name.encode()).hexdigest()[:16]
        with _draft(folder, drafted, content, after[1]) as draft, _PLACING:
            if before is not None:
                mode = stat.S_IMODE(_require(folder, name, before).st_mode) & 0o666
                os.fchmod(draft, mode | ((mode & 0o444) >> 2 if after[1] else 0))
            elif _exists(folder, name):
                raise OSError(0, "something else is in its place")
            os.rename(drafted, name, src_dir_fd=folder, dst_dir_fd=folder)


def _require(folder: int, name: str, held: Held) -> os.stat_result:
    with _regular(folder, name) as file:
        status = os.fstat(file.fileno())
        same = status.st_size <= LARGEST_FILE and file_digest(file, "sha256").hexdigest() == held[0]
    if not same or _stamp(status) != _stamp(os.lstat(name, dir_fd=folder)):
        raise OSError(0, "it was edited here")
    return status


def _exists(folder: int, name: str) -> bool:
    try:
        os.lstat(name, dir_fd=folder)
    except FileNotFoundError:
        return False
    return True


@contextmanager
def _draft(folder: int, name: str, content: bytes, executable: bool) -> Iterator[int]:
    with suppress(FileNotFoundError):
        os.unlink(name, dir_fd=folder)
    flags, mode = os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o777 if executable else 0o666
    try:
        with open(os.open(name, flags, mode, dir_fd=folder), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
            yield file.fileno()
    finally:
        with suppress(FileNotFoundError):
            os.unlink(name, dir_fd=folder)


@contextmanager
def _opened(root: str, folder: str) -> Iterator[int]:
    """A step at a time, since any part of the path might be a link."""
    descriptor = os.open(root, _FOLDER)
    try:
        for name in filter(None, folder.split("/")):
            descriptor, outer = os.open(name, _FOLDER, dir_fd=descriptor), descriptor
            os.close(outer)
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def _regular(folder: int, name: str) -> Iterator[BufferedReader]:
    with open(name, "rb", opener=lambda at, _: os.open(at, _FILE, dir_fd=folder)) as file:
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            raise OSError(0, "it is not a regular file")
        yield file


def _list_file(found: Listing, path: str, status: os.stat_result) -> int:
    if status.st_size > LARGEST_FILE:
        found["skipped"][path] = f"is over the limit of {LARGEST_FILE >> 20} MiB for a file"
        return 0
    # A second write within one tick of the file system's clock would leave the times as they are.
    tick = 2 * 10**7 if status.st_ctime_ns % 10**9 else 2 * 10**9
    is_new = time.time_ns() - status.st_ctime_ns < tick
    found["files"][path] = status.st_size, "" if is_new else _stamp(status)
    return status.st_size


def _excess(found: Listing, total: int) -> str | None:
    if total > LARGEST_FOLDER:
        return f"{LARGEST_FOLDER >> 20} MiB"
    if len(found["files"]) + len(found["folders"]) + len(found["skipped"]) > MOST_ENTRIES:
        return f"{MOST_ENTRIES:,} files and folders"
    return None


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def _is_executable(status: os.stat_result) -> bool:
    return bool(status.st_mode & stat.S_IXUSR)
