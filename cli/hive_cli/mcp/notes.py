from typing import Any

from hive.domain.notes.tree import notes_in
from hive.errors import Invalid
from hive_cli.client import HERE, Client
from hive_cli.mcp.tools import NUMBER, SWITCH, TEXT, Json, offset_in, one_of, page, tool


@tool(offset=NUMBER)
def hive_list_shared_notes(api: Client, arguments: Json) -> str:
    """List the shared notes."""
    paths = [each["relPath"] for each in notes_in(api.read("/shared"))]
    return page("\n".join(paths), offset_in(arguments)) or "No shared notes."


@tool({"path": TEXT}, offset=NUMBER)
def hive_read_shared_note(api: Client, arguments: Json) -> str:
    """Read a note and its revision."""
    return _read(api, _text(arguments, "path"), offset_in(arguments))


@tool({"path": TEXT, "content": TEXT}, append=SWITCH, expectedRevision=TEXT)
def hive_write_shared_note(api: Client, arguments: Json) -> str:
    """Write a note; with expectedRevision, only if unchanged."""
    saved = api.request("PUT", "/shared/file", arguments, {"path": _text(arguments, "path")}).json()
    return f"Saved {saved['path']} (revision {saved['revision']})."


@tool(project=TEXT, offset=NUMBER)
def hive_read_latest_handover(api: Client, arguments: Json) -> str:
    """Read the project's latest handover."""
    if not (found := api.read("/shared/handovers", project=arguments.get("project") or HERE)):
        return "This project has no handover."
    return _read(api, found[0]["path"], offset_in(arguments))


@tool({"title": TEXT, "content": TEXT}, project=TEXT)
def hive_create_handover(api: Client, arguments: Json) -> str:
    """Save a handover for the next session."""
    return f"Saved {api.request('POST', '/shared/handovers', arguments).json()['relPath']}."


@tool({"title": TEXT}, message=TEXT, level=one_of("info", "success", "warning", "error"))
def hive_notify(api: Client, arguments: Json) -> str:
    """Notify the user."""
    api.post("/notify", arguments)
    return "Notified."


def _text(arguments: Json, name: str) -> Any:
    if not isinstance(arguments[name], str):
        raise Invalid(f"{name} must be text.")
    return arguments[name]


def _read(api: Client, path: str, offset: int) -> str:
    note = api.read("/shared/file", path=path)
    return f"{note['path']} (revision {note['revision']})\n\n{page(note['content'], offset)}"
