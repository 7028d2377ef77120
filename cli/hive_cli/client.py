"""The HTTP client that the commands and the MCP server share."""

import os
import secrets
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlencode

import httpx
import orjson

from hive import __version__
from hive.errors import Failure, Invalid, Queued, Refused
from hive.home import Home, read_token
from hive_cli.daemon_control import start_daemon, wait_until_stopped
from hive_cli.output import note

HERE = ":here"
_ATTEMPTS = 6
_TIMEOUTS = {"timeout": {"connect": 10}}


class ConnectionLost(Failure):
    pass


@dataclass(frozen=True, slots=True)
class Reply:
    body: bytes
    headers: httpx.Headers

    def json(self) -> Any:
        return orjson.loads(self.body)


def path(*segments: object) -> str:
    """A route with each segment escaped, so that no name can reach another route."""
    if not all(map(str, segments)):
        raise Invalid("A name or number is empty.")
    return "".join(
        f"/{quote(os.fsencode(str(each)), safe='').replace('.', '%2E')}" for each in segments
    )


def given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


@cache
def _transport() -> httpx.HTTPTransport:
    # A bare transport reads no proxy variables. It speaks only plain HTTP on loopback, and
    # loading certificates would take longer than the rest of a command.
    return httpx.HTTPTransport(
        verify=False, trust_env=False, limits=httpx.Limits(keepalive_expiry=20)
    )


class Client:
    def __init__(self, workspace: str | None = None, *, start: bool = True) -> None:
        self.home = Home()
        self.notice: str | None = None
        """What the last reply had to tell the calling agent."""
        self.may_queue = False
        """Whether a card change may wait for a workspace's home that is away."""
        self._workspace = workspace
        self._start = start

    def get(self, route: str, **query: Any) -> bytes:
        return self.request("GET", route, query=query).body

    def post(self, route: str, body: dict[str, Any] | None = None) -> bytes:
        return self.request("POST", route, body).body

    def patch(self, route: str, body: dict[str, Any]) -> bytes:
        return self.request("PATCH", route, body).body

    def delete(self, route: str, **query: Any) -> bytes:
        return self.request("DELETE", route, query=query).body

    def read(self, route: str, **query: Any) -> Any:
        return orjson.loads(self.get(route, **query))

    def request(
        self,
        method: str,
        route: str,
        body: dict[str, Any] | None = None,
        query: dict[str, Any] | None = None,
    ) -> Reply:
        response = self._open(method, route, body, query or {}, streamed=False)
        return Reply(response.content, response.headers)

    def chunks(self, route: str, **query: Any) -> Iterator[bytes]:
        with closing(self._open("GET", route, None, query, streamed=True)) as response:
            try:
                yield from response.iter_raw()
            except httpx.TransportError as error:
                raise ConnectionLost(
                    f"The daemon broke off its reply. See {self.home.daemon_output}."
                ) from error

    def batches(self, route: str, **query: Any) -> Iterator[list[bytes]]:
        """A stream's lines, as many at a time as have arrived."""
        pending = bytearray()
        for chunk in self.chunks(route, **query):
            pending += chunk
            if b"\n" in chunk:
                *lines, rest = bytes(pending).split(b"\n")
                pending[:] = rest
                yield lines

    def items(self, route: str, **query: Any) -> Iterator[Any]:
        return (orjson.loads(line) for batch in self.batches(route, **query) for line in batch)

    def stop_daemon(self, *, if_idle: bool = False) -> bool:
        """Gives whether one was running."""
        if (daemon := self.home.running_daemon()) is None:
            return False
        body = orjson.dumps({"ifIdle": if_idle})
        with suppress(httpx.TransportError):
            self._send("POST", f"{daemon['url']}/v1/stop", body, {}, streamed=False)
        wait_until_stopped(self.home, daemon["pid"])
        return True

    def _open(
        self,
        method: str,
        route: str,
        body: dict[str, Any] | None,
        query: dict[str, Any],
        *,
        streamed: bool,
    ) -> httpx.Response:
        try:
            content = b"" if body is None else orjson.dumps(body)
            target = f"/v1{route}?{urlencode(given(**query), doseq=True)}".removesuffix("?")
        except (TypeError, UnicodeError) as error:
            why = "it is not UTF-8 text" if "surrogate" in str(error) else error
            raise Invalid(f"An argument can't be sent: {why}.") from error
        # With one key for every attempt, a write that lost its reply is not made twice.
        headers = {} if method == "GET" else {"Idempotency-Key": secrets.token_hex(12)}
        if self.may_queue and method != "GET":
            headers["Prefer"] = "respond-async"
        for attempt in range(_ATTEMPTS):
            try:
                return self._send(
                    method, self._address() + target, content, headers, streamed=streamed
                )
            except httpx.TransportError as error:
                failure = error
                time.sleep(0.02 * attempt**2)
            except httpx.InvalidURL as error:
                raise Invalid(f"The request can't be sent: {error}.") from error
        raise ConnectionLost(f"Can't reach Hive: {failure}. See {self.home.daemon_output}.")

    def _send(
        self, method: str, url: str, content: bytes, headers: dict[str, str], *, streamed: bool
    ) -> httpx.Response:
        headers = headers | self._context() | {"Authorization": f"Bearer {self._token()}"}
        request = httpx.Request(method, url, content=content, headers=headers, extensions=_TIMEOUTS)
        response = _transport().handle_request(request)
        self.notice = unquote(response.headers.get("x-hive-notice", "")) or None
        if response.status_code == Queued.status:
            queued = orjson.loads(response.read())
            raise Queued(queued["message"], **queued)
        if response.status_code != 200:
            try:
                refusal = orjson.loads(response.read())
                message = refusal.pop("error")
            except (ValueError, KeyError, AttributeError, TypeError):
                raise Failure(
                    f"What answers at {request.url.netloc.decode()} is not Hive."
                ) from None
            raise Refused(response.status_code, message, **refusal)
        if not streamed:
            response.read()
        return response

    def _context(self) -> dict[str, str]:
        headers = {}
        with suppress(OSError):  # The folder may have been deleted.
            headers["X-Hive-Folder"] = quote(os.getcwdb())
        if workspace := self._workspace:
            if os.sep in workspace or workspace in (".", ".."):
                workspace = os.path.abspath(workspace)
            headers["X-Hive-Workspace"] = quote(os.fsencode(workspace))
        return headers

    def _token(self) -> str:
        token = _callers_token() or read_token(self.home.user_token)
        if not (token.isascii() and token.isprintable()):
            raise Invalid("The token has characters that no Hive token has.")
        return token

    def _address(self) -> str:
        url = os.environ.get("HIVE_API_URL")
        if url and not os.environ.get("HIVE_HOME") and _callers_token():
            return url.rstrip("/")
        daemon = self.home.running_daemon()
        if daemon and daemon["version"] != __version__:
            self._replace(daemon["version"])
            daemon = None
        if daemon is None and not self._start:
            raise ConnectionLost("Hive is not running.")
        return str((daemon or start_daemon(self.home))["url"])

    def _replace(self, theirs: str) -> None:
        versions = f"The daemon is Hive {theirs}, and this is Hive {__version__}"
        try:
            self.stop_daemon(if_idle=True)
        except Refused as error:
            raise Failure(
                f"{versions}. It can't be restarted now: {error} Run `hive stop`."
            ) from error
        note(f"{versions}, so it is being restarted.")


def _callers_token() -> str | None:
    """The token that the environment gives. Inside a session, there must be one."""
    if token := os.environ.get("HIVE_API_TOKEN", "").strip():
        return token
    if file := os.environ.get("HIVE_API_TOKEN_FILE"):
        return read_token(Path(file))
    if os.environ.get("HIVE_RUN_ID"):
        raise Failure("This is a Hive session with no HIVE_API_TOKEN, so it can't call Hive.")
    return None
