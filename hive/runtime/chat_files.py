"""Work in a chat's folder, for `Account.do`. It imports little, as it may start for each call."""

import base64
import os
import shutil
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from hive.domain.manifests.paths import GENERATED
from hive.errors import Conflict, Invalid, NotFound, TooLarge
from hive.runtime.account_files import enter

DESIGN = "design"

_POINTER = (
    b"Follow the instructions in .hive/instructions.md, which every agent in this folder shares.\n"
)
_LAYOUT: Mapping[str, bytes | None] = {
    ".hive/instructions.md": b"# Instructions\n\n<!-- Guidance for every provider goes here. -->\n",
    **dict.fromkeys((".hive/skills", ".hive/agents", ".claude/skills", ".claude/agents")),
    **dict.fromkeys((".codex/skills", ".opencode/skills", ".opencode/agents", ".opencode/agent")),
    "CLAUDE.md": _POINTER + b"\n@.hive/instructions.md\n",
    "AGENTS.md": _POINTER,
}

MOST_WALKED, DEEPEST_WALK = 4000, 12


def lay_out(folder: str, design: bool) -> None:
    """Add what is missing of the portable layout. A folder that is read-only stays as it is."""
    enter(folder, create=True)
    for name, content in {**_LAYOUT, **({DESIGN: None} if design else {})}.items():
        with suppress(OSError, Conflict):
            path = Path(folder, name)
            _make_inside(folder, path if content is None else path.parent)
            if content is not None:
                with path.open("xb") as file:
                    file.write(content)


def save_files(folder: str, subfolder: str, files: Sequence[tuple[str, bytes]]) -> list[str]:
    """Save all of them or none, each under a name that was free. Gives the relative paths."""
    _make_inside(folder, Path(folder, subfolder))
    saved: list[str] = []
    try:
        for name, content in files:
            stem, ending = os.path.splitext(name)
            for number in count(1):
                path = f"{subfolder}/{name if number == 1 else f'{stem}-{number}{ending}'}"
                with suppress(FileExistsError), Path(folder, path).open("xb") as file:
                    saved.append(path)
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                    break
    except OSError:
        remove_files(folder, saved)
        raise
    return saved


def remove_files(folder: str, paths: Sequence[str]) -> None:
    for path in paths:
        Path(folder, path).unlink(missing_ok=True)


def require_removable(folder: str) -> None:
    """Checked before its chats are erased, which can't be undone."""
    if os.path.realpath(folder) != folder:
        raise Conflict(f"{folder} now leads through a symbolic link, so Hive won't delete it.")
    for each in (os.path.dirname(folder), folder) if os.path.exists(folder) else ():
        if not os.access(each, os.W_OK | os.X_OK):
            raise Conflict(f"The chat's account may not change {each}. Nothing was deleted.")


def remove_folder(folder: str) -> None:
    require_removable(folder)
    try:
        shutil.rmtree(folder)
    except FileNotFoundError:
        pass
    except OSError as error:
        raise Conflict(
            f"The chats are deleted, but part of {folder} stays: "
            f"{error.filename} can't be removed ({error.strerror})."
        ) from error


def kinds_of(paths: Sequence[str]) -> list[str]:
    """Whether each is a file or a folder. Anything else, or unreadable, is refused."""
    kinds = []
    for path in paths:
        if not (os.path.isfile(path) or os.path.isdir(path)):
            with suppress(FileNotFoundError, NotADirectoryError):
                os.stat(path)
            raise Invalid(f"{path} is not a file or a folder.")
        os.close(os.open(path, os.O_RDONLY))
        kinds.append("folder" if os.path.isdir(path) else "file")
    return kinds


def walk(folder: str) -> tuple[list[str], bool]:
    """Its files' relative paths, shallowest first, and whether a limit left some out."""
    files: list[str] = []
    level = [""]
    for _ in range(DEEPEST_WALK):
        deeper = []
        for inner in level:
            for entry in _entries(os.path.join(folder, inner)):
                if entry.is_dir(follow_symlinks=False) and entry.name not in GENERATED:
                    deeper.append(f"{inner}{entry.name}/")
                elif entry.is_file(follow_symlinks=False):
                    if len(files) == MOST_WALKED:
                        return files, True
                    files.append(inner + entry.name)
        level = deeper
    return files, bool(level)


def survey(paths: Sequence[str]) -> list[tuple[bool, list[str], bool]]:
    """For each path: whether it is there, and what `walk` finds in it."""
    return [(os.path.exists(path), *walk(path)) for path in paths]


def browse(folder: str) -> tuple[list[tuple[str, str]], bool]:
    """The name and kind of what is in it, and whether the limit left some out."""
    os.close(os.open(folder, os.O_RDONLY | os.O_DIRECTORY))
    found = [x for x in _entries(folder) if os.path.isdir(x) or os.path.isfile(x)]
    named = [(x.name, "folder" if os.path.isdir(x) else "file") for x in found[:MOST_WALKED]]
    return named, len(found) > MOST_WALKED


def is_listed(path: str, root: str) -> bool:
    """Whether `path` is the attached `root`, or a file that its listing reports."""
    inner = path.removeprefix(os.path.join(root, ""))
    return path == root or (inner != path and inner in walk(root)[0])


def read_listed(path: str, root: str, most: int) -> str:
    """A whole file of an attachment, in base64."""
    if not (is_listed(path, root) and os.path.isfile(path)):
        raise NotFound(f"{path} is not there, or is not part of what is attached.")
    _require_within(path, root)
    data, size = read_regular(path, most + 1)
    if max(size, len(data)) > most:
        raise TooLarge(f"{path} is over the limit of {most >> 20} MiB for a file of another node.")
    return base64.b64encode(data).decode()


def read_text(path: str, within: str, start: int, size: int) -> tuple[str, int, int]:
    """About `size` bytes of a text file from `start`, where they end, and the file's size."""
    _require_within(path, within)
    data, total = read_regular(path, size, start)
    return as_text(path, data, start, total)


def as_text(path: str, data: bytes, start: int, total: int) -> tuple[str, int, int]:
    if b"\0" in data:
        raise Invalid(f"{path} is not text, and this tool reads only text.")
    if start + len(data) < total:
        # The last character may be cut in two, so it is left for the next page.
        data = data.rstrip(bytes(range(0x80, 0xC0)))[:-1] or data
    return data.decode("utf-8-sig", "replace"), start + len(data), total


def _require_within(path: str, within: str) -> None:
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(within)):
        raise Invalid(f"{path} leads out of what is attached.")


def read_regular(path: str, most: int, start: int = 0) -> tuple[bytes, int]:
    """Up to `most` bytes, and the file's size. A pipe or a device is refused, not waited for."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise Invalid(f"{path} is not a regular file.")
        with open(descriptor, "rb", closefd=False) as file:
            file.seek(start)
            return file.read(most), status.st_size
    finally:
        os.close(descriptor)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted((x for x in entries if x.name.isprintable()), key=lambda x: x.name)
    except OSError:
        return []


def _make_inside(folder: str, path: Path) -> None:
    """A cloned folder may hold links, and nothing is written where they lead."""
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):
        raise Conflict(f"{path} leads out of the chat's folder through a symbolic link.")
    path.mkdir(parents=True, exist_ok=True)
