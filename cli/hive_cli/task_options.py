"""Arguments that several board commands take."""

from pathlib import Path
from typing import Annotated

import typer

from hive.domain.board.model import COLUMNS


def columns(incomplete: str) -> list[str]:
    return [each for each in COLUMNS if each.startswith(incomplete.lower())]


Number = Annotated[str, typer.Argument(metavar="N", help="A card, as 12 or #12.")]
Numbers = Annotated[list[str], typer.Argument(metavar="N...", help="Cards, as 12 or #12.")]
Column = Annotated[
    str | None, typer.Option("--column", "-c", help=", ".join(COLUMNS), autocompletion=columns)
]
Labels = Annotated[list[str] | None, typer.Option("--label", "-l", help="Can be repeated.")]
Description = Annotated[
    str | None, typer.Option("--description", "-d", help="Markdown; - reads stdin.")
]
DescriptionFile = Annotated[Path | None, typer.Option(help="Read the description from a file.")]
BlockedBy = Annotated[
    list[str] | None, typer.Option(metavar="N", help="A card that it depends on.")
]
Links = Annotated[list[str] | None, typer.Option("--link", metavar="N", help="A related card.")]
Comment = Annotated[
    str | None, typer.Option("--comment", "-m", help="Add a comment; - reads stdin.")
]
Text = Annotated[str | None, typer.Argument(help="- reads stdin.")]
TextFile = Annotated[Path | None, typer.Option("--file", "-f", help="Read the text from a file.")]
Top = Annotated[bool, typer.Option("--top", help="Put it at the top of its column.")]
Bottom = Annotated[bool, typer.Option("--bottom", help="Put it at the bottom of its column.")]
Before = Annotated[str | None, typer.Option(metavar="N", help="Put it in front of this card.")]
