"""Replies about what sessions do and use: activity, usage, metrics and the console."""

from typing import Any, Literal

from hive.server.reference.agent_shapes import AgentFacts, Deliveries
from hive.server.reference.shape import OPTIONAL, Ok, Shape


class ToolUse(Shape):
    tool: str
    summary: str
    failed: bool


class Runtime(Shape):
    lifecycle: Literal["starting", "running", "signin", "stopped"]
    turn: Literal["running", "over", "unknown", "none"]
    maintenance: Literal["compacting"] | None
    attention: Literal["waiting", "question"] | None
    composer: Literal["held", "free"]
    background_tasks: int


class Activity(AgentFacts):
    project: str
    agent: str
    session_name: str | None
    runtime: Runtime | None = OPTIONAL
    transcriptMB: float | None
    transcriptWarnMB: int | None
    current_task: str | None
    latest_reply: str | None
    tool_calls: int
    recent_tools: list[ToolUse]
    clipped: dict[str, int] = OPTIONAL
    locked_files: list[str]
    user_typed_seconds_ago: int | None
    inbox: Deliveries = OPTIONAL


class Tokens(Shape):
    input_tokens: int
    output_tokens: int
    reasoning_tokens: int
    cache_write_tokens: int
    cache_read_tokens: int
    requests: int | None
    cost_usd: float | None
    cost_estimated: bool


class DayUsage(Tokens):
    prompts: int
    compactions: int


class Compaction(Shape):
    timestamp: str
    trigger: str | None = OPTIONAL
    pre_tokens: int | None = OPTIONAL
    post_tokens: int | None = OPTIONAL


class Usage(Tokens):
    session_id: str
    provider: str
    title: str | None
    model: str | None
    context_tokens: int | None
    context_window: int | None
    cache_ttl_seconds: int | None
    compactions: list[Compaction]
    last_activity: str
    days: dict[str, DayUsage] = OPTIONAL


class Recache(Shape):
    tokens: int
    cost_usd: float | None


class Session(Shape):
    id: str
    name: str | None
    provider: str
    agent: str | None
    running: bool
    created_at: str
    last_activity: str
    handed_over_from: str | None
    usage: Usage
    recache: Recache | None


class HandingOver(Ok):
    note: str


class Metrics(Shape):
    """The fields of each part are not declared."""

    scope: Literal["workspace", "project"]
    workspace_path: str
    from_: str
    to: str
    recording: bool
    coverage: dict[str, Any]
    projects: list[dict[str, Any]]
    workspace: dict[str, Any] = OPTIONAL
    skills: dict[str, Any] = OPTIONAL
    app: dict[str, Any] = OPTIONAL
    providers: list[dict[str, Any]]
    not_measured: list[str]
    dropped: int
    filters: dict[str, Any] = OPTIONAL
    trend: list[dict[str, Any]] = OPTIONAL
    trend_step: Literal["hour", "day"] = OPTIONAL


class ToolCallsCounted(Shape):
    accepted: int
    refused: int


class Source(Shape):
    label: str
    kind: Literal["session", "assistant", "hive"]
    select: dict[str, str]
    provider: str = OPTIONAL
    capturing: bool
    events: int


class Sources(Shape):
    total: int
    offset: int
    sources: list[Source]


class ConsoleEvent(Shape):
    seq: int
    at: str
    kind: str
    name: str
    summary: str
    truncated: bool = OPTIONAL
    raw: Any = OPTIONAL
    made: Any = OPTIONAL


class ConsoleEvents(Shape):
    source: Source
    events: list[ConsoleEvent]
    newest: int | None
    older: int = OPTIONAL
    newer: int = OPTIONAL
    missing: list[int] = OPTIONAL
