"""A real node with one provider, the scripted model behind it, and chats to drive by HTTP."""

import json
import tempfile
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from tests.support.daemon import Daemon, eventually
from tests.support.real_clis import PROGRAMS, REAL_CLI, connect
from tests.support.scripted_model import Call, ScriptedModel

CLIS = [pytest.param(each, marks=REAL_CLI) for each in PROGRAMS]
EVERY = [*CLIS, "openrouter"]


def only(*providers):
    """Run a test for just these."""
    chosen = [each for each in CLIS if each.values[0] in providers]
    chosen += [each for each in providers if each not in PROGRAMS]
    return pytest.mark.parametrize("provider", chosen, indirect=True)


class Rig:
    def __init__(self, root, provider):
        self.provider = provider
        self._open = ExitStack()
        self.model = self._open.enter_context(ScriptedModel())
        self.node = connect(Daemon(root), self.model, provider)
        self._open.callback(self.node.close)
        self.home = Path(self.node.env["HOME"])
        if provider == "opencode":
            # Inside the folder, it asks only where its user has told it to.
            rules = {"permission": {"bash": {"touch *": "ask"}, "edit": "allow"}}
            write(self.home / ".config/opencode/opencode.json", json.dumps(rules))
        self.node.init_repository()
        self.node.hive("settings", "set", "runtime.allowRoot", "on")
        self._client = self.node.http()
        self._chats = []

    def api(self, method, route, **body):
        response = self._client.request(method, route, json=body or None)
        assert response.status_code == 200, response.text
        return response.json()

    def live(self, chat, turn):
        with self._client.stream("GET", f"/chats/{chat}/live", params={"turn": turn}) as response:
            rest = b""
            for chunk in response.iter_bytes():
                *lines, rest = (rest + chunk).split(b"\n")
                yield from map(json.loads, filter(None, lines))

    def folder(self):
        return Path(tempfile.mkdtemp(dir=self.node.root))

    def chat(self, folder=None, **options):
        options.setdefault("title", "Titled")  # So it starts no MCP server, which takes a second.
        folder = folder or self.folder()
        made = self.api("POST", "/chats", provider=self.provider, folder=str(folder), **options)
        self._chats.append(made["id"])
        return Chat(self, made["id"], folder)

    def shell(self, command):
        """A call of the provider's own tool for commands."""
        if self.provider == "codex":
            return Call("exec_command", cmd=command)
        if self.provider == "openrouter":
            return Call("run", command=command)
        tool = "Bash" if self.provider == "claude-code" else "bash"
        return Call(tool, command=command, description="A command")

    def write_file(self, path, text):
        """A call of the provider's own tool for writing a file."""
        patch = f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch"
        return {
            "claude-code": Call("Write", file_path=str(path), content=text),
            "codex": Call("exec_command", cmd=f"apply_patch <<'END'\n{patch}\nEND"),
            "opencode": Call("write", filePath=str(path), content=text),
            "copilot": Call("create", path=str(path), file_text=text),
            "openrouter": Call("write", path=str(path), content=text),
        }[self.provider]

    def processes(self, name=None):
        found = psutil.Process(self.node.discovery["pid"]).children(recursive=True)
        return [each for each in found if name is None or _program(each) == name]

    def restart(self):
        self.node.hive("stop")
        self.node.hive("chat", "list")
        self._client = self.node.http()

    def reset(self):
        """End this test's providers, which are too large to leave idle."""
        while self._chats:
            self.api("DELETE", f"/chats/{self._chats.pop()}")
        self.model.reset()

    def close(self):
        self._open.close()


class Chat:
    def __init__(self, rig, chat, folder):
        self.rig, self.id, self.folder = rig, chat, folder

    def post(self, what, **body):
        return self.rig.api("POST", f"/chats/{self.id}/{what}", **body)

    def send(self, text, **options):
        return Turn(self, self.post("turns", text=text, **options)["turn"])

    def say(self, text, allow=None):
        return self.send(text).finish(allow)

    def capabilities(self):
        return self.rig.api("GET", f"/chats/{self.id}/config")["capabilities"]

    def turns(self):
        return self.rig.api("GET", f"/chats/{self.id}")["turns"]


class Turn:
    def __init__(self, chat, turn):
        self.chat, self.id = chat, turn
        self._live = chat.rig.live(chat.id, turn)

    def until(self, kind):
        """The next live step of that kind."""
        for step in self._live:
            if step["type"] == kind and not step.get("thinking"):
                return step
            assert step["type"] not in ("ended", "approval"), step
        raise AssertionError(f"No {kind} came.")

    def finish(self, allow=None):
        """The turn as the transcript has it. An approval is a failure unless `allow` answers it."""
        for step in self._live:
            if step["type"] == "approval":
                assert allow is not None, step
                self.chat.post("approvals", allow=allow, ids=[step["id"]])
        return next(each for each in self.chat.turns() if each["id"] == self.id)


def steps(turn, kind):
    return [each for each in turn["items"] if each["type"] == kind]


def ending(turn):
    return turn["outcome"], turn["error"] or turn["reply"]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def gone(processes):
    return eventually(lambda: not any(each.is_running() for each in processes))


def _program(process):
    try:
        return Path(process.cmdline()[0]).name
    except (psutil.Error, IndexError):
        return None
