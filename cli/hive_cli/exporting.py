"""Writing an export to a file that the user names."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from hive.errors import Invalid
from hive.home import Home


def checked_target(file: Path, home: Home) -> Path:
    """The real path, so that a link stays a link."""
    target = Path(os.path.realpath(file))
    if file.exists() and not file.is_file():
        raise Invalid(f"{file} is not a regular file. Name none to write to stdout.")
    if not target.parent.is_dir():
        raise Invalid(f"There is no folder {target.parent}.")
    if not os.access(target.parent, os.W_OK):
        raise Invalid(f"The folder {target.parent} can't be written to.")
    if target.is_relative_to(os.path.realpath(home.path)):
        raise Invalid(f"{file} is in HIVE_HOME, whose files are Hive's own. Choose another folder.")
    return target


@contextmanager
def replacing(target: Path) -> Iterator[BinaryIO]:
    """The file appears only once it is whole, and only its owner can read it."""
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".hive-") as scratch:
        (draft := Path(scratch, "export")).touch(0o600)
        with draft.open("wb") as written:
            yield written
            written.flush()
            os.fsync(written.fileno())
        draft.replace(target)
