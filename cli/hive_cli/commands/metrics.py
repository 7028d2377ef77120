from typing import Annotated, Any

import typer

from hive.errors import Invalid
from hive.times import millis, parse_when, span, wall_clock
from hive_cli.client import given
from hive_cli.declare import command, group
from hive_cli.invocation import Invocation
from hive_cli.output import Output

app = group()

Json = dict[str, Any]


@command(app)
def metrics(
    hive: Invocation,
    project: Annotated[str | None, typer.Option(help="Only this project's agents.")] = None,
    since: Annotated[str, typer.Option(help="A time, or an age such as 7d.")] = "24h",
    until: Annotated[str | None, typer.Option(help="A time or an age.")] = None,
    role: Annotated[str | None, typer.Option(help="user, api, agent, assistant or viewer.")] = None,
    provider: Annotated[str | None, typer.Option(help="Narrows launches and usage.")] = None,
    trend: Annotated[bool, typer.Option("--trend", help="Add a row an hour, or a day.")] = False,
) -> None:
    """Show what Hive's API, tools and guidance have cost, and the providers' own usage."""
    query = given(project=project, role=role, provider=provider, to=until and _time(until))
    query |= {"from": _time(since), "scope": "project" if project else "workspace"}
    report = hive.api.get("/metrics", trend=int(trend), **query)
    hive.out.reply(report, lambda each: _show(hive.out, each))


def _time(text: str) -> str:
    if isinstance(when := parse_when(text, wall_clock()), int):
        raise Invalid(f'"{text}" needs a unit, such as {text}h or {text}d.')
    return when


def _show(out: Output, report: Json) -> None:
    whole = span(millis(report["to"]) - millis(report["from"]))
    off = "" if report["recording"] else " Recording is off (sessions.recordPerformance)."
    out.line(f"Recorded for {span(report['coverage']['observedMs'])} of {whole}.{off}", "dim")
    parts = [*report["projects"], {"project": "-", **report.get("workspace", {})}]

    def series(kind: str) -> list[Json]:
        rows = [row | {"project": part["project"]} for part in parts for row in part.get(kind, ())]
        for row in rows:
            if "totalMs" in row:
                row |= {"mean": f"{row['totalMs'] / row['count']:.1f}", "max": round(row["maxMs"])}
        return sorted(rows, key=lambda row: -row["count"])

    timed = {"project": "project", "role": "role", "count": "calls", "failed": "failed"}
    timed |= {"mean": "mean ms", "max": "max ms"}
    _table(out, series("api"), {"route": "route", **timed, "responseBytes": "bytes out"})
    _table(out, series("mcp"), {"tool": "tool", "mode": "mode", **timed, "chars": "characters"})
    launches = {"provider": "provider", "project": "project", "count": "launches"}
    _table(out, series("guidance"), launches | {"guidanceBytes": "guidance bytes"})
    usage = {"provider": "provider", "role": "role", "sessions": "sessions"}
    usage |= {"inputTokens": "tokens in", "outputTokens": "tokens out", "costUsd": "USD"}
    _table(out, report["providers"], usage | {"unknown": "no usage"})
    points = [each for each in report.get("trend", ()) if each["observedMs"]]
    steps = {"start": "from", "requests": "requests", "failed": "failed"}
    _table(out, points, steps | {"toolCalls": "tool calls", "launches": "launches"})


def _table(out: Output, rows: list[Json], columns: dict[str, str]) -> None:
    if rows:
        out.line()
        out.table(tuple(columns.values()), ([row[name] for name in columns] for row in rows))
