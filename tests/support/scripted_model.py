"""A model on loopback that says what a test tells it to.

    model.on("fix it", Call("Bash", command="touch a"), "Done.")

When the turn's prompt holds the marker, each step answers one request: the next is given once
the tools of the last have their results. A step is text, a `Call`, a `Reply`, a `Raw`, or a
function from the request (`Asked`) to one of these. `model.otherwise` is the step for the rest.
"""

import json
import re
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.model_apis import APIS, Asked


class Call:
    def __init__(self, tool, /, **arguments):
        self.tool, self.arguments = tool, json.dumps(arguments)


class Reply:
    """Its parts are text, `Call`s, and pauses in the text: seconds, or a `threading.Event`."""

    def __init__(self, *parts, thinking=None):
        self.thinking = thinking
        self.calls = [part for part in parts if isinstance(part, Call)]
        self._spoken = [part for part in parts if not isinstance(part, Call)]
        self.has_text = bool(self._spoken)

    def pieces(self):
        for part in self._spoken:
            if isinstance(part, str):
                yield part
            elif isinstance(part, threading.Event):
                part.wait()
            else:
                time.sleep(part)


@dataclass
class Raw:
    """A response exactly as given."""

    status: int
    body: str
    headers: dict = field(default_factory=dict)


def refusal(status, message, **headers):
    kind = "authentication_error" if status == 401 else "api_error"
    body = {"type": "error", "error": {"type": kind, "code": status, "message": message}}
    return Raw(status, json.dumps(body), {"Content-Type": "application/json", **headers})


UNAUTHORIZED = refusal(401, "Invalid API key")


class ScriptedModel(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        """Each `Asked`, but for a CLI's side requests (for a title, say), which offer no tools."""
        self.otherwise = "OK."
        self.errors = []
        self._scripts = {}
        self._gates = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.reset()
        self.shutdown()
        self.server_close()
        assert not self.errors, self.errors

    def handle_error(self, *_):
        if not isinstance(error := sys.exception(), ConnectionError):
            self.errors.append(error)

    def reset(self):
        for gate in self._gates:
            gate.set()
        self.requests, self.otherwise, self._scripts = [], "OK.", {}

    def on(self, marker, *steps):
        self._scripts[marker] = steps

    def gate(self):
        """A pause for a `Reply`, lasting until `.set()` or the end of the test."""
        self._gates.append(gate := threading.Event())
        return gate

    def answer(self, asked):
        if not asked.tools:
            return Reply("Scripted")
        self.requests.append(asked)
        steps, results = self._place(asked)
        for step in steps:
            reply = _resolved(step, asked)
            if isinstance(reply, Raw) or not reply.calls or results < len(reply.calls):
                return reply
            results -= len(reply.calls)
        return _resolved(self.otherwise, asked)

    def _place(self, asked):
        """The steps of the turn's last marker, and how many tool results have come since it."""
        results, later = 0, None
        for role, text in reversed(asked.messages):
            if role == "assistant" and later != "call":
                break
            if role == "user":
                # Earlier turns may be quoted before the prompt, markers and all.
                prompt = re.sub(r"(?s)<earlier>.*</earlier>", "", text)
                if found := [marker for marker in self._scripts if marker in prompt]:
                    return self._scripts[max(found, key=prompt.rfind)], results
            results, later = results + (role == "result"), role
        return (), 0


def _resolved(step, asked):
    step = step(asked) if callable(step) else step
    return step if isinstance(step, Reply | Raw) else Reply(step)


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_GET(self):
        self._send(refusal(404, "No such page"))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if (api := APIS.get(self.path.partition("?")[0])) is None:
            return self._send(refusal(404, "No such API"))
        asked = Asked(json.loads(body), {key.lower(): each for key, each in self.headers.items()})
        asked.messages = list(api.read(asked))
        if isinstance(reply := self.server.answer(asked), Raw):
            return self._send(reply)
        self._send(Raw(200, "", {"Content-Type": "text/event-stream"}))
        for event in api.write(asked, reply):
            self.wfile.write(event.encode())
        return None

    def _send(self, raw):
        self.send_response(raw.status)
        for name, value in raw.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(raw.body.encode())

    def log_message(self, *_):
        pass
