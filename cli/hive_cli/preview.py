"""A design chat's mock screens in a browser, reloading as they change.

A model wrote these pages. So they get a port of their own, which shares nothing with the API,
can load only from it, and can reach no file outside design/.
"""

import mimetypes
import os
import secrets
import stat
import zlib
from contextlib import ExitStack, suppress
from html import escape
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import quote, unquote

from hive.runtime.chat_files import DESIGN, walk

LARGEST_FILE = 32 * 2**20

_VERSION = ".version"
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
        "form-action 'self'; frame-ancestors 'self'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_RELOAD = """
<script>setInterval(async () => {
  const reply = await fetch("%s").catch(() => null);
  if (reply && reply.ok && await reply.text() !== "%s") location.reload();
}, 400)</script>
"""


class Preview(ThreadingHTTPServer):
    """Its address holds a secret, since every user of the machine can reach a loopback port."""

    def __init__(self, folder: str, title: str, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Request)
        self.folder, self.title = folder, title
        self.prefix = f"/{secrets.token_hex(12)}/"
        self.url = f"http://127.0.0.1:{self.server_port}{self.prefix}"

    def content(self, name: str) -> tuple[str, bytes]:
        """Its media type and bytes."""
        if name == _VERSION:
            return "text/plain", self._version().encode()
        kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
        if name and kind != "text/html":
            return kind, self._read(name)
        # The version is taken first, so that a change made during the read still reloads.
        script = _RELOAD % (self.prefix + _VERSION, self._version())
        return "text/html", (self._read(name) if name else self._index()) + script.encode()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser that hangs up is no news."""

    def _files(self) -> list[str]:
        design = os.path.join(self.folder, DESIGN)
        return [] if os.path.islink(design) else walk(design)[0]

    def _version(self) -> str:
        checksum = 0
        for name in self._files():
            with suppress(OSError):
                found = os.stat(os.path.join(self.folder, DESIGN, name))
                described = f"{name} {found.st_ctime_ns} {found.st_size}"
                checksum = zlib.crc32(described.encode(), checksum)
        return f"{checksum:08x}"

    def _index(self) -> bytes:
        screens = "".join(
            f'<li><a href="./{quote(name)}">{escape(name)}</a></li>'
            for name in self._files()
            if name.lower().endswith((".html", ".htm"))
        )
        return (
            f"<!doctype html><title>{escape(self.title)}</title>"
            '<body style="font: 16px/1.8 system-ui; margin: 3em; color-scheme: light dark">'
            f"<h1>{escape(self.title)}</h1>"
            + (f"<ul>{screens}</ul>" if screens else "<p>No screens yet. Ask the chat for one.</p>")
        ).encode()

    def _read(self, name: str) -> bytes:
        """Opens one step at a time and follows no link, so nothing can lead it out of design/."""
        with ExitStack() as stack:
            stack.callback(os.close, at := os.open(self.folder, os.O_RDONLY))
            for step in (DESIGN, *name.split("/")):
                if step.startswith("."):
                    raise FileNotFoundError(name)
                at = os.open(step, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=at)
                stack.callback(os.close, at)
            found = os.fstat(at)
            if not stat.S_ISREG(found.st_mode):
                raise FileNotFoundError(name)
            if found.st_size > LARGEST_FILE:
                raise OverflowError
            with open(at, "rb", closefd=False) as file:
                return file.read(LARGEST_FILE)


class _Request(BaseHTTPRequestHandler):
    server: Preview
    timeout = 30

    def do_GET(self) -> None:
        path, prefix = self.path.partition("?")[0], self.server.prefix
        if not secrets.compare_digest(path[: len(prefix)].encode(), prefix.encode()):
            self._reply(HTTPStatus.NOT_FOUND, b"Use the address that `hive chat preview` printed.")
            return
        name = unquote(path.removeprefix(prefix))
        try:
            kind, body = self.server.content(f"{name}index.html" if name.endswith("/") else name)
        except (OSError, ValueError):
            self._reply(HTTPStatus.NOT_FOUND, b"design/ has no such file.")
        except OverflowError:
            self._reply(HTTPStatus.FORBIDDEN, b"The file is over %d MiB." % (LARGEST_FILE >> 20))
        else:
            self._reply(HTTPStatus.OK, body, kind)

    def log_message(self, format: str, *args: Any) -> None:
        """The page asks for the version twice a second."""

    def _reply(self, status: HTTPStatus, body: bytes, kind: str = "text/plain") -> None:
        self.send_response(status)
        kind += "; charset=utf-8" if kind.startswith("text/") else ""
        for name, value in {**_HEADERS, "Content-Type": kind, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
