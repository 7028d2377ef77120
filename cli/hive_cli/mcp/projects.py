from hive_cli.client import HERE, Client, path
from hive_cli.mcp.tools import NUMBER, SWITCH, TEXT, Json, offset_in, page, tool


@tool(offset=NUMBER)
def hive_list_projects(api: Client, arguments: Json) -> str:
    """List the workspace's projects, with their agents' statuses."""
    lines = (
        f"{project['name']}: "
        + (
            ", ".join(f"{each['name']} ({each['status']})" for each in project["agents"])
            or "no agents"
        )
        for project in api.read("/projects", view="short")
    )
    return page("\n".join(lines), offset_in(arguments)) or "No projects."


@tool(project=TEXT)
def hive_project_status(api: Client, arguments: Json) -> str:
    """One project and its agents, as JSON. Default: your own."""
    return api.get(path("projects", arguments.get("project") or HERE)).decode()


@tool(project=TEXT, sessionId=TEXT, days=SWITCH)
def hive_session_usage(api: Client, arguments: Json) -> str:
    """A session's tokens and cost. Default: your own."""
    route = path("projects", arguments.pop("project", None) or HERE, "usage")
    return api.get(route, **{"days": False} | arguments).decode()
