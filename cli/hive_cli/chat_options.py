"""Arguments that several chat commands take."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from hive_cli.agent_options import model_for
from hive_cli.client import given

LATEST = ":latest"

Chat = Annotated[str, typer.Argument(help="Its id, the start of its id, its title, or :latest.")]
Words = Annotated[
    list[str] | None,
    typer.Argument(metavar="TEXT...", help="- reads stdin, as a paragraph of its own."),
]
Files = Annotated[
    list[Path] | None, typer.Option("--file", "-f", help="Send this file too. May be repeated.")
]
Activity = Annotated[
    bool | None,
    typer.Option(
        "--activity/--no-activity",
        help="Show reasoning and tool calls. Default: chat.showActivity.",
        show_default=False,
    ),
]
Continue = Annotated[bool, typer.Option("--continue", "-c", help="Continue the latest chat.")]
Detach = Annotated[bool, typer.Option("--detach", help="Don't wait for the reply.")]
Title = Annotated[str | None, typer.Option(help="Default: chosen from the first message.")]
Folder = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Work here. Default: a new one in ~/hive-chats.")
]
Project = Annotated[str | None, typer.Option("--project", "-p", help="Associate it with this.")]


def new_chat_body(*, model: str | None, folder: Path | None, **fields: Any) -> dict[str, Any]:
    return given(model=model_for(model), folder=folder and os.path.abspath(folder), **fields)


def refuse_for_existing(body: dict[str, Any]) -> None:
    if body:
        raise typer.BadParameter(
            f"--{next(iter(body))} is for a new chat. `hive chat config` changes an existing one."
        )
