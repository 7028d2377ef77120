"""The least HTTP that reports a run: importing a client would cost more than all the rest."""

import json
import os
import socket
from typing import Any
from urllib.parse import quote, urlsplit

_SECONDS = 10
_LONGEST_REPLY = 2**16


def call(method: str, route: str, body: dict[str, Any]) -> dict[str, Any] | None:
    """The reply, or None if Hive is away, refuses, or answers nonsense."""
    try:
        address, content = urlsplit(_url()), json.dumps(body).encode()
        headers = {
            "Host": address.netloc,
            "Authorization": f"Bearer {quote(_token())}",
            "Connection": "close",
            "Content-Type": "application/json",
            "Content-Length": len(content),
            "X-Hive-Workspace": quote(os.environb.get(b"HIVE_WORKSPACE", b"")),
            "X-Hive-Folder": quote(os.getcwdb()),
        }
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value)
        # As bytes, the host's name needs no codec to be imported.
        host = (address.hostname or "").encode()
        with socket.create_connection((host, address.port or 80), _SECONDS) as connection:  # type: ignore[arg-type]
            request = f"{method} /v1{quote(route)} HTTP/1.1\r\n{head}\r\n"
            connection.sendall(request.encode() + content)
            with connection.makefile("rb") as received:
                status, _, reply = received.read(_LONGEST_REPLY).partition(b"\r\n\r\n")
        return dict(json.loads(reply)) if status.split()[1] == b"200" else None
    except Exception:  # Nothing about Hive may trouble the command.
        return None


def _url() -> str:
    if url := os.environ.get("HIVE_API_URL"):
        return url
    from hive.home import Home

    return str((Home().running_daemon() or {})["url"])


def _token() -> str:
    if token := os.environ.get("HIVE_API_TOKEN", "").strip():
        return token
    with open(os.environ["HIVE_API_TOKEN_FILE"], encoding="utf-8-sig") as file:
        return str(json.load(file)["token"])
