"""JSON-RPC with a child process, as Codex, ACP agents and MCP servers speak it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from itertools import count
from typing import Any

import trio

from hive.errors import Failure
from hive.runtime.processes import JsonLines

_NO_SUCH_METHOD = -32601


class RpcError(Failure):
    def __init__(self, error: dict[str, Any]) -> None:
        super().__init__(str(error.get("message") or error))
        self.code = error.get("code")
        self.data = error.get("data")


@dataclass(frozen=True, slots=True)
class Incoming:
    method: str
    params: dict[str, Any]
    id: int | str | None
    """None for a notification. A request needs a `reply` or a `refuse`."""


class JsonRpc:
    def __init__(self, process: JsonLines) -> None:
        self._process = process
        self._ids = count(1)
        self._waiting: dict[int, trio.MemorySendChannel[dict[str, Any]]] = {}

    async def serve(self, handle: Callable[[Incoming], Awaitable[None]]) -> None:
        """Read until the process ends. A call returns once all before its reply is handled."""
        while True:
            match message := await self._process.receive():
                case {"method": str(method)}:
                    await handle(Incoming(method, message.get("params") or {}, message.get("id")))
                case {"id": int(number)} if number in self._waiting:
                    self._waiting.pop(number).send_nowait(message)

    async def call(self, method: str, /, **params: Any) -> dict[str, Any]:
        number = next(self._ids)
        self._waiting[number], replies = trio.open_memory_channel[dict[str, Any]](1)
        try:
            await self._send(id=number, method=method, params=params)
            reply = await replies.receive()
        finally:
            self._waiting.pop(number, None)
        if error := reply.get("error"):
            raise RpcError(error)
        return reply.get("result") or {}

    async def notify(self, method: str, /, **params: Any) -> None:
        await self._send(method=method, params=params)

    async def reply(self, request: Incoming, /, **result: Any) -> None:
        await self._send(id=request.id, result=result)

    async def refuse(self, incoming: Incoming) -> None:
        """Say that a request is not handled, so that its sender does not wait for ever."""
        if incoming.id is not None:
            message = f"Hive does not handle {incoming.method}."
            await self._send(id=incoming.id, error={"code": _NO_SUCH_METHOD, "message": message})

    async def _send(self, **message: Any) -> None:
        await self._process.send({"jsonrpc": "2.0", **message})
