from datetime import datetime
from typing import Annotated

import trio
from pydantic import Field

from hive.domain.agents.model import Agent
from hive.domain.notes import editing, views
from hive.domain.notes.events import note_tag
from hive.domain.notes.handovers import create_handover, handovers
from hive.domain.notes.model import revision_of
from hive.domain.notes.ownership import HANDOVERS
from hive.domain.notes.paths import note_path
from hive.domain.requests import NotBlank, Request
from hive.domain.transaction import Transaction
from hive.errors import Invalid
from hive.runtime.notes import SharedFolder
from hive.server.call import HERE, Call, Json
from hive.server.table import READERS, USER_ONLY, WRITERS, route

Revision = Annotated[str, Field(max_length=64), NotBlank]


class AtPath(Request):
    path: Annotated[str, NotBlank]


class AtRevision(AtPath):
    revision: Revision | None = None


class NewContent(Request):
    content: str
    append: bool = False
    expected_revision: Revision | None = None


class OfProject(Request):
    project: str | None = None


class NewHandover(OfProject):
    title: Annotated[str, Field(max_length=200), NotBlank]
    content: Annotated[str, NotBlank]
    agent: str | None = None
    agent_project: str | None = None


@route("GET", "/v1/shared", READERS)
async def list_notes(call: Call) -> list[Json]:
    """The tree of shared notes."""
    await _folder(call).refresh()
    return views.tree(call.workspace)


@route("GET", "/v1/shared/file", READERS)
async def read_note(call: Call, query: AtRevision) -> Json:
    """A note, as it is or as it was at `revision`."""
    path = await _refreshed(call, query.path)
    if query.revision:
        records = call.node.engine.log.read(tag=note_tag(call.workspace.id, path))
        content = await trio.to_thread.run_sync(views.content_at, records, path, query.revision)
    else:
        content = editing.existing_note(call.workspace, path).content
    return {"path": path, "content": content, "revision": revision_of(content)}


@route("GET", "/v1/shared/history", READERS)
async def note_history(call: Call, query: AtPath) -> list[Json]:
    """Every change to a note, oldest first, also once it is deleted."""
    path = await _refreshed(call, query.path)
    records = call.node.engine.log.read(tag=note_tag(call.workspace.id, path))
    changes = await trio.to_thread.run_sync(views.history, records)
    if not changes:
        editing.existing_note(call.workspace, path)
    return changes


@route("PUT", "/v1/shared/file", WRITERS)
async def write_note(call: Call, new: NewContent) -> Json:
    """Create, replace or append to the note that the query's `path` names."""
    if new.given("expected_revision") and new.expected_revision is None:
        raise Invalid("expectedRevision: give the revision that you read, or leave it out.")
    if not (given := call.query.get("path")):
        raise Invalid("Name the note in the query: ?path=conventions.md.")
    path, folder = note_path(call.workspace, given[-1]), _folder(call)

    def write(tx: Transaction) -> str:
        return editing.write_note(
            tx, call.workspace, path, new.content, append=new.append, expected=new.expected_revision
        )

    async with folder.changing(path):
        folder.files.require_writable(path)
        revision = await call.write(write)
    return {"ok": True, "path": path, "revision": revision}


@route("DELETE", "/v1/shared/file", USER_ONLY)
async def delete_note(call: Call, query: AtPath) -> Json:
    """Delete a note. Its revisions stay in the log."""
    path = note_path(call.workspace, query.path)
    async with _folder(call).changing(path):
        await call.write(lambda tx: editing.delete_note(tx, call.workspace, path))
    return {"ok": True, "path": path}


@route("GET", "/v1/shared/handovers", READERS)
async def list_handovers(call: Call, query: OfProject) -> list[Json]:
    """A project's handovers, or all of them, newest first."""
    project = call.project(query.project).id if query.project else None
    await _folder(call).refresh()
    workspace = call.workspace
    return [
        {"path": path, "modified": workspace.notes[path].modified}
        for path in handovers(workspace, project)
    ]


@route("POST", "/v1/shared/handovers", WRITERS)
async def write_handover(call: Call, new: NewHandover) -> Json:
    """Write a dated handover, and tell the user."""
    project = call.project(new.project or HERE).id
    folder, zone = _folder(call), datetime.now().astimezone().tzinfo

    def write(tx: Transaction) -> str:
        workspace, author = call.workspace, _author(call, new, project)
        return create_handover(
            tx, workspace, workspace.projects[project], new.title, new.content, author, zone
        )

    async with folder.changing():
        folder.files.require_writable(f"{HANDOVERS}/.new")
        path = await call.write(write)
    return {"ok": True, "path": views.absolute(call.workspace, path), "relPath": path}


def _folder(call: Call) -> SharedFolder:
    return call.node.notes.folder(call.workspace.id)


async def _refreshed(call: Call, given: str) -> str:
    await _folder(call).refresh(path := note_path(call.workspace, given))
    return path


def _author(call: Call, new: NewHandover, project: str) -> Agent | None:
    """An agent's token signs as that agent, whatever the body says."""
    workspace = call.workspace
    if call.caller.reader:
        return workspace.agents[call.caller.reader]
    if not new.agent:
        return None
    home = workspace.project(new.agent_project).id if new.agent_project else project
    return workspace.agent(home, new.agent)
