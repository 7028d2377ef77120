"""Running an API request on another node, through whatever links lead there."""

import math
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import orjson
import trio

from hive.cluster.frames import Frame
from hive.errors import Refused, Unavailable

if TYPE_CHECKING:
    from hive.cluster.cluster import Cluster

Headers = dict[str, str]
_CATCH_UP_SECONDS = 10
_PROBE_SECONDS = 10


@dataclass(frozen=True, slots=True)
class RemoteRequest:
    method: str
    target: str
    body: bytes = b""
    headers: Headers | None = None
    role: str = "user"


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    headers: Headers
    body: bytes
    stream_type: str | None = None
    """Set when the body follows in pieces."""

    def json(self) -> Any:
        shown = orjson.loads(self.body)
        if self.status != 200:
            raise Refused(self.status, shown["error"])
        return shown


Send = Callable[[bytes], Awaitable[None]]
Pieces = Callable[[Send], Awaitable[None]]
Handler = Callable[[RemoteRequest], Awaitable[tuple[Answer, Pieces | None]]]


class Calls:
    TYPES = ("call", "answer", "piece", "end", "cancel", "probe")

    def __init__(self, cluster: "Cluster") -> None:
        self._handler: Handler | None = None
        self._started = trio.Event()
        self._cluster = cluster
        self._asking: dict[str, tuple[str, trio.MemorySendChannel[Frame]]] = {}
        self._serving: dict[str, tuple[str, trio.CancelScope]] = {}

    def serve_with(self, handler: Handler) -> None:
        """Links come up first, so calls to a starting node wait for this."""
        self._handler = handler
        self._started.set()

    async def request(self, node: str, method: str, target: str, body: bytes = b"") -> Answer:
        with self.open(node, RemoteRequest(method, target, body)) as call:
            answer = await call.answer()
            if answer.stream_type is None:
                return answer
            return Answer(
                answer.status, answer.headers, b"".join([each async for each in call.pieces()])
            )

    @contextmanager
    def open(self, node: str, request: RemoteRequest) -> Iterator["OpenCall"]:
        """Leaving the block gives the call up."""
        self._cluster.require_reachable(node)
        name = secrets.token_hex(8)
        send, frames = trio.open_memory_channel[Frame](math.inf)
        self._asking[name] = (node, send)
        fields = {"method": request.method, "target": request.target, "role": request.role}
        self._post(node, "call", name, request.body, headers=request.headers or {}, **fields)
        call = OpenCall(self._cluster, node, frames, lambda: self._post(node, "probe", name))
        try:
            yield call
        finally:
            del self._asking[name]
            if not call.over:
                self._post(node, "cancel", name)

    def received(self, frame: Frame) -> None:
        head = frame.head
        if head["t"] == "call":
            self._serving[head["id"]] = (head["from"], trio.CancelScope())
            self._cluster.spawn(self._serve, frame)
        elif head["t"] == "cancel":
            if serving := self._serving.get(head["id"]):
                serving[1].cancel()
        elif head["t"] == "probe":
            if head["id"] not in self._serving:
                self._post(head["from"], "end", head["id"], whole=False)
        elif asking := self._asking.get(head["id"]):
            with suppress(trio.ClosedResourceError):
                asking[1].send_nowait(frame)

    def lost(self, node: str) -> None:
        """The way there has changed, so frames of its calls may have gone missing."""
        for other, channel in self._asking.values():
            if other == node:
                channel.close()
        for name, (other, scope) in self._serving.items():
            if other == node:
                scope.cancel()
                self._post(node, "end", name, whole=False)

    async def _serve(self, frame: Frame) -> None:
        head, whole = frame.head, False
        name, asker = head["id"], head["from"]

        async def send(piece: bytes) -> None:
            self._post(asker, "piece", name, piece)
            if link := self._cluster.link_towards(asker):
                await link.drained()

        try:
            with self._serving[name][1]:
                await self._started.wait()
                assert self._handler is not None
                request = RemoteRequest(
                    head["method"], head["target"], frame.body, head["headers"], head["role"]
                )
                answer, pieces = await self._handler(request)
                described = {
                    "status": answer.status,
                    "headers": answer.headers,
                    "stream": answer.stream_type,
                }
                wrote = None if request.method == "GET" else self._cluster.last_written
                self._post(asker, "answer", name, answer.body, wrote=wrote, **described)
                if pieces:
                    await pieces(send)
                whole = True
        finally:
            del self._serving[name]
            self._post(asker, "end", name, whole=whole)

    def _post(self, node: str, kind: str, name: str, body: bytes = b"", **fields: Any) -> None:
        address = {"to": node, "from": self._cluster.node}
        self._cluster.route(Frame({"t": kind, "id": name, **address, **fields}, body))


class OpenCall:
    def __init__(
        self,
        cluster: "Cluster",
        node: str,
        frames: trio.MemoryReceiveChannel[Frame],
        probe: Callable[[], None],
    ) -> None:
        self.over = False
        self._cluster = cluster
        self._node = node
        self._frames = frames
        self._probe = probe

    async def answer(self) -> Answer:
        """Comes once this node has what the call wrote, so that its caller can read that."""
        frame = await self._next("answer")
        head, engine = frame.head, self._cluster.engine
        self.over = head["stream"] is None
        if head["wrote"]:
            stream, version = head["wrote"]
            with trio.move_on_after(_CATCH_UP_SECONDS):
                await engine.until(
                    ["*"], lambda: engine.state.versions.get(stream, 0) >= version or None
                )
        return Answer(head["status"], head["headers"], frame.body, head["stream"])

    async def pieces(self) -> AsyncIterator[bytes]:
        while (frame := await self._next("piece")).head["t"] == "piece":
            yield frame.body
        self.over = True

    async def _receive(self) -> Frame:
        """Answers can come back another way than the call went, and be lost there unnoticed."""
        while True:
            with trio.move_on_after(_PROBE_SECONDS):
                return await self._frames.receive()
            self._probe()

    async def _next(self, kind: str) -> Frame:
        with suppress(trio.EndOfChannel):
            frame = await self._receive()
            if frame.head["t"] == kind or (kind == "piece" and frame.head.get("whole")):
                return frame
        name = self._cluster.engine.state.cluster.name_of(self._node)
        raise Unavailable(f"The link to {name} was lost before it answered, so it may have acted.")
