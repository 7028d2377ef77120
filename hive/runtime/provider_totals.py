"""The providers' own reported usage, summed over the sessions that were active in a range."""

from collections import defaultdict
from typing import Any

import trio

from hive.domain.agents import usage
from hive.domain.agents.sessions import speaker
from hive.engine.engine import Engine
from hive.runtime.metric_report import Selection
from hive.times import iso

Json = dict[str, Any]

_SUMS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")


async def provider_totals(engine: Engine, selection: Selection, start: int, end: int) -> list[Json]:
    groups: dict[tuple[str, str], list[Json]] = defaultdict(list)
    first, last = iso(start), iso(end)
    for session in list(engine.state.conversations.values()):
        role = "agent" if session.project else "assistant"
        if (
            session.agent
            and session.workspace == selection.workspace
            and session.created_at <= last
            and session.updated_at >= first
            and selection.project in (None, session.project or "")
            and selection.role in (None, role)
            and selection.provider in (None, session.provider)
        ):
            records = engine.log.read(tag=session.id, kinds=usage.KINDS)
            used = usage.usage_view(engine.state, session, records, days=False)
            running = speaker(engine.state, session) is not None
            groups[session.provider, role].append(used | {"running": running})
            await trio.lowlevel.checkpoint()
    return [
        {"provider": provider, "role": role} | _summed(sessions)
        for (provider, role), sessions in sorted(groups.items())
    ]


def _summed(sessions: list[Json]) -> Json:
    known = [each for each in sessions if any(each[name] for name in _SUMS)]
    costs = [each["costUsd"] for each in known if each["costUsd"] is not None]
    contexts = [each["contextTokens"] for each in sessions if each["contextTokens"]]
    windows = [each["contextWindow"] for each in sessions if each["contextWindow"]]
    return {
        "sessions": len(sessions),
        "running": sum(each["running"] for each in sessions),
        "unknown": len(sessions) - len(known),
        **{name: sum(each[name] for each in known) for name in _SUMS},
        "costUsd": round(sum(costs), 6) if costs else None,
        "costUnknown": len(sessions) - len(costs),
        "contextSessions": len(contexts),
        "contextAvgTokens": round(sum(contexts) / len(contexts)) if contexts else None,
        "contextMaxTokens": max(contexts, default=None),
        "contextWindow": max(windows, default=None),
    }
