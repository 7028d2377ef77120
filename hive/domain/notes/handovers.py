"""Handovers: dated notes from which another session takes up a project's work."""

from datetime import UTC, datetime, tzinfo
from itertools import count

from hive.domain.agents.model import Agent
from hive.domain.notes.editing import write_note
from hive.domain.notes.ownership import DATED, HANDOVERS, owner_of, slug
from hive.domain.notes.paths import FOLDER
from hive.domain.notifications import notify
from hive.domain.projects.model import Project
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace


def handovers(workspace: Workspace, project: str | None = None) -> list[str]:
    """Their paths, newest first: by the date in the name, then by the last change."""
    found = []
    for path, note in workspace.notes.items():
        if not (path.startswith(f"{HANDOVERS}/") and path.lower().endswith(".md")):
            continue
        if project is None or project == (note.project or owner_of(workspace, path, note.content)):
            dated = DATED.fullmatch(path)
            found.append((dated[1] if dated else note.modified[:10], note.order, path))
    return [path for *_, path in sorted(found, reverse=True)]


def handover_hint(workspace: Workspace, project: str) -> str | None:
    """The line of a session's instructions that names the project's latest handover."""
    if paths := handovers(workspace, project):
        return f"This project's latest handover is {paths[0]} (hive_read_latest_handover)."
    return None


def create_handover(
    tx: Transaction,
    workspace: Workspace,
    project: Project,
    title: str,
    content: str,
    author: Agent | None,
    zone: tzinfo | None,
) -> str:
    """Gives the new note's path."""
    title, now = " ".join(title.split()), datetime.fromtimestamp(tx.now // 1000, UTC)
    stem = f"{HANDOVERS}/{now:%Y-%m-%d}-{slug(project.name, 'project')}-{slug(title, 'handover')}"
    taken = {each.casefold() for each in workspace.notes}
    names = (f"{stem}.md" if number == 1 else f"{stem}-{number}.md" for number in count(1))
    path = next(name for name in names if name.casefold() not in taken)
    facts = {
        "Project": project.name,
        "Date": f"{now.astimezone(zone):%Y-%m-%d %H:%M} ({now:%Y-%m-%d %H:%M} UTC)",
        "Author": author and f"{author.name} ({author.provider})",
        "Session": author and author.session and author.session.conversation,
    }
    if tx.caller.role == "assistant":
        facts["Author"] = "Assistant"
    header = "".join(f"- **{name}:** {value}\n" for name, value in facts.items() if value)
    text = f"# {title}\n\n{header}\n{content.rstrip()}\n"
    write_note(tx, workspace, path, text, project=project.id)
    notify(
        tx,
        f"New handover for {project.name}",
        f"{title}\n{workspace.path}/{FOLDER}/{path}",
        workspace=workspace.id,
        project=project.id,
        agent=author.id if author else None,
    )
    return path
