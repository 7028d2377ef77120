"""A lane on a terminal: its story scrolls, above a panel of where it is now."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console, ConsoleOptions, Group, RenderResult
from rich.live import Live
from rich.panel import Panel
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from hive.times import SECOND, millis, wall_clock
from hive_cli.lane_words import card_state, needs_of, pair
from hive_cli.output import Output, one_line

Json = dict[str, Any]

_COLUMNS = {"doing": "yellow", "review": "magenta", "passed": "cyan", "done": "green"}
_NEWS = {
    "lane.card_passed": "green",
    "lane.merged": "bold green",
    "lane.set_back": "yellow",
    "lane.paused": "red",
}
_MOST_CARDS = 10


@contextmanager
def live_panel(out: Output) -> Iterator[Callable[[Json, list[Json]], None]]:
    with Live(console=Console(no_color=not out.coloured), refresh_per_second=5) as live:

        def draw(lane: Json, new: list[Json]) -> None:
            for each in new:
                words = (one_line(each["text"]), _NEWS.get(each["type"], ""))
                live.console.print(Text.assemble((f"{out.clock(each['at'])[-8:]}  ", "dim"), words))
            live.update(LanePanel(lane), refresh=True)

        yield draw


class LanePanel:
    """Drawn anew at each refresh, so that its clock runs between events."""

    def __init__(self, lane: Json) -> None:
        self._lane, self._run = lane, lane.get("run", {})
        self._busy = lane["state"] == "active" and self._run.get("step") != "finished"
        self._spinner = Spinner("dots")

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        lane = self._lane
        needs = (Text(one_line(each), "yellow") for each in needs_of(lane))
        yield Panel(
            Group(self._cards(), *needs),
            title=Text(one_line(f"{lane['name'] or lane['id']}: {self._now()}"), "not dim"),
            subtitle=Text(one_line(pair(lane))),
            title_align="left",
            subtitle_align="right",
            border_style="dim",
        )

    def _now(self) -> str:
        lane, run = self._lane, self._run
        if lane["mergeCommit"]:
            return "merged"
        if not (self._busy and run):
            return "all passed" if lane["state"] == "active" and run else str(lane["state"])
        minutes, seconds = divmod(max(0, wall_clock() - millis(run["since"])) // SECOND, 60)
        doing = run["mergeSlot"] if run["step"] == "queue" else run["step"]
        return f"{doing or run['step']} {minutes}:{seconds:02}"

    def _cards(self) -> Table:
        cards, current = self._lane["cards"], self._run.get("card", self._lane["current"])
        at = next((i for i, each in enumerate(cards) if each["number"] == current), len(cards))
        first = max(0, min(at - _MOST_CARDS // 2, len(cards) - _MOST_CARDS))
        table = Table.grid(padding=(0, 1), expand=True)
        table.add_column(width=1)
        table.add_column(no_wrap=True)
        table.add_column(ratio=1, no_wrap=True)
        table.add_column(justify="right", no_wrap=True)
        for card in cards[first : first + _MOST_CARDS]:
            mark = Text("✓" if card["column"] in ("passed", "done") else "", "green")
            table.add_row(
                self._spinner if self._busy and card["number"] == current else mark,
                Text(f"#{card['number']}", "bold"),
                Text(one_line(card["title"] or "")),
                Text(card_state(card), _COLUMNS.get(card["column"], "dim")),
            )
        if len(cards) > _MOST_CARDS:
            table.add_row("", "", Text(f"and {len(cards) - _MOST_CARDS} more", "dim"))
        return table
