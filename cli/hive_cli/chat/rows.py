"""Rows: styled text that fits one line of the terminal."""

from collections.abc import Iterator

from rich.color import ColorSystem
from rich.console import Console
from rich.style import Style
from rich.text import Text

from hive_cli.output import one_line, plain

_NARROWEST = 8
# Only for wrapping and for parsing styles, so the environment has no say in it.
_CONSOLE = Console(width=80, color_system=None, force_terminal=False, _environ={})


def safe(text: str, style: str = "") -> Text:
    return Text(plain(text).expandtabs(4), style)


def wrapped(text: Text, width: int) -> list[Text]:
    width = max(width, _NARROWEST)
    if text.cell_len <= width and "\n" not in text.plain:
        return [text]
    return list(text.wrap(_CONSOLE, width, overflow="fold"))


def behind(first: Text, rest: Text, text: Text, width: int) -> list[Text]:
    """Wrapped text, with `first` in front of its first row and `rest` in front of the others."""
    rows = wrapped(text, width - first.cell_len)
    return [Text.assemble(rest if place else first, row) for place, row in enumerate(rows)]


def marked(mark: str, text: str, style: str, width: int) -> list[Text]:
    """Someone's text, hanging behind a mark."""
    return behind(Text(mark, style), Text(" " * len(mark)), safe(text, style), width)


def clipped(text: str, style: str, width: int) -> Text:
    row = Text(one_line(text[: 4 * width]), style)
    row.truncate(max(width, _NARROWEST), overflow="ellipsis")
    return row


def pieces(row: Text) -> Iterator[tuple[str, Style]]:
    if not row.spans:
        yield row.plain, _CONSOLE.get_style(row.style)
        return
    for text, style, _ in row.render(_CONSOLE):
        yield text, style or Style.null()


def ansi(row: Text, coloured: bool) -> str:
    if not coloured:
        return row.plain
    return "".join(
        style.render(text, color_system=ColorSystem.STANDARD) for text, style in pieces(row)
    )


def printed(rows: list[Text], coloured: bool) -> str:
    return "".join(f"{ansi(row, coloured)}\n" for row in rows)
