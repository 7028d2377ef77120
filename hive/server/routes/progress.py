from contextlib import suppress

from hive.domain.progress import runs
from hive.domain.progress.requests import Finish, NewRun, Report
from hive.domain.requests import Request
from hive.domain.transaction import Transaction
from hive.errors import NotSaved
from hive.server.call import Call, Json
from hive.server.table import READERS, USER_ONLY, WRITERS, route

_IGNORED = {"ok": True, "ignored": True}


class Listing(Request):
    details: bool = False
    """Adds the reporters' own text, for the user alone."""


@route("GET", "/v1/progress", READERS)
async def list_runs(call: Call, query: Listing) -> Json:
    """The workspace's runs, newest first. An agent gets its own project's."""
    workspace, caller = call.workspace, call.caller
    listed = call.node.progress.listing(workspace, private=query.details and caller.role == "user")
    kept = workspace.progress.runs
    return {
        "workspacePath": workspace.path,
        "enabled": runs.enabled(call.state),
        "runs": [run for run in listed if caller.sees(kept[run["id"]].project)],
    }


@route("POST", "/v1/progress", WRITERS)
async def start_run(call: Call, new: NewRun) -> Json:
    """Start a run."""

    def start(tx: Transaction) -> Json:
        if not runs.enabled(tx.state):
            return {"id": tx.new_id("run", 8), "ignored": True}
        return {"id": call.node.progress.start(tx, call.workspace, new)}

    started: Json = await call.write(start)
    return started


@route("PATCH", "/v1/progress/{id}", WRITERS)
async def update_run(call: Call, report: Report) -> Json:
    """Say how far a run has got."""
    progress, run = call.node.progress, call.params["id"]
    if progress.ignores(run):
        return _IGNORED
    progress.update(call.workspace, call.caller, run, report)
    if runs.worth_recording(call.workspace, call.caller, call.now):
        with suppress(NotSaved):  # The tick itself needs no disk.
            await call.write(lambda tx: runs.continue_run(tx, call.workspace, run))
    return {"ok": True}


@route("POST", "/v1/progress/{id}/finish", WRITERS)
async def finish_run(call: Call, finish: Finish) -> Json:
    """End a run as passed, failed or stopped."""
    progress, run = call.node.progress, call.params["id"]

    def end(tx: Transaction) -> Json:
        if progress.ignores(run):
            return _IGNORED
        progress.finish(tx, call.workspace, run, finish)
        return {"ok": True}

    ended: Json = await call.write(end)
    return ended


@route("POST", "/v1/progress/{id}/dismiss", USER_ONLY)
async def dismiss_run(call: Call) -> Json:
    """Move a run to Recent, ending it if it is open."""
    await call.write(lambda tx: call.node.progress.dismiss(tx, call.workspace, call.params["id"]))
    return {"ok": True}
