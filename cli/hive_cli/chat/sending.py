"""Sending a message from the command line."""

import base64
import os
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import orjson
import typer

from hive.errors import Invalid
from hive_cli.chat.wording import Json
from hive_cli.client import path
from hive_cli.invocation import Invocation
from hive_cli.output import note
from hive_cli.turn_view import TurnPrinter

# In base64 it must fit a request's body. The daemon reads a regular file itself.
_LARGEST_PIPED_FILE = 1024 * 1024


def message(hive: Invocation, words: list[str], files: list[Path], *, detach: bool) -> Json:
    """Read all of it before anything is created."""
    if not (words or files):
        raise typer.BadParameter("Give the message's text, - for stdin, or a --file.")
    if "-" in words and Path("-") in files:
        raise typer.BadParameter("Only one text can come from stdin.")
    if (hive.interactive and not detach) or any(map(_is_piped, files)):
        hive.process.require_own()
    return {"text": "\n\n".join(_paragraphs(hive, words)), "files": list(map(_file, files))}


def post_message(hive: Invocation, chat: str, body: Json) -> Json:
    sent: Json = orjson.loads(hive.api.post(path("chats", chat, "turns"), body))
    if notice := sent.get("notice"):
        note(notice)
    return sent


def show_reply(hive: Invocation, sent: Json, activity: bool | None) -> None:
    TurnPrinter(hive, sent["chat"], activity).follow(sent["turn"])


def _paragraphs(hive: Invocation, words: list[str]) -> Iterator[str]:
    """Unquoted words make a sentence. Stdin, and text of several lines, stand apart."""
    for apart, run in groupby(words, lambda word: word == "-" or "\n" in word):
        texts = filter(None, map(hive.text, run))
        if joined := ("\n\n" if apart else " ").join(texts):
            yield joined


def _is_piped(file: Path) -> bool:
    """Such names mean something only in this process."""
    named = os.path.abspath(file)
    return (
        str(file) == "-" or file.is_fifo() or named.startswith(("/dev/stdin", "/dev/fd/", "/proc/"))
    )


def _file(file: Path) -> str | Json:
    if not _is_piped(file):
        return os.path.abspath(file)
    from_stdin = str(file) == "-"
    with open(0 if from_stdin else file, "rb", closefd=not from_stdin) as source:
        data = source.read(_LARGEST_PIPED_FILE + 1)
    if len(data) > _LARGEST_PIPED_FILE:
        raise Invalid(f"{file} is over the limit of 1 MiB for a pipe. Save it as a file first.")
    return {"name": "stdin" if from_stdin else file.name, "data": base64.b64encode(data).decode()}
