"""The files that git does not bring to a new worktree, such as `.env`."""

import filecmp
import shutil
from pathlib import Path

from hive.errors import Invalid


def copy_missing(project: str, worktree: str, patterns: str) -> None:
    root = Path(project)
    for pattern in filter(None, map(str.strip, patterns.split(","))):
        if pattern.startswith("/") or ".." in Path(pattern).parts:
            continue
        try:
            sources = list(root.glob(pattern))
        except (ValueError, IndexError):
            raise Invalid(f'project.worktreeCopy has a bad pattern: "{pattern}".') from None
        for source in sources:
            target = Path(worktree, source.relative_to(root))
            if source.is_file() and not (target.exists() or target.is_symlink()):
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(source, target)


def without_copies(project: str, worktree: str, untracked: list[str]) -> list[str]:
    """A file that is the same as the project's own is nobody's work."""
    same = filecmp.cmpfiles(project, worktree, untracked, shallow=False)[0]
    return [each for each in untracked if each not in same]
