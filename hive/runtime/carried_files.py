"""A provider's own files of one conversation. Each function is for `Account.do`."""

import base64
from collections.abc import Mapping
from pathlib import Path

from hive.errors import Invalid, TooLarge
from hive.home import write_whole

LARGEST = 64 * 2**20


def read(root: str, pattern: str) -> dict[str, str]:
    """In base64 by relative path, the oldest first."""
    files = sorted(_matching(root, pattern), key=lambda each: each.stat().st_mtime_ns)
    if sum(each.stat().st_size for each in files) > LARGEST:
        raise TooLarge(f"The provider's conversation is over {LARGEST >> 20} MiB.")
    return {
        str(each.relative_to(root)): base64.b64encode(each.read_bytes()).decode() for each in files
    }


def replace(root: str, pattern: str, resume: str, files: Mapping[str, str]) -> None:
    """They come from another machine, so each must be in `root` and be named for `resume`."""
    for name in files:
        if resume not in name or {"", ".", ".."} & {*name.split("/")} or "\0" in name:
            raise Invalid(f"{name!r} is no file of the conversation {resume}.")
    contents = {Path(root, name): base64.b64decode(data) for name, data in files.items()}
    for path, content in contents.items():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_whole(path, content)
    for outdated in {*_matching(root, pattern)} - contents.keys():
        outdated.unlink()


def remove(root: str, pattern: str) -> None:
    for each in _matching(root, pattern):
        each.unlink()


def _matching(root: str, pattern: str) -> list[Path]:
    return [each for each in Path(root).glob(pattern) if each.is_file() and not each.is_symlink()]
