"""The API on a bare socket, because a client library would be slower than the server."""

import re
import selectors
import socket

import orjson

_LENGTH = re.compile(rb"content-length: (\d+)")


class Wire(socket.socket):
    def __init__(self, daemon, token):
        super().__init__()
        self.connect(("127.0.0.1", daemon.discovery["port"]))
        self._headers = f"Host: hive\r\nAuthorization: Bearer {token}\r\n"

    def ask(self, method, route, body=None):
        content = orjson.dumps(body) if body else b""
        head = f"{method} /v1{route} HTTP/1.1\r\n{self._headers}Content-Length: {len(content)}"
        self.sendall(f"{head}\r\n\r\n".encode() + content)

    def reply(self):
        head, _, body = self.recv(65536).partition(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 200"), head + body
        missing = int(_LENGTH.search(head)[1]) - len(body)
        return body + self.recv(missing, socket.MSG_WAITALL) if missing else body

    def call(self, method, route, body=None):
        self.ask(method, route, body)
        return orjson.loads(self.reply())

    def answered(self):
        with selectors.DefaultSelector() as selector:
            selector.register(self, selectors.EVENT_READ)
            return bool(selector.select(0))
