"""Append-only lists kept as encoded JSON.

Comments and history are most of a board's bulk. As bytes they take little memory, load
from a snapshot in one copy, and go into a reply without being encoded again.
"""

from collections.abc import Iterator
from typing import Any

import orjson

Thread = bytearray

# Encoded JSON holds no raw newline, so this is found only between entries.
_BETWEEN = b",\n"


def append(thread: Thread, entry: object) -> None:
    if thread:
        thread += _BETWEEN
    thread += orjson.dumps(entry)


def count(thread: Thread) -> int:
    return thread.count(b"\n") + 1 if thread else 0


def newest_first(thread: Thread) -> Iterator[Any]:
    end = len(thread)
    while end > 0:
        start = thread.rfind(b"\n", 0, end) + 1
        yield orjson.loads(thread[start:end])
        end = start - len(_BETWEEN)


def as_json(thread: Thread) -> orjson.Fragment:
    return orjson.Fragment(b"".join((b"[", thread.replace(b"\n", b""), b"]")))
