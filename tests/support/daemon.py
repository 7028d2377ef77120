"""A real node in a scratch folder, driven through the installed `hive` command and HTTP."""

import json
import os
import shutil
import signal
import subprocess
import sysconfig
import time
from contextlib import ExitStack
from pathlib import Path

import httpx

from hive.home import Home, read_token
from hive_cli.daemon_control import wait_until_stopped

SCRIPTS = Path(sysconfig.get_path("scripts"))
# Tests set their own PATH, so that no agent CLI of this machine can be found or probed.
TOOLS = ["sh", "git", "cat", "echo", "env", "false", "grep", "ls", "mkdir", "printf", "rm", "sed"]
TOOLS += ["sleep", "touch", "true", "head", "wc", "bash", "dirname", "basename", "uname", "test"]


def eventually(check, seconds=30):
    """The first true result of `check`."""
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


class Daemon:
    """It starts with the first command. `folder` is where commands run."""

    def __init__(self, root: Path, home: Path | None = None):
        self.root = root = root.resolve()
        self.home = Home(home or root / "node")
        self.folder, self.bin = root / "work", root / "bin"
        for each in (self.folder, self.bin, root / "home", root / "tmp"):
            each.mkdir(parents=True, exist_ok=True)
        for program in [*filter(None, map(shutil.which, TOOLS)), *SCRIPTS.glob("hive*")]:
            self.install(program)
        self.env = {
            "PATH": str(self.bin),
            "HOME": str(root / "home"),
            "TMPDIR": str(root / "tmp"),
            "HIVE_HOME": str(self.home.path),
            "HIVE_API_PORT": "0",
            "LANG": "C.UTF-8",
        }
        self._open = ExitStack()

    def install(self, program, name=None):
        """Put a program on the node's PATH."""
        (link := self.bin / (name or Path(program).name)).unlink(missing_ok=True)
        link.symlink_to(program)

    def run(self, *arguments, input="", env=None, cwd=None, timeout=120):
        return subprocess.run(
            ["hive", *map(str, arguments)],
            input=input,
            env=self.env | (env or {}),
            cwd=cwd or self.folder,
            capture_output=True,
            text=isinstance(input, str),
            timeout=timeout,
        )

    def hive(self, *arguments, **options):
        """The output of a command that must succeed."""
        done = self.run(*arguments, **options)
        assert done.returncode == 0, f"hive {arguments}: {done.returncode}: {done.stderr}"
        return done.stdout.rstrip("\n")

    def json(self, *arguments, **options):
        return json.loads(self.hive(*arguments, "--json", **options))

    def spawn(self, *arguments, env=None, **options):
        """A command left running. It is killed when the test ends."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = (
            pipes | {"text": True, "cwd": self.folder, "env": self.env | (env or {})} | options
        )
        process = self._open.enter_context(
            subprocess.Popen(["hive", *map(str, arguments)], **options)
        )
        self._open.callback(process.kill)
        return process

    def git(self, *arguments, cwd=None):
        command = ["git", *map(str, arguments)]
        return subprocess.check_output(
            command, cwd=cwd or self.folder, env=self.env, text=True
        ).strip()

    def init_repository(self):
        """Make `folder` a git repository with one commit, and a workspace of the project `work`."""
        self.git("init", "-q", "-b", "main")
        self.git("config", "user.name", "Test")
        self.git("config", "user.email", "test@example.invalid")
        self.git("commit", "-q", "--allow-empty", "-m", "Start")
        self.hive("init")
        return self

    def scenario(self, text, name="scenario"):
        (path := self.root / f"{name}.toml").write_text(text)
        return path

    @property
    def discovery(self):
        return self.home.running_daemon()

    def http(self, token=None):
        """A client of the running daemon, by default the user's."""
        headers = {"Authorization": f"Bearer {token or read_token(self.home.user_token)}"}
        url = f"{self.discovery['url']}/v1"
        client = httpx.Client(
            base_url=url, headers=headers, trust_env=False, verify=False, timeout=60
        )
        return self._open.enter_context(client)

    def session(self, name, project="work"):
        """Add an agent and keep it running under `hive agents exec`. Gives its variables."""
        self.hive("agents", "add", name, "--project", project, "--provider", "script")
        script = "env | grep ^HIVE_; echo; exec cat"
        held = self.spawn(
            "agents", "exec", name, "-p", project, "--", "sh", "-c", script, stdin=subprocess.PIPE
        )
        return dict(line.rstrip("\n").split("=", 1) for line in iter(held.stdout.readline, "\n"))

    def kill(self):
        """`kill -9` the daemon."""
        pid = self.discovery["pid"]
        os.kill(pid, signal.SIGKILL)
        eventually(lambda: (self.discovery or {}).get("pid") != pid)

    def end_commands(self):
        self._open.close()

    def close(self):
        self.end_commands()
        if daemon := self.discovery:
            os.kill(daemon["pid"], signal.SIGTERM)
            wait_until_stopped(self.home, daemon["pid"])
        output = self.home.daemon_output
        assert "Traceback" not in (logged := output.read_text() if output.exists() else ""), logged
