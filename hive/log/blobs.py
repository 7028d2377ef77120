"""Contents that events refer to, each in a file named by its SHA-256."""

import os
import re
import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path

from hive.errors import Invalid, NotSaved

_NAME = re.compile(r"[0-9a-f]{64}")
# Files that are synced at the same time share one commit of the file system's journal.
_WRITERS = 32


def blob_name(content: bytes) -> str:
    return sha256(content).hexdigest()


def is_blob_name(name: object) -> bool:
    return isinstance(name, str) and _NAME.fullmatch(name) is not None


def verify(blobs: Mapping[str, bytes]) -> None:
    for name, content in blobs.items():
        if blob_name(content) != name:
            raise Invalid(f"The content of the blob {name[:64]!r} does not match its name.")


class BlobStore:
    """Its calls block. The folder is made by the first write."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def recover(self) -> set[str]:
        """The names of all it holds. What a crash left half written is removed."""
        names = {each.name for each in self._folder.glob("*")}
        for draft in (drafts := {each for each in names if not is_blob_name(each)}):
            (self._folder / draft).unlink()
        return names - drafts

    def put(self, blobs: Mapping[str, bytes]) -> None:
        """Returns once all are on disk. If one does not match its name, none is written."""
        verify(blobs)
        try:
            if not self._folder.is_dir():
                self._folder.mkdir(mode=0o700, exist_ok=True)
                _sync(self._folder.parent)
            with ThreadPoolExecutor(_WRITERS) as pool:
                list(pool.map(self._write, blobs, blobs.values()))
            _sync(self._folder)
        except OSError as error:
            raise NotSaved(f"Can't write to {self._folder}: {error.strerror}.") from error

    def get(self, name: str) -> bytes | None:
        """None also for one that was damaged on disk."""
        try:
            content = self._path(name).read_bytes()
        except OSError:
            return None
        return content if blob_name(content) == name else None

    def remove(self, name: str) -> None:
        self._path(name).unlink(missing_ok=True)

    def _path(self, name: str) -> Path:
        if not is_blob_name(name):
            raise Invalid(f"{name[:64]!r} is not the name of a blob.")
        return self._folder / name

    def _write(self, name: str, content: bytes) -> None:
        descriptor, draft = tempfile.mkstemp(dir=self._folder, prefix="draft-")
        try:
            with open(descriptor, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(descriptor)
            os.replace(draft, self._path(name))
        except OSError:
            os.unlink(draft)
            raise


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def pack(blobs: Mapping[str, bytes]) -> tuple[dict[str, int], bytes]:
    """For a frame: the size of each, and their contents in that order."""
    return {name: len(content) for name, content in blobs.items()}, b"".join(blobs.values())


def unpack(sizes: Mapping[str, int], body: bytes) -> dict[str, bytes]:
    blobs, start = {}, 0
    for name, size in sizes.items():
        blobs[name] = body[start : (start := start + size)]
    verify(blobs)
    return blobs
