"""Child processes that can't outlive the daemon."""

import json
import os
import subprocess
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import orjson
import trio

from hive.errors import Failure
from hive.runtime.accounts import Account

LONGEST_LINE = 64 * 2**20
_KEPT_OUTPUT = 16_000
_SUPERVISOR = str(Path(__file__).with_name("supervisor.py"))


@asynccontextmanager
async def supervised(
    command: Sequence[str],
    cwd: str,
    env: Mapping[str, str],
    account: Account | None = None,
    **pipes: Any,
) -> AsyncIterator[trio.Process]:
    """On leaving the block, the command and everything that it started are gone."""
    lifeline, held = os.pipe()
    with open(held, "wb") as hold:
        try:
            process = await trio.lowlevel.open_process(
                [sys.executable, "-P", _SUPERVISOR, str(lifeline), cwd, *command],
                cwd=cwd,
                env=env,
                pass_fds=[lifeline],
                start_new_session=True,
                **pipes,
                **(account.switch if account else {}),
            )
        except (OSError, ValueError) as error:
            who = f" as {account.name}" if account else ""
            raise Failure(f"Can't run {command[0]}{who} in {cwd}: {error}.") from error
        finally:
            os.close(lifeline)
        ends = list(filter(None, (process.stdin, process.stdout, process.stderr)))
        try:
            if account and not account.is_own:
                for pipe in ends:  # Or it could not open /dev/stdout.
                    os.fchown(cast(trio.lowlevel.FdStream, pipe).fileno(), account.uid, account.gid)
            yield process
        finally:
            hold.close()
            with trio.CancelScope(shield=True):
                await process.wait()
                for pipe in ends:
                    await pipe.aclose()


class Tail:
    """The end of a stream, however much it sends."""

    def __init__(self, size: int = _KEPT_OUTPUT) -> None:
        self._size = size
        self._kept = b""
        self.complete = trio.Event()

    async def drain(self, stream: trio.abc.ReceiveStream) -> None:
        async for chunk in stream:
            self._kept = (self._kept + chunk)[-self._size :]
        self.complete.set()

    def text(self) -> str:
        return self._kept.decode(errors="replace")


@dataclass(frozen=True, slots=True)
class Finished:
    code: int
    output: str
    """The end of what it wrote to stdout and stderr."""


async def run_command(
    command: Sequence[str],
    cwd: str,
    env: Mapping[str, str],
    keep: int = _KEPT_OUTPUT,
    account: Account | None = None,
) -> Finished:
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    async with supervised(command, cwd, env, account, **pipes) as process:
        assert process.stdout is not None
        await (output := Tail(keep)).drain(process.stdout)
        return Finished(await process.wait(), output.text())


class ProcessEnded(Failure):
    def __init__(self, program: str, code: int, stderr: str) -> None:
        said = stderr.strip()[-1000:]
        super().__init__(f"{program} exited with code {code}" + (f": {said}" if said else "."))
        self.code = code


class JsonLines:
    """A process that speaks one JSON object a line, as every agent CLI does."""

    def __init__(self, program: str, process: trio.Process, stderr: Tail) -> None:
        self._program = program
        self._process = process
        self._stderr = stderr
        self._buffer = bytearray()
        self._searched = 0
        self._sending = trio.Lock()

    async def send(self, message: Mapping[str, Any]) -> None:
        """If the process has gone, `receive` says why."""
        assert self._process.stdin is not None
        async with self._sending:
            with suppress(trio.BrokenResourceError):
                await self._process.stdin.send_all(orjson.dumps(message) + b"\n")

    async def receive(self) -> dict[str, Any]:
        """The next object, passing over any other line. Raises ProcessEnded after the last."""
        while True:
            if (message := parse_object(await self._line())) is not None:
                return message

    async def _line(self) -> bytes:
        assert self._process.stdout is not None
        while (end := self._buffer.find(b"\n", self._searched)) < 0:
            self._searched = len(self._buffer)
            if self._searched > LONGEST_LINE:
                raise Failure(f"{self._program} sent a line of over {LONGEST_LINE >> 20} MB.")
            if not (chunk := await self._process.stdout.receive_some()):
                code = await self._process.wait()
                await self._stderr.complete.wait()
                raise ProcessEnded(self._program, code, self._stderr.text())
            self._buffer += chunk
        line = bytes(self._buffer[:end])
        del self._buffer[: end + 1]
        self._searched = 0
        return line


def parse_object(line: bytes) -> dict[str, Any] | None:
    try:
        message = orjson.loads(line)
    except ValueError:
        # JavaScript that cuts a string through an emoji sends half of a surrogate pair.
        try:
            text = json.dumps(json.loads(line.decode(errors="replace")), ensure_ascii=False)
            message = orjson.loads(text.encode(errors="replace"))
        except (ValueError, RecursionError):
            return None
    return message if isinstance(message, dict) else None


@asynccontextmanager
async def json_lines(
    command: Sequence[str], cwd: str, env: Mapping[str, str], account: Account | None = None
) -> AsyncIterator[JsonLines]:
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    async with (
        supervised(command, cwd, env, account, **pipes) as process,
        trio.open_nursery() as nursery,
    ):
        assert process.stderr is not None
        nursery.start_soon((stderr := Tail()).drain, process.stderr)
        yield JsonLines(Path(command[0]).name, process, stderr)
        nursery.cancel_scope.cancel()
