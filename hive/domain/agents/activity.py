"""What one agent is doing: a bounded glimpse of its conversation."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from hive.domain.agents.locks import locked_files
from hive.domain.agents.model import Agent, Session
from hive.domain.agents.status import TURN_OVER
from hive.domain.callers import USER
from hive.domain.deliveries.inbox import deliveries_view
from hive.domain.wording import cut
from hive.domain.workspace import Workspace
from hive.times import millis

Json = dict[str, Any]

_DOORBELL = "[Hive] New in your inbox"
_TELLING_INPUTS = ("command", "cmd", "file_path", "filePath", "path", "pattern", "url", "query")


@dataclass(frozen=True, slots=True)
class _Limits:
    task: int
    reply: int
    tools: int
    summary: int
    deliveries: int


_BRIEF, _DETAILED = _Limits(300, 500, 3, 100, 5), _Limits(2000, 3000, 10, 200, 20)


@dataclass(slots=True)
class _Work:
    task: str | None = None
    reply: str | None = None
    typed_at: str | None = None
    steps: list[Json] = field(default_factory=list)
    """Since the task, newest first."""


def activity(
    workspace: Workspace, agent: Agent, turns: Iterable[Json], now: int, *, detail: bool
) -> Json:
    """`turns` come newest first, and are read only back to the agent's task."""
    limits, work = _DETAILED if detail else _BRIEF, _work(workspace, agent, turns)
    calls = [step for step in work.steps if step["type"] == "tool"]
    failed = {step["call"] for step in work.steps if step.get("failed")}
    view: Json = {
        "toolCalls": len(calls),
        "recentTools": [
            {
                "tool": call["tool"],
                "summary": cut(_summary(call["input"]), limits.summary),
                "failed": call["call"] in failed,
            }
            for call in reversed(calls[: limits.tools])
        ],
        "lockedFiles": locked_files(workspace, agent),
        "userTypedSecondsAgo": work.typed_at and max(0, now - millis(work.typed_at)) // 1000,
    }
    texts = (("currentTask", work.task, limits.task), ("latestReply", work.reply, limits.reply))
    for name, text, most in texts:
        view[name] = text and cut(text, most)
        if text and len(text) > most:
            view.setdefault("clipped", {})[name] = len(text)
    if detail:
        view["runtime"] = agent.session and _runtime(agent.session)
    if workspace.mail.of(agent.id):
        view["inbox"] = deliveries_view(workspace, agent.id, limits.deliveries, now)
    return view


def _work(workspace: Workspace, agent: Agent, turns: Iterable[Json]) -> _Work:
    """A doorbell says nothing of the task, so the delivery that it names stands for it."""
    work = _Work()
    tasks = {
        each.id: each.text
        for each in workspace.mail.of(agent.id)
        if each.kind in ("task", "handover") and not each.ended
    }
    if agent.last_external:
        return _Work(next(reversed(tasks.values()), None))
    for turn in turns:
        if turn["by"] == USER.name:
            work.typed_at = work.typed_at or turn["at"]
        if turn["outcome"] == "queued":
            continue
        work.steps += reversed(turn["items"])
        work.task = turn["prompt"]
        if work.task and work.task.startswith(_DOORBELL):
            named = reversed(re.findall(r"\bm\d+\b", work.task))
            work.task = next((tasks[each] for each in named if each in tasks), None)
        if work.task:
            break
    work.reply = next((step["text"] for step in work.steps if step["type"] == "text"), None)
    return work


def _summary(given: object) -> str:
    if isinstance(given, dict):
        telling = next((given[name] for name in _TELLING_INPUTS if name in given), None)
        given = telling or ", ".join(f"{name}: {value}" for name, value in given.items())
    return " ".join(str(given or "")[:1000].split())


def _runtime(session: Session) -> Json:
    status = session.status
    turn = "over" if status in (*TURN_OVER, "signin") else "running"
    asks = "question" if (session.message or "").endswith("has a question") else "waiting"
    return {
        "lifecycle": status if status in ("starting", "signin") else "running",
        "turn": "none" if status in ("starting", "ready") else turn,
        "maintenance": None,
        "attention": asks if status == "waiting" else None,
        "composer": "free",
        "backgroundTasks": session.background_tasks,
    }
