"""Streamed replies in JSON Lines."""

from collections.abc import Awaitable, Callable, Iterable

import orjson

from hive.server.http import Send, Stream


def json_lines(write: Callable[[Send], Awaitable[None]]) -> Stream:
    return Stream(b"application/x-ndjson", write)


def lines(items: Iterable[object]) -> bytes:
    return b"".join(orjson.dumps(item, option=orjson.OPT_APPEND_NEWLINE) for item in items)
