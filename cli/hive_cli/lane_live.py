"""Following a lane until it is done or needs the user, also across a crash of the daemon."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import orjson

from hive.errors import Failure
from hive_cli.client import Client, ConnectionLost, path
from hive_cli.invocation import Invocation
from hive_cli.lane_words import lane_line, needs_of
from hive_cli.output import Output, note

Json = dict[str, Any]
Show = Callable[[Json, list[Json]], None]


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
            asking = set(needs_of(lane))
            for line in sorted(asking - waiting):
                note(line)
            waiting.clear()
            waiting.update(asking)

        yield print_lines
        return
    from hive_cli.lane_panel import live_panel

    with live_panel(out) as draw:
        yield draw
