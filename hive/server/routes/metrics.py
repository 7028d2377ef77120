from typing import Annotated, Any, Literal

import trio
from pydantic import Field, ValidationError

from hive.domain.requests import AnyCase, R, Request
from hive.errors import Forbidden, Invalid
from hive.runtime.metric_report import NOT_MEASURED, Selection, Totals, coverage
from hive.runtime.metrics import OTHER
from hive.runtime.provider_totals import provider_totals
from hive.server.call import Call, Json
from hive.server.forwarding import home_workspace
from hive.server.table import READERS, route
from hive.times import DAY, iso, millis

_TOOLS = """list_projects project_status session_usage list_shared_notes read_shared_note
write_shared_note read_latest_handover create_handover notify inbox list_skills list_tasks read_task
create_task update_task update_tasks reorder_tasks wait_for_tasks wait_for_agents merge_slot lane
console list_providers agent_activity list_settings read_setting update_setting activate_project
add_agent update_agent start_agent stop_agent prompt_agent message_agent hand_over start_task
create_project"""
TOOL_NAMES = frozenset(f"hive_{each}" for each in _TOOLS.split())
"""The only ones that may be a label."""

Size = Annotated[int, Field(ge=0, le=10**9)]


class MetricsQuery(Request):
    scope: Annotated[Literal["workspace", "project"], AnyCase] = "workspace"
    project: str | None = None
    start: Annotated[str | None, Field(alias="from")] = None
    to: str | None = None
    trend: bool = False
    role: Annotated[Literal["user", "agent", "assistant", "api", "viewer"], AnyCase] | None = None
    provider: Annotated[str, AnyCase] | None = None
    own: bool = False


class ToolCall(Request):
    tool: str
    mode: Literal["compact", "detail"]
    ok: bool
    chars: Size
    bytes: Size
    ms: Annotated[float, Field(ge=0, le=DAY)]


class ToolCatalog(Request):
    tools: Size
    tools_bytes: Size


class ToolReport(Request):
    calls: Annotated[list[Any], Field(max_length=50, default_factory=list)]
    catalog: Any = None


@route("GET", "/v1/metrics", READERS)
async def read_metrics(call: Call, query: MetricsQuery) -> Json:
    """Counts, sizes and times of the API, the tools and the guidance, by default for 24 hours."""
    selection, metrics = _selection(call, query), call.node.metrics
    end = _moment(query.to, "to") if query.to else call.now
    start = _moment(query.start, "from") if query.start else max(0, end - DAY)
    if start > end:
        raise Invalid("from is later than to.")
    totals = await trio.to_thread.run_sync(Totals, metrics.rows(start, end), selection)
    workspace, stretches = call.workspace, metrics.stretches()
    projects = [selection.project] if selection.project else totals.projects()
    report: Json = {
        "scope": query.scope,
        "workspacePath": workspace.path,
        "from": iso(start),
        "to": iso(end),
        "recording": metrics.recording,
        "coverage": coverage(stretches, metrics.files.evicted_through, start, end),
        "projects": [
            {"project": workspace.projects[each].name} | totals.part(each)
            for each in projects
            if each in workspace.projects
        ],
        "providers": await provider_totals(call.node.engine, selection, start, end),
        "notMeasured": NOT_MEASURED,
        "dropped": totals.dropped(tracked=True),
    }
    if query.scope == "workspace":
        lists, reads = totals.requests("GET /v1/skills"), totals.requests("GET /v1/skills/{name}")
        report |= {
            "workspace": totals.part(""),
            "skills": {"lists": lists, "reads": reads},
            "app": totals.app()
            | {"eventStreams": call.node.feed.readers, "inFlight": metrics.in_flight},
            "droppedUntracked": totals.dropped(tracked=False),
        }
    elif totals.dropped(tracked=False):
        report["lossesUnattributed"] = True
    if query.role not in (None, "agent", "assistant"):
        report["providersNote"] = "Only agents and the Assistant have sessions."
    if query.role or query.provider or query.own:
        unnarrowed = ["api", "mcp", "catalog"] if query.provider else []
        report["filters"] = query.model_dump(include={"role", "provider", "own"})
        report["filters"] |= {"notFiltered": unnarrowed}
    return report | totals.trend(start, end, stretches) if query.trend else report


@route("POST", "/v1/metrics/mcp", frozenset({"agent", "assistant"}))
async def report_tool_calls(call: Call, report: ToolReport) -> Json:
    """For the hive MCP server: the sizes and times of its calls."""
    caller, metrics, accepted, refused = call.caller, call.node.metrics, 0, 0
    whose = (call.workspace.id, caller.project or "", caller.role)
    for entry in report.calls:
        if each := _checked(ToolCall, entry):
            key = ("mcp", *whose, each.tool if each.tool in TOOL_NAMES else OTHER, each.mode)
            metrics.add(key, (not each.ok, each.chars, each.bytes), each.ms)
            accepted += 1
        else:
            refused += 1
    if catalog := _checked(ToolCatalog, report.catalog):
        metrics.add(("catalog", *whose, "", ""), (catalog.tools, catalog.tools_bytes))
    elif report.catalog is not None:
        refused += 1
    return {"accepted": accepted, "refused": refused}


def _checked(model: type[R], entry: object) -> R | None:
    try:
        return model.model_validate(entry)
    except ValidationError:
        return None


def _selection(call: Call, query: MetricsQuery) -> Selection:
    project = "" if query.own else None
    if own := call.caller.project:
        asked = call.workspace.find_project(query.project or "")
        if query.scope != "project" or not asked or asked.id != own:
            raise Forbidden("An agent may ask only for scope=project with its own project.")
    if query.scope == "project":
        if not query.project or query.own:
            raise Invalid("scope=project takes a project, and no own.")
        project = call.project(query.project).id
    elif query.project:
        raise Invalid("project needs scope=project.")
    if query.provider and query.provider not in (known := call.node.providers.ids):
        raise Invalid(f"provider is one of {', '.join(known)}.")
    return Selection(home_workspace(call).id, project, query.role, query.provider)


def _moment(text: str, name: str) -> int:
    try:
        return max(0, millis(text.upper()))
    except (ValueError, OverflowError):
        raise Invalid(f"{name} is a time such as 2027-01-02T14:30:00Z.") from None
