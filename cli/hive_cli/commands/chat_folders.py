"""The `hive chat` commands for chat folders, the Notes vault and design previews."""

import os
from contextlib import suppress
from typing import Annotated, Any

import typer

from hive.domain.wording import counted
from hive.errors import Conflict, Failure
from hive_cli.chat_options import Chat
from hive_cli.client import path
from hive_cli.declare import Yes, command, group
from hive_cli.invocation import Invocation
from hive_cli.output import note

app = group()
folders = group("folders", "The folders that chats work in.", default="list")
app.add_typer(folders)


@command(folders, "list")
def list_folders(hive: Invocation) -> None:
    """List the Notes vault, the named folders, and the other folders that chats use."""

    def render(listed: Any) -> None:
        rows = ((each["name"], each["kind"], each["chats"], each["path"]) for each in listed)
        hive.out.table(("name", "kind", "chats", "path"), rows)
        for each in listed:
            for problem in each["notReplicated"]:
                note(f"Not replicated in {each['name']}: {problem}")

    hive.out.reply(hive.api.get("/chat-folders"), render)


@command(folders)
def add(hive: Invocation, name: str) -> None:
    """Create a named folder in ~/hive-chats. A pipe gets just its path."""
    reply = hive.api.post("/chat-folders", {"name": name})
    hive.out.reply(reply, lambda new: hive.out.created(new["path"], f"{new['path']} is ready."))


@command(folders, in_place=True)
def delete(
    hive: Invocation,
    folder: Annotated[str, typer.Argument(help="Its name or its path.")],
    yes: Yes = False,
) -> None:
    """Delete a folder with everything in it, and the chats that use it."""
    is_path = os.sep in folder or folder in (".", "..")
    found = hive.api.read(path("chat-folders", os.path.realpath(folder) if is_path else folder))
    if found["undeletable"]:
        raise Conflict(found["undeletable"])
    chats = f", and its {counted(found['chats'], 'chat')}" if found["chats"] else ""
    what = f"{found['path']} with everything in it{chats}"
    hive.confirm(f"Delete {what}, for good?", yes)
    reply = hive.api.delete(path("chat-folders", found["id"]), chats=found["chats"])
    hive.out.reply(reply, lambda _: hive.out.line(f"Deleted {what}."))


@command(app, in_place=True)
def notes(
    hive: Invocation,
    containing: Annotated[str, typer.Argument(help="Only notes with this in their path.")] = "",
) -> None:
    """List the files in the Notes vault. The setting chat.notesVault says where it is."""
    from hive.runtime.chat_files import DEEPEST_WALK, MOST_WALKED, walk

    vault = hive.api.read("/chat-folders/notes")["path"]
    names, truncated = walk(vault)
    found = [
        os.path.join(vault, name)
        for name in sorted(names)
        if containing.casefold() in name.casefold() and "/." not in f"/{name}"
    ]
    empty = f"No notes in {vault}. `hive chat new --notes` starts a chat there."
    hive.out.data(found, lambda paths: hive.out.table(("note",), zip(paths), empty))
    if truncated:
        note(f"Only the first {MOST_WALKED} files, {DEEPEST_WALK} levels deep, were looked at.")


@command(app, in_place=True)
def preview(
    hive: Invocation,
    chat: Chat,
    port: Annotated[int, typer.Option(min=0, max=65535, help="Default: any free one.")] = 0,
    browser: Annotated[bool, typer.Option("--open", help="Open it in the browser.")] = False,
) -> None:
    """Serve a design chat's design/ folder on this machine, reloading as it changes."""
    from hive_cli.preview import Preview

    found = hive.api.read(path("chats", chat), turns=1)
    if not (found["design"] or os.path.isdir(f"{found['folder']}/design")):
        raise Conflict("That chat has no design/ folder. `hive chat new --design` starts one.")
    try:
        server = Preview(found["folder"], found["title"], port)
    except OSError as error:
        raise Failure(f"Can't listen on port {port}: {error.strerror}.") from error
    with server, suppress(KeyboardInterrupt):
        sentence = f"Previewing {found['folder']}/design at {server.url}\nCtrl-C stops it."
        hive.out.data({"url": server.url}, lambda _: hive.out.created(server.url, sentence))
        if browser:
            typer.launch(server.url)
        server.serve_forever()
