"""Printing a conversation on a terminal with no message box: the last rows are drawn over."""

import os

from rich.text import Text

from hive_cli.chat.rows import clipped, printed
from hive_cli.chat.turn import Look, TurnRows
from hive_cli.chat.wording import Json
from hive_cli.output import Output


class LiveRows:
    def __init__(self, out: Output, look: Look) -> None:
        self._out = out
        self._look = look
        self._turn = TurnRows(look)
        self._drawn = 0
        self._begun = False

    def show(self, steps: list[Json]) -> None:
        self._look.width = self._out.width - 1
        rows = []
        for step in steps:
            rows += self._turn.add(step)
        live = []
        if steps and steps[-1]["type"] != "ended":
            doing = self._turn.doing if self._turn.started else "Waiting for its turn"
            live = [*self._turn.preview(), clipped(f"{doing}…", "dim", self._look.width)]
        self._draw(rows, live)

    def pause(self) -> None:
        """Make room for a prompt."""
        self._draw([], [])

    def settle(self) -> None:
        """Leave the unfinished rows as they are, without the status."""
        self._draw(self._turn.preview(), [])

    def _draw(self, rows: list[Text], live: list[Text]) -> None:
        if not self._begun:
            first = rows or live
            if first and not first[0]:
                del first[0]
            self._begun = bool(rows)
        live = live[-max((os.get_terminal_size(1).lines or 24) - 2, 1) :]
        erase = f"\r\x1b[{self._drawn}A\x1b[J" if self._drawn else ""
        self._drawn = len(live)
        self._out.raw((erase + printed(rows + live, self._out.coloured)).encode(errors="replace"))
