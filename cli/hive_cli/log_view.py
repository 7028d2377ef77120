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
    lines = []
    for shown in events:
        when = f"{shown['position']:>6}  {out.clock(shown['at'])}"
        who, kind = f"{cut(one_line(shown['actor']['name']), 18):18}", f"{shown['type']:22}"
        what = cut(one_line(describe(shown)), max(20, out.width - len(when + who + kind) - 5))
        lines.append(
            f"{out.paint(when, 'dim')}  {out.paint(who, 'cyan')} {out.paint(kind, 'dim')} {what}\n"
        )
    out.raw("".join(lines).encode())


def _text(value: object) -> str:
    return value if isinstance(value, str) else orjson.dumps(value).decode()
