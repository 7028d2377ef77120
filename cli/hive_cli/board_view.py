"""Drawing the board and a card."""

import textwrap
from typing import TYPE_CHECKING

from hive.domain.board.model import COLUMNS, TITLES
from hive_cli.cards import Json, facts, flags
from hive_cli.output import Output, one_line

if TYPE_CHECKING:
    from rich.text import Text

_COLOURS = dict(zip(COLUMNS, ("white", "blue", "yellow", "magenta", "cyan", "green"), strict=True))
_NARROWEST_COLUMN = 20


def draw_board(out: Output, columns: list[Json]) -> None:
    """A narrow terminal gets the columns in two or three bands."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    across = next((each for each in (6, 3, 2) if out.width >= each * _NARROWEST_COLUMN), 1)
    for start in range(0, len(columns), across):
        table = Table(box=box.ROUNDED, expand=True, border_style="dim")
        band = columns[start : start + across]
        for column in band:
            title = f"{TITLES[column['column']]} ({column['count']})"
            table.add_column(
                Text(title, f"bold {_COLOURS[column['column']]}"), ratio=1, overflow="fold"
            )
        table.add_row(*(Text("\n\n").join(_tiles(column)) for column in band))
        out.draw(table)


def _tiles(column: Json) -> list["Text"]:
    from rich.text import Text

    tiles = []
    for row in column["cards"]:
        tile = Text.assemble((f"#{row['number']} ", "bold"), one_line(row["title"]))
        if row["agent"]:
            tile.append(f"\n{one_line(row['agent']['name'])}", "cyan")
        if row["labels"]:
            tile.append(f"\n{one_line(', '.join(row['labels']))}", "dim")
        for flag in flags(row):
            tile.append(f"\n{textwrap.shorten(one_line(flag), 60, placeholder='…')}", "yellow")
        tiles.append(tile)
    if more := column["count"] - len(tiles):
        tiles.append(Text(f"and {more} more", "dim"))
    return tiles


def draw_card(out: Output, card: Json) -> None:
    out.line(f"#{card['number']} {one_line(card['title'])}", "bold")
    out.fields([*facts(card), ("Created", f"{out.when(card['createdAt'])} by {card['createdBy']}")])
    if card["description"]:
        out.line(f"\n{card['description']}")
    if decisions := card.get("decisions"):
        out.line("\nDecisions", "bold")
        for place, decision in enumerate(decisions, 1):
            out.line(f"  {place}. {decision['text']} (recorded by {decision['recordedBy']})")
    if card["comments"]:
        omitted = card.get("commentsOmitted")
        out.line(f"\nComments ({omitted} earlier left out)" if omitted else "\nComments", "bold")
        for comment in card["comments"]:
            out.line(f"  {comment['by']}, {out.when(comment['at'])}", "cyan")
            out.line(textwrap.indent(comment["text"], "    "))
    if history := card.get("history"):
        out.line("\nHistory", "bold")
        lines = (
            f"  {out.when(each['at'])}  {each['by']}: {one_line(each['what'])}" for each in history
        )
        out.line("\n".join(lines), "dim")
