"""Reading one skill's folder, within limits and without leaving it."""

import hashlib
import os
import re
import stat
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from hive.errors import Invalid, NotFound, TooLarge

MAIN = "SKILL.md"
LARGEST_FILE = 512 * 1024
_HEADER_BYTES = 64 * 1024
_MARKER = ".hive-copy"
_MOST_ENTRIES, _MOST_BYTES, _DEEPEST = 2000, 64 * 2**20, 12
_LISTED_FILES, _LISTED_DEPTH = 200, 8
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_ENTRY = re.compile(r"^([\w-]+):(.*(?:\n(?:[ \t].*)?$)*)", re.MULTILINE)
_AUDIENCE = re.compile(r"(?:^|[\s{,])audience:[ \t]*([^\n,}#]*)")

Stamp = tuple[str, int, int, int]
"""A file's path, size, and times of change."""


def read_header(folder: Path) -> tuple[str, str]:
    """The description and audience. As in the agent CLIs, a colon needs no quotes."""
    text = _read(folder, MAIN, _HEADER_BYTES).decode("utf-8-sig", "replace").replace("\r\n", "\n")
    if (found := _FRONT_MATTER.match(text)) is None:
        raise Invalid(f"Its {MAIN} has no header between --- lines in its first 64 KB.")
    entries = {key.lower(): value for key, value in _ENTRY.findall(found[1])}
    audience = _AUDIENCE.search(entries.get("metadata", ""))
    return _scalar(entries.get("description", "")), _scalar(audience[1]) if audience else "agents"


def read_file(folder: Path, file: str) -> str:
    content = _read(folder, file, LARGEST_FILE, whole=True)
    return content.decode("utf-8-sig", "replace")


def list_files(folder: Path) -> tuple[list[str], bool]:
    """In path order, and whether there may be more."""
    files, more = [], False
    for count, (path, entry) in enumerate(_walk(folder, _LISTED_DEPTH)):
        if count == _MOST_ENTRIES:
            more = True
            break
        if entry.is_file(follow_symlinks=False):
            files.append(os.fsencode(path).decode(errors="replace"))
        elif entry.is_dir(follow_symlinks=False) and path.count("/") == _LISTED_DEPTH:
            more = True
    return sorted(files)[:_LISTED_FILES], more or len(files) > _LISTED_FILES


def revision(folder: Path) -> str:
    """A hash of its files, which are read again only once one has changed."""
    stamps: list[Stamp] = []
    for count, (path, entry) in enumerate(_walk(folder, _DEEPEST)):
        if count == _MOST_ENTRIES:
            raise TooLarge(f"It has over {_MOST_ENTRIES} files and folders, too many to check.")
        if entry.is_file(follow_symlinks=False):
            found = entry.stat(follow_symlinks=False)
            stamps.append((path, found.st_size, found.st_mtime_ns, found.st_ctime_ns))
        elif entry.is_dir(follow_symlinks=False) and path.count("/") == _DEEPEST:
            raise TooLarge(f"Its folders are over {_DEEPEST} deep, too deep to check.")
    if sum(size for _, size, _, _ in stamps) > _MOST_BYTES:
        raise TooLarge(f"It is over {_MOST_BYTES >> 20} MB, too big to check.")
    return _hashed(folder, tuple(sorted(stamps)))


@lru_cache(maxsize=2048)
def _hashed(folder: Path, stamps: tuple[Stamp, ...]) -> str:
    digest = hashlib.blake2b(digest_size=8)
    for path, size, _, _ in stamps:
        digest.update(b"%s\0%d\0" % (os.fsencode(path), size) + _read(folder, path, size))
    return digest.hexdigest()


def _walk(folder: Path, depth: int, prefix: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name != _MARKER:
                yield prefix + entry.name, entry
                if depth and entry.is_dir(follow_symlinks=False):
                    yield from _walk(Path(entry), depth - 1, f"{prefix}{entry.name}/")


def _read(folder: Path, file: str, most: int, *, whole: bool = False) -> bytes:
    if {"", ".", ".."} & set(file.split("/")) or "\0" in file or "\\" in file:
        raise Invalid("A skill's file is a path inside its folder, such as notes/checks.md.")
    try:
        path = Path(os.path.realpath(folder / file))
        if not path.is_relative_to(folder):
            raise Invalid(f"{file} is a link that leads outside the skill's folder.")
        # Without O_NONBLOCK, a named pipe would hold the open for ever.
        with open(path, "rb", opener=_open_in_place) as source:
            if not stat.S_ISREG(os.fstat(source.fileno()).st_mode):
                raise NotFound(f"{file} is not an ordinary file.")
            content = source.read(most)
            if whole and os.fstat(source.fileno()).st_size > most:
                raise TooLarge(f"{file} is over the limit of {most >> 10} KB.")
            return content
    except OSError as error:
        raise NotFound(f"The skill's {file[:200]} can't be read: {error.strerror}.") from None


def _open_in_place(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)


def _scalar(text: str) -> str:
    text = " ".join(re.sub(r"\A\s*[>|][+-]?[ \t]*\n", "", text).split())
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] in "'\"" else text
