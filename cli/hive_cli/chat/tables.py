"""Markdown tables, fitted to the terminal by wrapping their cells."""

import re
from itertools import zip_longest

from rich.text import Text

from hive_cli.chat.inline import inline
from hive_cli.chat.rows import wrapped

_DIVIDER_CELL = re.compile(r":?-+:?")
_GAP = Text("  ")
_NARROWEST = 8
# The first rows decide the columns' widths. Later ones are printed as they come.
_MEASURED_ROWS = 30


def cells(line: str) -> list[str]:
    parts = re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))
    return [each.strip().replace("\\|", "|") for each in parts]


def divides(header: str, line: str) -> bool:
    found = cells(line)
    return len(found) == len(cells(header)) and all(map(_DIVIDER_CELL.fullmatch, found))


class Table:
    def __init__(self, header: str, divider: str, width: int) -> None:
        self._width = width
        self._header = [inline(each) for each in cells(header)]
        for cell in self._header:
            cell.stylize("bold")
        self._marks = cells(divider)
        self._body: list[list[Text]] = []
        self._widths: list[int] | None = None
        self._laid_out: list[Text] | None = None

    def add(self, line: str) -> list[Text]:
        """Gives the rows that are now final."""
        row = [inline(each) for each in cells(line)]
        last = len(self._header) - 1
        row[last:] = [Text(" | ").join(row[last:])]
        if self._widths:
            return self._rows(row, self._widths)
        self._body.append(row)
        self._laid_out = None
        if len(self._body) < _MEASURED_ROWS:
            return []
        rows, self._widths = self.held(), self._measure()
        return rows

    def held(self) -> list[Text]:
        """The rows whose layout may still change."""
        if self._widths:
            return []
        if self._laid_out is None:
            widths = self._measure()
            rule = [Text("─" * each, "dim") for each in widths]
            table = (self._header, rule, *self._body)
            self._laid_out = [row for each in table for row in self._rows(each, widths)]
        return self._laid_out

    def _measure(self) -> list[int]:
        columns = zip_longest(self._header, *self._body, fillvalue=Text())
        widths = [min(self._width, max(1, *(cell.cell_len for cell in each))) for each in columns]
        room = self._width - len(_GAP) * (len(widths) - 1)
        cap = max(widths)
        while cap > _NARROWEST and sum(min(each, cap) for each in widths) > room:
            cap -= 1
        return [min(each, cap) for each in widths]

    def _rows(self, row: list[Text], widths: list[int]) -> list[Text]:
        parts = [wrapped(cell, width) for cell, width in zip(row, widths, strict=False)]
        rows = []
        for pieces in zip_longest(*parts, fillvalue=Text()):
            line = _GAP.join(map(_aligned, pieces, widths, self._marks))
            line.rstrip()
            rows += wrapped(line, self._width)
        return rows


def _aligned(cell: Text, width: int, mark: str) -> Text:
    spare = max(width - cell.cell_len, 0)
    left = 0 if not mark.endswith(":") else spare // 2 if mark.startswith(":") else spare
    return Text.assemble(" " * left, cell, " " * (spare - left))
