"""Reports the sizes and times of tool calls to the daemon, apart from the calls themselves."""

import copy
import os
from collections.abc import Iterable
from contextlib import suppress

import orjson
import trio

from hive.errors import HiveError
from hive_cli.client import Client
from hive_cli.mcp.tools import Json, Tool

_BATCH = 50
_DETAIL = ("details", "detail", "history", "days", "seq")


class Reporter:
    def __init__(self, api: Client, tools: Iterable[Tool]) -> None:
        self._api = copy.copy(api)
        self._send, self._calls = trio.open_memory_channel[Json](10 * _BATCH)
        self._definitions = [
            {"name": each.name, "description": each.description, "inputSchema": each.schema}
            for each in tools
        ]

    def called(self, tool: str, arguments: Json, text: str, ok: bool, seconds: float) -> None:
        call = {
            "tool": tool,
            "mode": "detail" if any(map(arguments.get, _DETAIL)) else "compact",
            "ok": ok,
            "chars": len(text.encode("utf-16-le", "replace")) // 2,
            "bytes": len(text.encode(errors="replace")),
            "ms": seconds * 1000,
        }
        with suppress(trio.WouldBlock):
            self._send.send_nowait(call)

    async def run(self) -> None:
        if "HIVE_AGENT_ID" not in os.environ:  # Only a session's own token may report.
            return
        size = len(orjson.dumps(self._definitions))
        await self._post({"catalog": {"tools": len(self._definitions), "toolsBytes": size}})
        async for first in self._calls:
            waiting = min(_BATCH - 1, self._calls.statistics().current_buffer_used)
            rest = [self._calls.receive_nowait() for _ in range(waiting)]
            await self._post({"calls": [first, *rest]})

    async def _post(self, body: Json) -> None:
        with suppress(HiveError):
            post = self._api.post
            await trio.to_thread.run_sync(post, "/metrics/mcp", body, abandon_on_cancel=True)
