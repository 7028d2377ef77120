"""A scratch node and git repository, and real commands run in them."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hive.errors import Failure
from hive.home import anonymous_environment
from hive_cli.output import Output


class Stage:
    def __init__(self, root: Path, out: Output) -> None:
        self.root = root
        self.home = root / "node"
        self.repository = root / "shop"
        self._out = out
        self._env = {
            name: value
            for name, value in anonymous_environment().items()
            if not name.startswith("GIT_")  # Such as GIT_DIR, which would lead out of the scratch.
        } | {
            "HIVE_HOME": str(self.home),
            "HIVE_API_PORT": "0",
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        self.repository.mkdir()

    def say(self, heading: str, *lines: str) -> None:
        if not self._out.machine:
            self._out.line(f"\n{heading}", "bold")
            self._out.text("".join(f"{line}\n" for line in lines))

    def show(self, *arguments: str) -> None:
        """Run `hive` for the user to see."""
        if self._out.machine:
            self.hive(*arguments)
            return
        self._out.line(f"$ hive {shlex.join(arguments)}", "green")
        self._run([sys.executable, "-P", "-m", "hive_cli", *arguments], None)

    def hive(self, *arguments: str) -> str:
        return self._run([sys.executable, "-P", "-m", "hive_cli", *arguments], subprocess.PIPE)

    def git(self, *arguments: str) -> str:
        return self._run(["git", *arguments], subprocess.PIPE)

    def _run(self, command: list[str], stdout: int | None) -> str:
        done = subprocess.run(
            command,
            cwd=self.repository,
            env=self._env,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            text=True,
        )
        if done.returncode:
            raise Failure(
                f"The demo stopped: `{shlex.join(command)}` exited with {done.returncode}."
            )
        return (done.stdout or "").strip()


@contextmanager
def scratch_stage(out: Output, keep: bool) -> Iterator[Stage]:
    if not shutil.which("git"):
        raise Failure("The demo needs git, which is not on PATH.")
    stage = Stage(Path(tempfile.mkdtemp(prefix="hive-demo-")).resolve(), out)
    try:
        stage.git("init", "-q", "-b", "main")
        stage.git("config", "user.name", "Hive demo")
        stage.git("config", "user.email", "demo@example.invalid")
        stage.git("commit", "-q", "--allow-empty", "-m", "Start")
        yield stage
    finally:
        stage.hive("stop")
        if not keep:
            shutil.rmtree(stage.root)
