"""What a session has used, in all and by day, and what that would cost through the API."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from hive.domain.agents.records import SessionRecord
from hive.domain.agents.sessions import speaker
from hive.domain.conversations.events import (
    ConversationConfigured,
    ConversationCreated,
    TurnEnded,
    TurnRequested,
)
from hive.domain.conversations.model import Conversation, Usage
from hive.domain.settings.prices import price_table
from hive.domain.state import State
from hive.domain.subjects import WorkspaceEvent
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace
from hive.log.events import Record, event

Json = dict[str, Any]

KINDS = [e.kind for e in (ConversationCreated, ConversationConfigured, TurnRequested, TurnEnded)]
_TOKENS = ("inputTokens", "outputTokens", "reasoningTokens", "cacheWriteTokens", "cacheReadTokens")


@event("session.usage_counted")
class UsageCounted(WorkspaceEvent):
    """One turn's, for the event stream. An estimate is at the prices of that moment."""

    agent: str
    conversation: str
    model: str | None
    context_window: int | None
    cost: float | None
    estimated: bool

    def apply(self, workspace: Workspace, record: Record) -> None:
        kept = workspace.sessions.setdefault(self.conversation, SessionRecord())
        kept.model = self.model or kept.model
        kept.context_window = self.context_window or kept.context_window
        if self.cost is not None:
            kept.cost = round((kept.cost or 0) + self.cost, 6)
            kept.estimated |= self.estimated


def count_usage(tx: Transaction, record: Record) -> None:
    conversation, usage = tx.state.conversations[record.subject], vars(record.event)["usage"]
    if usage and (found := speaker(tx.state, conversation)):
        model = usage.get("model") or conversation.model
        cost = _cost(tx.state, conversation.provider, model, usage)
        window, estimated = usage.get("contextWindow"), "costUsd" not in usage
        counted = UsageCounted(found[1].id, conversation.id, model, window, cost, estimated)
        tx.emit(found[0].id, counted)


@dataclass(slots=True)
class _Tally:
    prompts: int = 0
    turns: list[tuple[Usage, float | None]] = field(default_factory=list)

    def view(self) -> Json:
        """A sum with an unknown part is unknown."""
        used: list[Any] = [usage for usage, _ in self.turns]
        costs = [cost for _, cost in self.turns if cost is not None]
        priced = bool(costs) and len(costs) == len(used)
        requests = [each.get("requests") for each in used]
        return {name: sum(each.get(name, 0) for each in used) for name in _TOKENS} | {
            "requests": None if None in requests else sum(requests),
            "prompts": self.prompts,
            "compactions": sum(len(each.get("compactions", ())) for each in used),
            "costUsd": round(sum(costs), 6) if priced else None,
            "costEstimated": priced and any("costUsd" not in each for each in used),
        }


def usage_view(
    state: State, conversation: Conversation, records: Iterable[Record], *, days: bool
) -> Json:
    """`records` are the conversation's, of `KINDS`, oldest first."""
    total, by_day = _Tally(), defaultdict[str, _Tally](_Tally)
    provider, chosen, latest, compactions = conversation.provider, None, Usage(), []
    for record in records:
        day = f"{datetime.fromisoformat(record.at).astimezone():%Y-%m-%d}"
        match happened := record.event:
            case ConversationCreated() | ConversationConfigured():
                provider, chosen = happened.provider, happened.model
            case TurnRequested() if happened.prompt is not None:
                total.prompts += 1
                by_day[day].prompts += 1
            case TurnEnded() if usage := happened.usage:
                turn = (usage, _cost(state, provider, usage.get("model") or chosen, usage))
                total.turns.append(turn)
                by_day[day].turns.append(turn)
                latest.update(usage)
                compactions += [{"timestamp": record.at, **c} for c in usage.get("compactions", ())]
    view = {
        "sessionId": conversation.id,
        "provider": conversation.provider,
        "model": latest.get("model") or conversation.model,
        **total.view(),
        "compactions": compactions,
        **{
            name: latest.get(name) for name in ("contextTokens", "contextWindow", "cacheTtlSeconds")
        },
        "lastActivity": conversation.updated_at,
    }
    return view | {"days": {day: each.view() for day, each in by_day.items()}} if days else view


def recache_estimate(state: State, usage: Json) -> Json | None:
    """What resuming takes once the provider's prompt cache has lapsed."""
    if not (tokens := usage["contextTokens"]):
        return None
    cost = _cost(state, usage["provider"], usage["model"], Usage(cacheWriteTokens=tokens))
    return {"tokens": tokens, "costUsd": cost and round(cost, 6)}


def _cost(state: State, provider: str, model: str | None, usage: Usage) -> float | None:
    if "costUsd" in usage:
        return usage["costUsd"]
    if not any(map(usage.get, _TOKENS)):
        return 0
    table = price_table(str(state.local.settings.get(f"{provider}.prices", "{}")))
    if (price := table.get(model or "")) is None:
        return None
    return (
        usage.get("inputTokens", 0) * price["input"]
        + usage.get("outputTokens", 0) * price["output"]
        + usage.get("cacheReadTokens", 0) * price["cachedInput"]
        + usage.get("cacheWriteTokens", 0) * price.get("cacheWrite", price["input"])
    ) / 1_000_000
