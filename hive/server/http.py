"""One HTTP connection: the protocol loop, with limits on size and on slow clients."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from itertools import chain
from typing import TypeVar

import h11
import orjson
import trio

from hive.errors import HiveError, TooLarge

LARGEST_HEAD = 32 * 1024
LARGEST_BODY = 2 * 1024 * 1024
REQUEST_SECONDS = 30
"""To send a request's head, or its body, or to take a megabyte of the reply."""
_LINGER_SECONDS = 2
_SLICE = 2**20

T = TypeVar("T")
Headers = list[tuple[bytes, bytes]]
Send = Callable[[bytes], Awaitable[None]]

_REASONS = {status.value: status.phrase.encode() for status in HTTPStatus}

logger = logging.getLogger(__name__)


class ClientGone(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Stream:
    """A reply that is written as it comes. `write` is cancelled if the client leaves."""

    content_type: bytes
    write: Callable[[Send], Awaitable[None]]


@dataclass(slots=True)
class Response:
    status: int
    body: bytes | Stream
    headers: Headers = field(default_factory=list)


def error_response(status: int, message: str, **details: object) -> Response:
    text = message.encode(errors="replace").decode()
    return Response(status, orjson.dumps({"error": text, **details}))


class Exchange:
    """A request whose body has not been read yet, so that it can be refused unread."""

    def __init__(self, connection: "Connection", request: h11.Request) -> None:
        self.method = request.method.decode()
        self.target = request.target.decode()
        self.headers = dict(request.headers)
        self.body = connection.read_body
        self.while_connected = connection.while_connected


Application = Callable[[Exchange], Awaitable[Response]]


class Connection:
    def __init__(self, stream: trio.abc.Stream) -> None:
        self._stream = stream
        self._http = h11.Connection(h11.SERVER, max_incomplete_event_size=LARGEST_HEAD)
        self._declared_length = 0

    async def serve(self, application: Application) -> None:
        try:
            while await self._exchange(application):
                self._http.start_next_cycle()
        except (ClientGone, trio.BrokenResourceError, trio.TooSlowError):
            pass
        except Exception:
            logger.exception("A connection failed")
        finally:
            await trio.aclose_forcefully(self._stream)

    async def read_body(self) -> bytes:
        too_large = TooLarge(f"The request's body is over the limit of {LARGEST_BODY >> 20} MB.")
        if self._declared_length > LARGEST_BODY:
            raise too_large
        if self._http.they_are_waiting_for_100_continue:
            await self._send(h11.InformationalResponse(status_code=100, headers=[]))
        body, deadline = bytearray(), trio.current_time() + REQUEST_SECONDS
        while isinstance(event := await self._next_event(deadline), h11.Data):
            body += event.data
            if len(body) > LARGEST_BODY:
                raise too_large
        return bytes(body)

    async def while_connected(self, work: Callable[[], Awaitable[T]]) -> T:
        """Do something long, giving it up if the client hangs up."""
        done: list[T | Exception] = []
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._cancel_on_hangup, nursery.cancel_scope)
            try:
                done.append(await work())
            except Exception as error:  # Raised below, so that it is not wrapped in a group.
                done.append(error)
            nursery.cancel_scope.cancel()
        if not done:
            raise ClientGone
        if isinstance(outcome := done[0], Exception):
            raise outcome
        return outcome

    async def _exchange(self, application: Application) -> bool:
        """Serve one request, and give whether the connection can take another."""
        head_only = False
        try:
            request = await self._next_event(trio.current_time() + REQUEST_SECONDS)
            if not isinstance(request, h11.Request):
                return False
            exchange = Exchange(self, request)
            head_only = exchange.method == "HEAD"
            # h11 checks the size only of a head that is still arriving.
            if sum(map(len, chain([request.target], *request.headers.raw_items()))) > LARGEST_HEAD:
                raise h11.RemoteProtocolError("its head is too long", error_status_hint=431)
            self._declared_length = int(exchange.headers.get(b"content-length", 0))
            response = await application(exchange)
        except h11.RemoteProtocolError as error:
            response = error_response(error.error_status_hint, f"Bad HTTP request: {error}.")
        except trio.TooSlowError:
            if self._http.their_state is h11.IDLE and not self._http.trailing_data[0]:
                return False
            response = error_response(408, f"The request took over {REQUEST_SECONDS} s to arrive.")
        whole = self._skip_buffered_body()
        if not whole:
            response.headers.append((b"connection", b"close"))
        await self._respond(response, head_only)
        if not whole:
            await self._linger()
        return self._http.our_state is h11.DONE and self._http.their_state is h11.DONE

    async def _respond(self, response: Response, head_only: bool) -> None:
        body, status = response.body, response.status
        if isinstance(body, bytes):
            headers = [
                (b"content-type", b"application/json"),
                (b"content-length", b"%d" % len(body)),
            ]
            head = h11.Response(
                status_code=status, headers=headers + response.headers, reason=_REASONS[status]
            )
            await self._send(head, h11.Data(b"" if head_only else body), h11.EndOfMessage())
            return
        headers = [(b"content-type", body.content_type), (b"cache-control", b"no-store")]
        await self._send(h11.Response(status_code=status, headers=headers, reason=_REASONS[status]))
        try:
            await self.while_connected(lambda: body.write(lambda data: self._send(h11.Data(data))))
        except HiveError as error:
            # The status has gone out. Ending with no last chunk tells the client that it failed.
            logger.error("A streamed reply failed: %s", error)
            raise ClientGone from error
        await self._send(h11.EndOfMessage())

    async def _next_event(self, deadline: float) -> object:
        while (event := self._http.next_event()) is h11.NEED_DATA:
            with trio.fail_at(deadline):
                self._http.receive_data(bytes(await self._stream.receive_some()))
        return event

    async def _send(self, *events: h11.Event) -> None:
        wanted = (each for each in events if not isinstance(each, h11.Data) or each.data)
        data = memoryview(b"".join(self._http.send(each) or b"" for each in wanted))
        for start in range(0, len(data), _SLICE):
            with trio.fail_after(REQUEST_SECONDS):
                await self._stream.send_all(data[start : start + _SLICE])

    def _skip_buffered_body(self) -> bool:
        """Give whether the whole request has arrived."""
        with suppress(h11.RemoteProtocolError):
            while self._http.their_state is h11.SEND_BODY:
                if self._http.next_event() is h11.NEED_DATA:
                    break
        return self._http.their_state in (h11.DONE, h11.MUST_CLOSE)

    async def _linger(self) -> None:
        """Closing on unread input would reset the connection and lose the reply."""
        with trio.move_on_after(_LINGER_SECONDS):
            while await self._stream.receive_some():
                pass

    async def _cancel_on_hangup(self, scope: trio.CancelScope) -> None:
        early = 0
        with suppress(trio.BrokenResourceError):
            while early <= LARGEST_HEAD and (data := await self._stream.receive_some()):
                self._http.receive_data(bytes(data))
                early += len(data)
        scope.cancel()
