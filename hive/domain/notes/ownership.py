"""Whose handover a note is, by its name: `handovers/<date>-<project>-<title>.md`."""

import re

from hive.domain.workspace import Workspace

HANDOVERS = "handovers"
DATED = re.compile(rf"{HANDOVERS}/(\d{{4}}-\d\d-\d\d)-([^/]*)\.md", re.IGNORECASE)
_PROJECT_LINE = re.compile(r"\*\*Project:\*\*(.*)", re.IGNORECASE)
_HEADER = 2000
_LONGEST_SLUG, _MOST_SLUG_BYTES = 60, 100


def slug(text: str, fallback: str) -> str:
    words = re.sub(r"[\W_]+", "-", text.lower()).strip("-")[:_LONGEST_SLUG]
    return words.encode()[:_MOST_SLUG_BYTES].decode(errors="ignore").rstrip("-") or fallback


def owner_of(workspace: Workspace, path: str, content: str) -> str | None:
    if (dated := DATED.fullmatch(path)) is None:
        return None
    rest = f"{dated[2].lower()}-"
    fitting = [
        project
        for project in workspace.listed_projects()
        if rest.startswith(f"{slug(project.name, 'project')}-")
    ]
    line = _PROJECT_LINE.search(content[:_HEADER])
    if line and (named := workspace.find_project(line[1].strip())) in fitting:
        return named.id if named else None
    return max(fitting, key=lambda project: len(project.name)).id if fitting else None
