"""The files that Hive keeps under an account's HOME. Each function is for `Account.do`."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from hive.home import write_token, write_whole

AssetFile = tuple[str, str | None, Collection[str]]
"""Its path, its text or None for no file, and the digests of the texts that Hive has given it."""


def is_users_own(path: str, digests: Collection[str]) -> bool:
    """Whether something is there that Hive did not write."""
    file = Path(path)
    if not file.is_file() or file.is_symlink():
        return file.exists() or file.is_symlink()
    return hashlib.sha256(file.read_bytes()).hexdigest() not in digests


def write_assets(assets: Sequence[AssetFile]) -> None:
    for path, text, digests in assets:
        file = Path(path)
        if is_users_own(path, digests):
            continue
        if text is None:
            with suppress(FileNotFoundError):
                file.unlink()
        elif not file.exists() or file.read_bytes() != text.encode():
            file.parent.mkdir(parents=True, exist_ok=True)
            write_whole(file, text.encode(), 0o644)


def equip(folder: str, programs: Mapping[str, bytes], token_file: str, token: str) -> None:
    """Give a session what it would otherwise find in HIVE_HOME, which its account can't enter."""
    Path(folder).mkdir(mode=0o700, parents=True, exist_ok=True)
    for path, script in programs.items():
        Path(path).parent.mkdir(exist_ok=True)
        write_whole(Path(path), script, 0o700)
    Path(token_file).parent.mkdir(exist_ok=True)
    write_token(Path(token_file), token)
