from typing import Annotated

import orjson
import typer

from hive_cli.client import given
from hive_cli.declare import command, group
from hive_cli.invocation import Invocation
from hive_cli.output import note, one_line

app = group()


@command(app)
def console(
    hive: Invocation,
    agent: Annotated[str | None, typer.Argument(help="Without one: Hive's own events.")] = None,
    project: Annotated[str | None, typer.Option(help="The agent's project.")] = None,
    assistant: Annotated[bool, typer.Option("--assistant", help="The Assistant.")] = False,
    kinds: Annotated[
        list[str] | None, typer.Option("--kind", help="Only these, such as api or transcript.")
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Show each event's payload.")] = False,
) -> None:
    """Follow what passes between a session and Hive, redacted. A pipe gets JSON lines."""
    out, source = hive.out, "assistant" if assistant else None if agent else "hive"
    query = given(agent=agent, project=project, source=source, kinds=kinds and ",".join(kinds))
    for event in hive.api.items("/console/live", **query):
        if "source" in event:
            note(f"Capturing {event['source']['label']}. Ctrl+C ends it.")
        elif out.machine or not out.terminal:
            out.json(orjson.dumps(event))
        else:
            out.text(f"{event['seq']:>5} {out.clock(event['at'])}  ", "dim")
            out.text(f"{event['kind']:<11}", "cyan")
            made = f" → {status}" if (status := event["made"].get("status")) else ""
            out.line(one_line(f"{event['name']}  {event['summary']}{made}"))
            if full:
                out.line(f"      {orjson.dumps(event['raw']).decode()}", "dim")
