"""The Assistant's tools. What it is offered follows its level; the API enforces it."""

from dataclasses import replace

import orjson

from hive_cli.agent_options import agent_path
from hive_cli.client import HERE, Client, given, path
from hive_cli.mcp import board, coordination, notes, projects  # noqa: F401 (they fill TOOLS)
from hive_cli.mcp.tools import (
    NUMBER,
    SWITCH,
    TEXT,
    TOOLS,
    Json,
    Tool,
    list_of,
    offset_in,
    one_of,
    page,
    tools_of,
)

_LOOKING: dict[str, Tool] = {}
_SETTING: dict[str, Tool] = {}
_DIRECTING: dict[str, Tool] = {}
_CREATING: dict[str, Tool] = {}
looking, setting, directing, creating = map(tools_of, (_LOOKING, _SETTING, _DIRECTING, _CREATING))

_AGENT = {"project": TEXT, "agent": TEXT}
_AGENT_SETTINGS = {
    "name": TEXT,
    "provider": TEXT,
    "model": TEXT,
    "mode": TEXT,
    "mcpServers": list_of(TEXT),
}
_WITH_PROJECT = ("hive_list_tasks", "hive_update_task", "hive_lane")


def assistant_tools(control: str, *, settings: bool) -> dict[str, Tool]:
    tools = {name: each for name, each in TOOLS.items() if name != "hive_merge_slot"}
    for name in _WITH_PROJECT:
        taken = {key: v for key, v in tools[name].schema["properties"].items() if key != "review"}
        schema = tools[name].schema | {"properties": taken | {"project": TEXT}}
        tools[name] = replace(tools[name], schema=schema)
    about = "Change, move or comment on a card. Lists replace; an empty blocked or agent clears it."
    tools["hive_update_task"] = replace(
        tools["hive_update_task"], description=f"{about} decision records what the user decided."
    )
    tools |= _LOOKING | (_SETTING if settings else {})
    tools |= _DIRECTING if control in ("agents", "projects") else {}
    return tools | (_CREATING if control == "projects" else {})


@looking()
def hive_list_providers(api: Client, arguments: Json) -> str:
    """List the providers that agents can run on, with their models and modes."""

    def line(row: Json) -> str:
        models, modes = (", ".join(e["value"] for e in row[k]) for k in ("models", "modes"))
        state = row["problem"] or f"models: {models or 'any'}; modes: {modes or 'none'}"
        return f"{row['id']}{' (default)' * row['isDefault']}: {state}"

    return "\n".join(map(line, api.read("/providers")))


@looking(project=TEXT, agent=TEXT, detail=SWITCH)
def hive_agent_activity(api: Client, arguments: Json) -> str:
    """What an agent, or each of a project's, is doing and last said, as JSON."""
    project, agent = arguments.get("project") or HERE, arguments.get("agent")
    names = [agent] if agent else [e["id"] for e in api.read(path("projects", project))["agents"]]
    query = given(detail=arguments.get("detail"))
    found = (api.get(agent_path(project, name, "activity"), **query).decode() for name in names)
    return "\n".join(found) or "It has no agents."


@looking(query=TEXT, scope=one_of("app", "workspace", "project"), project=TEXT, offset=NUMBER)
def hive_list_settings(api: Client, arguments: Json) -> str:
    """List Hive's settings, a line each. project adds that project's own."""
    offset = offset_in(arguments)
    lines = (
        f"{row['id']} = {row['value']}{' (user only)' * ('readOnly' in row)}: {row['desc']}"
        for row in api.read("/settings", **arguments)
    )
    return page("\n".join(lines), offset) or "No setting matches."


@looking({"id": TEXT}, project=TEXT)
def hive_read_setting(api: Client, arguments: Json) -> str:
    """One setting in full, with what it takes, as JSON."""
    return api.get(path("settings", arguments.pop("id")), **arguments).decode()


@setting(
    {"id": TEXT, "value": {"type": ["string", "integer", "boolean", "object", "null"]}},
    project=TEXT,
)
def hive_update_setting(api: Client, arguments: Json) -> str:
    """Change a setting that the user asked you to. null restores its default."""
    change = orjson.loads(api.patch(path("settings", arguments.pop("id")), arguments))
    later = f" It applies {change['restart']}." if "restart" in change else ""
    return f"{change['id']}: {change['old']} → {change['new']}.{later}"


@directing({"project": TEXT})
def hive_activate_project(api: Client, arguments: Json) -> str:
    """Mark a project as being worked on. It starts nothing."""
    return f"{_post(api, path('projects', arguments['project'], 'activate'))['name']} is active."


@directing(
    {"project": TEXT},
    **_AGENT_SETTINGS,
    worktree=SWITCH,
    branch=TEXT,
    base=TEXT,
    existingWorktree=TEXT,
    start=SWITCH,
    prompt=TEXT,
)
def hive_add_agent(api: Client, arguments: Json) -> str:
    """Add an agent. worktree gives it a git branch and folder of its own. prompt starts it."""
    added = _post(api, path("projects", arguments.pop("project"), "agents"), arguments)
    agent = added["agent"]
    on = f", on {agent['branch']}" if agent["branch"] else ""
    state = f"It didn't start: {added['startError']}" if "startError" in added else ""
    said = f"Added {agent['name']} ({agent['provider']}) to {added['project']}{on}."
    return f"{said} {state or 'It is ' + agent['status'] + '.'}"


@directing(_AGENT, **_AGENT_SETTINGS)
def hive_update_agent(api: Client, arguments: Json) -> str:
    """Change an agent from its next start. An empty text clears a choice."""
    return f"Changed {orjson.loads(api.patch(_route(arguments), arguments))['name']}."


@directing(_AGENT, resume={"type": ["boolean", "string"]}, prompt=TEXT)
def hive_start_agent(api: Client, arguments: Json) -> str:
    """Start a stopped agent. resume continues its last conversation, or the one with that id."""
    return f"Started {_post(api, _route(arguments, 'start'), arguments)['agent']}."


@directing(_AGENT, reason=TEXT)
def hive_stop_agent(api: Client, arguments: Json) -> str:
    """Stop an agent. If it is busy the user is asked first, and shown your reason."""
    stopped = _post(api, _route(arguments, "stop"), arguments)
    return "Stopped." if stopped["wasRunning"] else "It was not running."


@directing(_AGENT | {"text": TEXT}, newConversation=SWITCH)
def hive_prompt_agent(api: Client, arguments: Json) -> str:
    """Give an idle agent a task. For a card use hive_start_task."""
    return f"Gave it the task {_post(api, _route(arguments, 'prompt'), arguments)['id']}."


@directing(_AGENT, text=TEXT, card=NUMBER, cancel=SWITCH)
def hive_message_agent(api: Client, arguments: Json) -> str:
    """Leave a message for a running agent, busy or not. With card, it is dropped if that card
    moves on first. cancel takes back its unread messages."""
    sent = _post(api, _route(arguments, "message"), arguments)
    if "cancelled" in sent:
        return f"Cancelled {sent['cancelled']}."
    return f"Left {sent['id']}. It is {sent['status']}."


@directing({"project": TEXT, "from": TEXT, "to": TEXT}, handover=SWITCH)
def hive_hand_over(api: Client, arguments: Json) -> str:
    """Have one agent write a handover and another pick it up. handover false uses the latest."""
    return str(
        _post(api, path("projects", arguments.pop("project"), "handover"), arguments)["note"]
    )


@directing({"number": NUMBER}, agent=TEXT, note=TEXT, worktree=SWITCH, name=TEXT, provider=TEXT)
def hive_start_task(api: Client, arguments: Json) -> str:
    """Give a card to a stopped or idle agent and move it to doing. With no agent, adds one."""
    route = path("tasks", arguments.pop("number"), "start")
    started = _post(api, route, arguments | {"reply": "short"})
    new = ", a new agent" if started["added"] else ""
    return f"Started #{started['card']['number']} on {started['agent']}{new}."


@creating({"name": TEXT})
def hive_create_project(api: Client, arguments: Json) -> str:
    """Create a project: an empty folder in the workspace."""
    return f"Created {_post(api, '/projects', arguments)['path']}."


def _route(arguments: Json, *rest: str) -> str:
    return agent_path(arguments.pop("project"), arguments.pop("agent"), *rest)


def _post(api: Client, route: str, body: Json | None = None) -> Json:
    reply: Json = orjson.loads(api.post(route, body))
    return reply
