"""What a command works with: the API, its output, and the user's input."""

import io
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, overload

import typer

from hive.errors import Invalid
from hive_cli.client import Client
from hive_cli.output import Output, plain

LARGEST_INPUT = 2 * 1024 * 1024


class NeedsOwnProcess(BaseException):
    """Raised before a command has done anything, so that the launcher can run it in place."""


@dataclass(frozen=True)
class Process:
    warm: bool

    def require_own(self) -> None:
        if self.warm:
            raise NeedsOwnProcess


class Invocation:
    def __init__(self, process: Process, out: Output, workspace: str | None) -> None:
        self.process = process
        self.out = out
        self.workspace = workspace
        self.api = Client(workspace)
        self.api.may_queue = True
        self._stdin_read = False

    @property
    def interactive(self) -> bool:
        return os.isatty(0) and os.isatty(1)

    @overload
    def text(self, given: str, file: Path | None = None) -> str: ...
    @overload
    def text(self, given: str | None, file: Path | None = None) -> str | None: ...
    def text(self, given: str | None, file: Path | None = None) -> str | None:
        """Text as typed, from stdin if it is `-`, or from a file."""
        if file is not None and given is not None:
            raise typer.BadParameter("Give the text or a file, not both.")
        if file is not None and str(file) != "-":
            self.process.require_own()
            with file.open("rb") as opened:
                return _read(opened, str(file))
        if given != "-" and file is None:
            return given
        if self._stdin_read:
            raise typer.BadParameter("Only one text can come from stdin.")
        if os.isatty(0):
            self.process.require_own()
        self._stdin_read = True
        return _read(sys.stdin.buffer, "stdin")

    def confirm(self, question: str, yes: bool) -> None:
        if yes:
            return
        if not self.interactive:
            raise Invalid(f"{question} There is no terminal to ask on, so pass --yes.")
        self.process.require_own()
        typer.confirm(plain(question), abort=True)


def _read(source: BinaryIO, name: str) -> str:
    data = source.read(LARGEST_INPUT + 1)
    if len(data) > LARGEST_INPUT:
        raise Invalid(f"{name} is over the limit of {LARGEST_INPUT >> 20} MB.")
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read().rstrip("\n")
    except UnicodeDecodeError as error:
        raise Invalid(f"{name} is not UTF-8 text (at byte {error.start}).") from error
