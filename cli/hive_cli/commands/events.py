import time
from collections.abc import Iterator
from typing import Annotated, Any

import orjson
import typer

from hive_cli.client import Client
from hive_cli.declare import command, group
from hive_cli.invocation import Invocation
from hive_cli.output import note, one_line

app = group()


@command(app)
def events(
    hive: Invocation,
    kinds: Annotated[
        list[str] | None, typer.Option("--type", help="Only these, such as session-status.")
    ] = None,
) -> None:
    """Follow the event stream. A pipe gets one JSON object a line."""
    out, wanted = hive.out, {each.lower() for each in kinds or ()}
    for data in _stream(hive.api, announce=out.terminal):
        event = orjson.loads(data)
        if wanted and event["type"] not in wanted:
            continue
        if out.machine or not out.terminal:
            out.json(data)
        else:
            out.text(f"{time.strftime('%H:%M:%S')}  ", "dim")
            out.text(f"{event['type']:<20}", "cyan")
            out.line(one_line(_summary(event)))


def _stream(api: Client, announce: bool) -> Iterator[bytes]:
    for batch in api.batches("/events"):
        for line in batch:
            if line.startswith(b"data: "):
                yield line.removeprefix(b"data: ")
            elif line == b": connected" and announce:
                note("Connected. Ctrl+C ends it.")


def _summary(event: dict[str, Any]) -> str:
    match event:
        case {"state": {"agentName": name, "status": status}}:
            return f"{name}: {status}"
        case {"notice": {"title": title}}:
            return str(title)
        case {"runs": runs}:
            return ", ".join(f"{run['title']} ({run['state']})" for run in runs[:3])
    return " ".join(f"{name}={value}" for name, value in event.items() if name != "type")
