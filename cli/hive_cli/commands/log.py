from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import orjson
import typer

from hive.domain.requests import card_number
from hive.domain.rules import register_events
from hive.domain.wording import counted
from hive.errors import Conflict, Failure
from hive.log.codec import to_json
from hive.log.events import Record
from hive.log.export import read_file
from hive.log.filters import LogFilter
from hive.times import parse_when, wall_clock
from hive_cli.declare import command, group
from hive_cli.exporting import checked_target, replacing
from hive_cli.invocation import Invocation
from hive_cli.log_view import print_events
from hive_cli.output import Output, note

app = group("log", "What happened: list, replay, verify and export the events.", default="list")

File = Annotated[Path | None, typer.Option("--file", help="Read an export; no daemon is needed.")]
WHEN = "A log position, a time, or an age such as 2h."

_ON_A_TERMINAL = 50


@command(app, "list")
def list_events(
    hive: Invocation,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Go on printing new events.")
    ] = False,
    card: Annotated[str | None, typer.Option(metavar="N", help="Only this card's.")] = None,
    chat: Annotated[str | None, typer.Option(help="Only this conversation's.")] = None,
    kind: Annotated[
        list[str] | None, typer.Option("--type", help="Such as card.moved, or card.")
    ] = None,
    actor: Annotated[str | None, typer.Option(help="Only by someone whose name has this.")] = None,
    since: Annotated[str | None, typer.Option(metavar="WHEN", help=WHEN)] = None,
    limit: Annotated[
        int | None, typer.Option("--limit", "-n", min=0, help="Only the newest N.")
    ] = None,
    file: File = None,
) -> None:
    """List events, oldest first. With no filter, a terminal gets the newest 50."""
    out = hive.out
    if (
        limit is None
        and out.terminal
        and not (out.machine or card or chat or kind or actor or since)
    ):
        limit = _ON_A_TERMINAL
    if file:
        hive.process.require_own()
        if follow:
            raise typer.BadParameter("A file can't be followed.")
        start = parse_when(since, wall_clock()) if since else None
        chosen = LogFilter(
            card_number(card) if card else None, tuple(kind or ()), start, chat, actor
        )
        records: Iterable[Record] = filter(chosen.matches, _read(file))
        _print_file(out, records if limit is None else deque(records, limit))
        return
    query = {
        "card": card,
        "chat": chat,
        "type": kind,
        "actor": actor,
        "since": since,
        "limit": limit,
    }
    if out.whole_reply and not follow:
        out.json(hive.api.get("/log", **query))
        return
    for batch in hive.api.batches("/log/stream", follow=follow, **query):
        if out.machine:
            out.json(*batch)
        else:
            print_events(out, map(orjson.loads, batch))


@command(app)
def replay(
    hive: Invocation,
    file: File = None,
    to: Annotated[str | None, typer.Option(metavar="WHEN", help=f"Stop there. {WHEN}")] = None,
) -> None:
    """Fold the log from nothing, and say what it comes to. It starts no agent."""
    if file is None:
        hive.out.reply(
            hive.api.get("/log/replay", to=to), lambda found: print_replay(hive.out, found)
        )
        return
    hive.process.require_own()
    from hive.engine.replay import replay as fold_and_summarise

    summary = fold_and_summarise(lambda: _read(file), parse_when(to, wall_clock()) if to else None)
    hive.out.data(summary, lambda found: print_replay(hive.out, found))


@command(app)
def verify(hive: Invocation) -> None:
    """Check the log's integrity, and that a fresh fold equals the live state."""
    reply = hive.api.get("/log/verify")
    found = orjson.loads(reply)
    words = f"OK: {counted(found['events'], 'event')}, digest {found['digest']}"
    hive.out.reply(reply, lambda _: hive.out.line(words if found["ok"] else "Not OK."))
    if not found["ok"]:
        raise Failure("\n".join(found["problems"]))


@command(app)
def export(
    hive: Invocation,
    file: Annotated[Path | None, typer.Argument(help="Default: stdout.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Write the whole log as JSON Lines. It holds every card and chat, and no token."""
    if file is None or str(file) == "-":
        for batch in hive.api.batches("/log/export"):
            hive.out.json(*batch)
        return
    hive.process.require_own()
    target = checked_target(file, hive.api.home)
    if target.exists() and not force:
        raise Conflict(f"{file} exists. Pass --force to replace it.")
    lines = 0
    with replacing(target) as written:
        for chunk in hive.api.chunks("/log/export"):
            written.write(chunk)
            lines += chunk.count(b"\n")
    words = f"Wrote {counted(lines - 1, 'event')} to {file}."
    hive.out.data({"file": str(file), "events": lines - 1}, lambda _: note(words))


def print_replay(out: Output, summary: Any) -> None:
    boards = (
        (
            each["name"],
            ", ".join(f"{count} {shelf}" for shelf, count in each["cards"].items() if count),
        )
        for each in summary["workspaces"]
    )
    out.fields(
        [
            ("Events", summary["events"]),
            *(("Board", f"{name}: {cards or 'no cards'}") for name, cards in boards),
            ("Conversations", summary["conversations"]),
            ("Digest", summary["digest"]),
        ]
    )


def _read(file: Path) -> Iterator[Record]:
    register_events()
    return read_file(Path("/dev/stdin") if str(file) == "-" else file)


def _print_file(out: Output, records: Iterable[Record]) -> None:
    events = map(to_json, records)
    if out.whole_reply:
        out.json(orjson.dumps(list(events)))
        return
    while batch := list(islice(events, 256)):
        if out.machine:
            out.json(*map(orjson.dumps, batch))
        else:
            print_events(out, batch)
