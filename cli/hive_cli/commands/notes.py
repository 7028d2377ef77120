from pathlib import Path
from typing import Annotated, Any

import typer

from hive.domain.notes.tree import notes_in
from hive.errors import NotFound
from hive_cli.client import HERE, given
from hive_cli.declare import ProjectOption, command, group
from hive_cli.invocation import Invocation

app = group("notes", "Shared notes and handovers, kept in .hive/shared.", default="list")

NotePath = Annotated[str, typer.Argument(metavar="PATH", help="Relative to .hive/shared.")]
Text = Annotated[str | None, typer.Argument(help="The text, or - for stdin.")]
File = Annotated[Path | None, typer.Option("--file", help="Take the text from this file.")]
Expected = Annotated[
    str | None,
    typer.Option(
        "--expect", metavar="REVISION", help="Only if the note is still at this revision."
    ),
]


@command(app, "list")
def list_notes(hive: Invocation) -> None:
    """List the notes."""

    def render(tree: Any) -> None:
        rows = ((each["relPath"], hive.out.when(each["modified"])) for each in notes_in(tree))
        hive.out.table(("note", "changed"), rows, "No notes yet. Add one with `hive notes write`.")

    hive.out.reply(hive.api.get("/shared"), render)


@command(app)
def show(
    hive: Invocation,
    path: NotePath,
    revision: Annotated[str | None, typer.Option(help="As it was at this revision.")] = None,
) -> None:
    """Print a note."""

    def render(note: Any) -> None:
        if hive.out.terminal:
            hive.out.line(note["content"].rstrip("\r\n"))
        else:
            hive.out.raw(note["content"].encode())

    hive.out.reply(hive.api.get("/shared/file", path=path, revision=revision), render)


@command(app)
def write(
    hive: Invocation, path: NotePath, text: Text = None, file: File = None, expect: Expected = None
) -> None:
    """Create or replace a note. A pipe gets its new revision."""
    _put(hive, path, {"content": _content(hive, text, file)} | given(expectedRevision=expect))


@command(app)
def append(
    hive: Invocation, path: NotePath, text: Text = None, file: File = None, expect: Expected = None
) -> None:
    """Add to the end of a note, creating it if need be."""
    body = {"content": _content(hive, text, file), "append": True}
    _put(hive, path, body | given(expectedRevision=expect))


@command(app)
def history(hive: Invocation, path: NotePath) -> None:
    """List a note's revisions, oldest first."""

    def render(changes: Any) -> None:
        rows = ((c["revision"], hive.out.clock(c["at"]), c["change"], c["by"]) for c in changes)
        hive.out.table(("revision", "when", "change", "by"), rows)

    hive.out.reply(hive.api.get("/shared/history", path=path), render)


@command(app)
def restore(hive: Invocation, path: NotePath, revision: str) -> None:
    """Bring back an earlier revision, also of a deleted note."""
    earlier = hive.api.read("/shared/file", path=path, revision=revision)
    _put(hive, path, {"content": earlier["content"]})


@command(app)
def delete(hive: Invocation, path: NotePath) -> None:
    """Delete a note. `restore` can bring it back."""
    reply = hive.api.delete("/shared/file", path=path)
    hive.out.reply(reply, lambda deleted: hive.out.line(f"Deleted {deleted['path']}."))


@command(app)
def handover(
    hive: Invocation,
    title: str,
    text: Text = None,
    file: File = None,
    project: ProjectOption = None,
) -> None:
    """Write a dated handover for a project. A pipe gets its path."""
    body = {"title": title, "content": _content(hive, text, file)} | given(project=project)
    hive.out.reply(
        hive.api.post("/shared/handovers", body),
        lambda made: hive.out.created(made["relPath"], f"Wrote {made['path']}."),
    )


@command(app)
def handovers(
    hive: Invocation,
    project: Annotated[str | None, typer.Option("--project", "-p", help="Only its own.")] = None,
) -> None:
    """List handovers, newest first."""

    def render(found: Any) -> None:
        rows = ((each["path"], hive.out.when(each["modified"])) for each in found)
        hive.out.table(("handover", "changed"), rows, "No handovers.")

    hive.out.reply(hive.api.get("/shared/handovers", project=project), render)


@command(app)
def latest(hive: Invocation, project: ProjectOption = None) -> None:
    """Print a project's latest handover."""
    if not (found := hive.api.read("/shared/handovers", project=project or HERE)):
        raise NotFound("This project has no handover.")
    show(hive, found[0]["path"])


def _content(hive: Invocation, text: str | None, file: Path | None) -> str:
    if (content := hive.text(text, file)) is None:
        raise typer.BadParameter("Give the text, - for stdin, or --file.")
    return content if not content or content.endswith("\n") else f"{content}\n"


def _put(hive: Invocation, path: str, body: dict[str, Any]) -> None:
    def render(saved: Any) -> None:
        hive.out.created(saved["revision"], f"{saved['path']} is at revision {saved['revision']}.")

    hive.out.reply(hive.api.request("PUT", "/shared/file", body, {"path": path}).body, render)
