"""File work for `Account.do`. As a program, it makes one call for the daemon, as another account.

It imports little, because it starts for each such call.
"""

import json
import os
import pickle
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from hive import errors

T = TypeVar("T")


def enter(folder: str, create: bool = False) -> None:
    """Refuse a folder that the account can't work in."""
    try:
        if create:
            os.makedirs(folder, exist_ok=True)
        os.stat(os.path.join(folder, "."))
    except PermissionError as error:
        raise PermissionError(error.errno, error.strerror, folder) from None


def add_missing(folder: str, entries: Mapping[str, bytes | None]) -> None:
    """Create the folder, and in it each file, or subfolder for None, that is missing."""
    enter(folder, create=True)
    for name, content in entries.items():
        path = Path(folder, name)
        with suppress(FileExistsError):
            (path if content is None else path.parent).mkdir(parents=True, exist_ok=True)
            if content is not None:
                with path.open("xb") as file:
                    file.write(content)


def stamps(paths: list[str]) -> list[int | None]:
    """When each file last changed."""
    return [os.stat(path).st_mtime_ns if os.path.exists(path) else None for path in paths]


def call(user: str, function: Callable[..., T], arguments: Sequence[Any]) -> T:
    try:
        return function(*arguments)
    except OSError as error:
        what = error.filename or "a file"
        raise errors.Conflict(
            f"The user {user} can't use {what}: {error.strerror or error}."
        ) from error


def result_of(reply: dict[str, Any]) -> Any:
    if "error" in reply:
        kinds = {each.__name__: each for each in errors.HiveError.__subclasses__()}
        raise kinds.get(reply["kind"], errors.Failure)(reply["error"])
    return reply["result"]


def _main() -> None:
    # Pickles go only down from root. What comes back is JSON, which can run nothing.
    try:
        reply = {"result": call(*pickle.load(sys.stdin.buffer))}
    except errors.HiveError as error:
        reply = {"error": str(error), "kind": type(error).__name__}
    sys.stdout.buffer.write(json.dumps(reply, ensure_ascii=False).encode(errors="replace"))


if __name__ == "__main__":
    _main()
