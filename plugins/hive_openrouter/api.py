"""Requests to the Chat Completions API."""

import re
from collections.abc import Awaitable, Callable

import httpx
import orjson
import trio

from hive.plugin import Failure, parse_object
from hive_openrouter.completion import Json, error_text

OPENROUTER = "https://openrouter.ai/api/v1"
RETRIES = 3
LONGEST_REPLY = 64 * 2**20

_LONGEST_WAIT = 30
_PASSING = frozenset({408, 429, 500, 502, 503, 504})
_TOO_LONG = re.compile(r"context.(length|window|size)|prompt is too long", re.IGNORECASE)

OnChunk = Callable[[Json], Awaitable[None]]


class SignedOut(Failure):
    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} Save one with `hive key save`, or set OPENROUTER_API_KEY.")


class TooLong(Failure):
    """The messages don't fit the model's window."""


class _Passing(Failure):
    """Nothing of the reply has come, and trying again may help."""

    def __init__(self, message: str, retry_after: str = "") -> None:
        super().__init__(message)
        self.seconds = int(retry_after[:9]) if retry_after.isdecimal() else 0


def client_for(url: str) -> httpx.AsyncClient:
    try:
        base = httpx.URL(url)
        if base.scheme not in ("http", "https") or not base.host:
            raise httpx.InvalidURL("it needs http:// or https://, and a host")
    except httpx.InvalidURL as error:
        raise Failure(f"OPENROUTER_BASE_URL is not a URL: {error}.") from error
    return httpx.AsyncClient(
        base_url=base,
        timeout=httpx.Timeout(600, connect=15),
        trust_env=base.host not in ("localhost", "127.0.0.1", "::1"),  # Or a proxy gets the key.
    )


async def stream(client: httpx.AsyncClient, key: str | None, body: Json, take: OnChunk) -> None:
    if not key and str(client.base_url).startswith(OPENROUTER):
        raise SignedOut("There is no OpenRouter API key.")
    headers = {"Content-Type": "application/json", "X-Title": "Hive"}
    headers |= {"Authorization": f"Bearer {key}"} if key else {}
    content = orjson.dumps(body | {"stream": True, "stream_options": {"include_usage": True}})
    for attempt in range(RETRIES):
        try:
            return await _attempt(client, headers, content, take)
        except _Passing as error:
            if error.seconds > _LONGEST_WAIT:
                raise
            await trio.sleep(error.seconds or 2**attempt)
    return await _attempt(client, headers, content, take)


async def _attempt(
    client: httpx.AsyncClient, headers: dict[str, str], content: bytes, take: OnChunk
) -> None:
    host = client.base_url.host
    try:
        async with client.stream(
            "POST", "chat/completions", headers=headers, content=content
        ) as response:
            if response.status_code != 200:
                raise _refusal(host, response, await response.aread())
            await _read_events(response, take)
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        raise _Passing(f"Can't reach {host}: {str(error) or 'it did not answer'}.") from error
    except httpx.HTTPError as error:
        cause = str(error) or type(error).__name__
        raise Failure(f"The connection to {host} broke off: {cause}.") from error


async def _read_events(response: httpx.Response, take: OnChunk) -> None:
    """Not `aiter_lines`, which also splits at the Unicode line separators that text may hold."""
    unfinished: list[bytes] = []
    size = 0
    async for data in response.aiter_bytes():
        if (size := size + len(data)) > LONGEST_REPLY:
            raise Failure(f"The model's reply is over the limit of {LONGEST_REPLY >> 20} MB.")
        *ends, rest = data.split(b"\n")
        for end in ends:
            line, unfinished = b"".join([*unfinished, end]).removeprefix(b"\xef\xbb\xbf"), []
            if line.startswith(b"data:") and (payload := line[5:].strip()) not in (b"", b"[DONE]"):
                if (chunk := parse_object(payload)) is None:
                    raise Failure("The model's server sent something that is not JSON.")
                await take(chunk)
        unfinished.append(rest)


def _refusal(host: str, response: httpx.Response, body: bytes) -> Failure:
    error = (parse_object(body) or {}).get("error") or body[:300].decode(errors="replace")
    status = response.status_code
    said = f"{host} answered {status}: {error_text(error).strip().rstrip('.')}."
    if status == 401:
        return SignedOut(f"The API key was refused: {said}")
    if status in _PASSING:
        return _Passing(said, response.headers.get("Retry-After", ""))
    return TooLong(said) if status == 413 or _TOO_LONG.search(said) else Failure(said)
