"""What peers say to each other, and the one interface that every kind of peer stands behind."""

import struct
from dataclasses import dataclass
from typing import Any, Protocol

import orjson
import trio

from hive.errors import Failure

LARGEST_HEAD = 2**20
LARGEST_BODY = 128 * 2**20
SILENCE_SECONDS = 15

_SIZES = struct.Struct("!II")


class LinkLost(Failure):
    """The connection is gone, and may be made again."""


class BadPeer(Failure):
    """The peer sent what can't be right. Nothing of it was kept."""


@dataclass(frozen=True, slots=True)
class Frame:
    head: dict[str, Any]
    """`t` is its type."""
    body: bytes = b""


class Wire(Protocol):
    async def send(self, frame: Frame) -> None:
        """One task at a time."""

    async def receive(self) -> Frame:
        """Both raise LinkLost."""


class StreamWire:
    """Frames on a byte stream: two lengths, a JSON head, a body."""

    def __init__(self, stream: trio.abc.Stream, largest_body: int = LARGEST_BODY) -> None:
        self._stream = stream
        self._largest_body = largest_body
        self._buffer = bytearray()

    async def send(self, frame: Frame) -> None:
        head = orjson.dumps(frame.head)
        try:
            await self._stream.send_all(_SIZES.pack(len(head), len(frame.body)) + head + frame.body)
        except (trio.BrokenResourceError, trio.ClosedResourceError) as error:
            raise LinkLost(why_broken(error)) from error

    async def receive(self) -> Frame:
        head_size, body_size = _SIZES.unpack(await self._take(_SIZES.size))
        if head_size > LARGEST_HEAD or body_size > self._largest_body:
            raise BadPeer(
                f"It sent a frame of {head_size + body_size} bytes, which is over the limit."
            )
        try:
            head = orjson.loads(await self._take(head_size))
        except ValueError as error:
            raise BadPeer(f"It sent a frame that is not JSON: {error}.") from error
        if not (isinstance(head, dict) and isinstance(head.get("t"), str)):
            raise BadPeer("It sent a frame with no type.")
        return Frame(head, await self._take(body_size))

    async def _take(self, size: int) -> bytes:
        while len(self._buffer) < size:
            try:
                with trio.fail_after(SILENCE_SECONDS):
                    more = await self._stream.receive_some(2**18)
            except trio.TooSlowError:
                raise LinkLost(f"It has been silent for {SILENCE_SECONDS} s.") from None
            except (trio.BrokenResourceError, trio.ClosedResourceError) as error:
                raise LinkLost(why_broken(error)) from error
            if not more:
                raise LinkLost("It closed the connection.")
            self._buffer += more
        taken = bytes(self._buffer[:size])
        del self._buffer[:size]
        return taken


def why_broken(error: BaseException) -> str:
    cause = str(error.__cause__ or error)
    return "It closed the connection." if "EOF" in cause else f"The connection broke: {cause}."
