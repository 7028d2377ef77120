"""Events as lines of text."""

from collections.abc import Iterable
from typing import Any

import orjson

from hive.domain.board.events import CardCommented, CardCreated, CardEvent
from hive.domain.rules import register_events
from hive.domain.wording import cut, first_line
from hive.log.codec import build_event
from hive_cli.output import Output, one_line

Json = dict[str, Any]


def describe(shown: Json) -> str:
    register_events()
    event = build_event(shown["type"], shown["schema"], shown["data"])
    if isinstance(event, CardCreated):
        return f"#{event.card} {event.what()}: {event.title}"
    if isinstance(event, CardCommented):
        return f"#{event.card} Commented: {first_line(event.text, 200)}"
    if isinstance(event, CardEvent) and (what := event.what()):
        return f"#{event.card} {what}"
    pairs = ((name, value) for name, value in shown["data"].items() if value not in (None, [], ""))
    return " ".join(f"{name}={cut(_text(value), 200)}" for name, value in pairs)


def print_events(out: Output, events: Iterable[Json]) -> None:
    """Columns have fixed widths, so that batches line up as they stream."""
    if not out.terminal:
        rows = (
            (e["position"], e["at"], e["actor"]["name"], e["type"], describe(e)) for e in events
        )
        out.table((), rows)
        return
    from rich.cells import cell_len, set_cell_size

    lines, names = [], 18 if out.width >= 100 else 8
    for shown in events:
        when = f"{shown['position']:>6}  {out.clock(shown['at'])}"
        who, kind = set_cell_size(one_line(shown["actor"]["name"]), names), f"{shown['type']:22}"
        room, what = out.width - len(when + kind) - names - 4, one_line(describe(shown))
        if cell_len(what) > room:
            what = f"{set_cell_size(what, max(room - 1, 0))}…"
        lines.append(
            f"{out.paint(when, 'dim')}  {out.paint(who, 'cyan')} {out.paint(kind, 'dim')} {what}\n"
        )
    out.raw("".join(lines).encode())


def _text(value: object) -> str:
    return value if isinstance(value, str) else orjson.dumps(value).decode()
