"""The file tools. They run through `Account.do`, and never leave the folder."""

import os
import secrets
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from hive.errors import Failure

LARGEST_FILE = 10 * 2**20
LONGEST_OUTPUT = 50_000
SEARCH_SECONDS = 4

_LONGEST_MATCH = 300
_NOT_SEARCHED = frozenset({".git", ".venv", "node_modules", "__pycache__"})


@dataclass(frozen=True)
class Folder:
    path: str
    private: str
    """Hive's data folder, which is out of bounds even where it lies inside."""

    def locate(self, given: str) -> Path:
        """The real path that `given` means."""
        if "\0" in given:
            raise Failure("A path can't hold a NUL character.")
        root, private = (Path(os.path.realpath(each)) for each in (self.path, self.private))
        real = Path(os.path.realpath(root / given))
        if not real.is_relative_to(root):
            raise Failure(f"{given} is outside the working folder.")
        if real.is_relative_to(private):
            raise Failure(f"{given} is in Hive's own data folder.")
        return real

    def relative(self, real: Path) -> Path:
        return real.relative_to(os.path.realpath(self.path))

    @contextmanager
    def parent_of(self, real: Path, create: bool = False) -> Iterator[int]:
        """Opened a step at a time, so that a link made since `locate` is not followed."""
        flags = os.O_RDONLY | os.O_DIRECTORY
        descriptor = os.open(self.path, flags)
        try:
            for part in self.relative(real).parent.parts:
                if create:
                    with suppress(FileExistsError):
                        os.mkdir(part, dir_fd=descriptor)
                above, descriptor = (
                    descriptor,
                    os.open(part, flags | os.O_NOFOLLOW, dir_fd=descriptor),
                )
                os.close(above)
            yield descriptor
        finally:
            os.close(descriptor)

    def text(self, real: Path) -> str:
        name = self.relative(real)
        with self.parent_of(real) as parent:
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            descriptor = os.open(name.name or ".", flags, dir_fd=parent)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise Failure(f"{name} is not a file. To list a folder, use search.")
        with open(descriptor, "rb") as file:
            if len(content := file.read(LARGEST_FILE + 1)) > LARGEST_FILE:
                raise Failure(f"{name} is over the limit of {LARGEST_FILE >> 20} MB.")
        if b"\0" not in content:
            with suppress(UnicodeDecodeError):
                return content.decode()
        raise Failure(f"{name} is not UTF-8 text.")

    def replace(self, real: Path, text: str) -> None:
        """A failure leaves the old content whole."""
        name, temporary = self.relative(real), f".hive-{secrets.token_hex(6)}"
        if ".git" in (part.lower() for part in name.parts):
            raise Failure("Files under .git can run code, so they are not written. Use git.")
        if real.exists() and not (real.is_file() and os.access(real, os.W_OK)):
            raise Failure(f"{name} is not a file that can be written.")
        with self.parent_of(real, create=True) as parent:
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            try:
                with open(os.open(temporary, flags, 0o666, dir_fd=parent), "wb") as file:
                    with suppress(FileNotFoundError):
                        os.fchmod(file.fileno(), os.stat(name.name, dir_fd=parent).st_mode & 0o777)
                    file.write(text.encode())
                os.replace(temporary, name.name, src_dir_fd=parent, dst_dir_fd=parent)
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(temporary, dir_fd=parent)


def read(folder: Folder, path: str, line: int = 1, count: int = 2000) -> str:
    lines = _lines(folder.text(folder.locate(path)))
    shown: list[str] = []
    room = LONGEST_OUTPUT
    for each in lines[line - 1 : line - 1 + count]:
        if (room := room - len(each) - 1) < 0 and shown:
            break
        shown.append(_cut(each, LONGEST_OUTPUT))
    if (following := line + len(shown)) <= len(lines):
        shown.append(f"[It goes on at line {following} of {len(lines)}.]")
    return "\n".join(shown) if shown else f"[It has {len(lines)} lines.]"


def write(folder: Folder, path: str, content: str) -> str:
    folder.replace(folder.locate(path), content)
    return f"Wrote {path}."


def edit(folder: Folder, path: str, old: str, new: str, everywhere: bool) -> str:
    text = folder.text(real := folder.locate(path))
    if "\r\n" in text and (old not in text or "\n" not in old):
        old, new = (each.replace("\r\n", "\n").replace("\n", "\r\n") for each in (old, new))
    if not (found := text.count(old)):
        raise Failure(f"That text is not in {path}.")
    if found > 1 and not everywhere:
        raise Failure(f"That text is in {path} {found} times. Give more of it, or set everywhere.")
    if len(text) + found * (len(new) - len(old)) > LARGEST_FILE:
        raise Failure(f"{path} would be over the limit of {LARGEST_FILE >> 20} MB.")
    folder.replace(real, text.replace(old, new))
    return f"Edited {path}."


def search(folder: Folder, text: str, path: str, glob: str) -> str:
    """It takes no regular expression, as a slow one would hold up the whole daemon."""
    found: list[str] = []
    room, deadline = LONGEST_OUTPUT, time.monotonic() + SEARCH_SECONDS
    for real in _files(folder.locate(path), Path(os.path.realpath(folder.private))):
        name = os.fsencode(folder.relative(real)).decode(errors="replace")
        wanted = fnmatchcase(name, glob.replace("**/", "*")) or fnmatchcase(real.name, glob)
        for match in _matches(folder, real, name, text.casefold()) if wanted else ():
            found.append(match)
            if (room := room - len(match)) < 0:
                break
        if room < 0 or time.monotonic() > deadline:
            return "\n".join([*found, "[There may be more. Narrow the search.]"])
    return "\n".join(found) or "Nothing found."


def guidance(folder: Folder) -> list[str]:
    """What the folder tells every model."""
    found = []
    for name in ("AGENTS.md", ".hive/instructions.md"):
        with suppress(Failure, OSError):
            found.append(f"From {name}:\n{read(folder, name)}")
    return found


def _files(start: Path, private: Path) -> Iterator[Path]:
    if not stat.S_ISDIR(start.stat().st_mode):
        yield start
    for parent, folders, names in os.walk(start):
        kept = (each for each in folders if Path(parent, each) != private)
        folders[:] = sorted(set(kept) - _NOT_SEARCHED)
        yield from (Path(parent, name) for name in sorted(names))


def _matches(folder: Folder, real: Path, name: str, wanted: str) -> Iterator[str]:
    if not wanted:
        yield name
        return
    with suppress(Failure, OSError):
        if wanted in (text := folder.text(real)).casefold():
            for number, line in enumerate(_lines(text), 1):
                if wanted in line.casefold():
                    yield f"{name}:{number}: {_cut(line, _LONGEST_MATCH)}"


def _lines(text: str) -> list[str]:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    return text.removesuffix("\n").split("\n") if text else []


def _cut(line: str, longest: int) -> str:
    return line if len(line) <= longest else f"{line[:longest]} [The line is cut here.]"
