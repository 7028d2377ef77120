"""Following a lane until it is done or needs the user, also across a crash of the daemon."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import orjson

from hive.errors import Failure
from hive_cli.client import Client, ConnectionLost, path
from hive_cli.invocation import Invocation
from hive_cli.lane_words import card_state, lane_line
from hive_cli.output import Output, note, one_line

if TYPE_CHECKING:
    from rich.console import RenderableType

Json = dict[str, Any]
Show = Callable[[Json, list[Json]], None]

_COLOURS = {"doing": "yellow", "review": "magenta", "passed": "cyan", "done": "green"}


def follow_lane(hive: Invocation, lane_id: str) -> None:
    told, lane = 0, {}
    try:
        with _screen(hive.out) as show:
            for lane in _changes(hive.api, lane_id):
                story = lane.get("run", {}).get("story", [])
                show(lane, story[told:])
                told = len(story)
    except KeyboardInterrupt:
        note(
            f"The lane goes on. `hive lanes follow {lane_id}` shows it, "
            f"`hive lanes end {lane_id}` ends it."
        )
        raise
    if hive.out.whole_reply:
        hive.out.json(orjson.dumps(lane))
    if lane["state"] == "abandoned":
        raise Failure(f"{lane_id} was abandoned.")
    if lane["state"] == "paused" and (reason := lane.get("run", {}).get("paused")):
        raise Failure(f"{lane_id} needs you. {reason}\nGo on with `hive lanes resume {lane_id}`.")


def _changes(api: Client, lane_id: str) -> Iterator[Json]:
    while True:
        try:
            for lane in api.items(path("lanes", lane_id, "live")):
                yield lane
                run = lane.get("run", {})
                if lane["endedAt"] or run.get("paused") or run.get("step") == "finished":
                    return
        except ConnectionLost:
            # A crash leaves the discovery file behind; `hive stop` does not, and is to be obeyed.
            if not api.home.discovery.exists():
                raise Failure(f"Hive was stopped. {lane_id} goes on when it next starts.") from None


@contextmanager
def _screen(out: Output) -> Iterator[Show]:
    if out.machine or not out.terminal:
        waiting: set[str] = set()

        def print_lines(lane: Json, new: list[Json]) -> None:
            if out.machine and not out.whole_reply:
                out.json(orjson.dumps(lane))
            elif not out.machine:
                lines = [(each["at"], each["text"]) for each in new]
                out.table((), lines if "run" in lane else [(lane["updatedAt"], lane_line(lane))])
            asking = set(_approvals(lane))
            for line in sorted(asking - waiting):
                note(line)
            waiting.clear()
            waiting.update(asking)

        yield print_lines
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    with Live(console=Console(no_color=not out.coloured), refresh_per_second=8) as live:

        def draw(lane: Json, new: list[Json]) -> None:
            for each in new:
                live.console.print(
                    Text.assemble(
                        (f"{out.clock(each['at'])[-8:]}  ", "dim"), one_line(each["text"])
                    )
                )
            live.update(_panel(lane), refresh=True)

        yield draw


def _approvals(lane: Json) -> list[str]:
    return [
        f"{agent['statusMessage']}. See `hive agents attach {agent['name']}`."
        for agent in lane.get("run", {}).get("agents", [])
        if agent["status"] == "waiting"
    ]


def _panel(lane: Json) -> "RenderableType":
    from rich.console import Group
    from rich.panel import Panel
    from rich.spinner import Spinner
    from rich.table import Table
    from rich.text import Text

    run = lane.get("run", {})
    busy = lane["state"] == "active" and run.get("step") != "finished"
    cards = Table.grid(padding=(0, 1), expand=True)
    cards.add_column(width=1)
    cards.add_column(no_wrap=True)
    cards.add_column(ratio=1, no_wrap=True)
    cards.add_column(justify="right", no_wrap=True)
    for card in lane["cards"]:
        current = busy and card["number"] == run.get("card", lane["current"])
        cards.add_row(
            Spinner("dots")
            if current
            else Text("✓" if card["column"] in ("passed", "done") else ""),
            Text(f"#{card['number']}", "bold"),
            Text(one_line(card["title"] or "")),
            Text(card_state(card), _COLOURS.get(card["column"], "dim")),
        )
    agents = ", ".join(f"{each['name']}: {each['status']}" for each in run.get("agents", []))
    lines = [
        Text(one_line(agents), "dim"),
        *(Text(one_line(each), "yellow") for each in _approvals(lane)),
    ]
    title = Text(f"{lane['id']}: {run['step'] if busy and run else lane['state']}")
    return Panel(Group(cards, *lines), title=title, title_align="left", border_style="dim")
