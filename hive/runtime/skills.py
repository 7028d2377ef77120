"""A workspace's skills: those in its .hive/skills, over the ones that come with Hive."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path

import trio

import hive
from hive.errors import HiveError, NotFound, TooLarge
from hive.runtime import skill_files

_MOST_SKILLS = 1000
_LONGEST_DESCRIPTION = 1024
_AUDIENCES = ("agents", "assistant", "all")


@dataclass(frozen=True, slots=True)
class Skill:
    name: str
    folder: Path
    description: str = ""
    audience: str = "none"
    revision: str = ""
    problem: str | None = None
    bundled: str | None = None
    """`same` or `changed`, for one that comes with Hive."""

    def is_for(self, audience: str) -> bool:
        return self.audience in (audience, "all")


@cache
def bundled_skills() -> dict[str, Skill]:
    folders = _folders(Path(hive.__file__).resolve().parent / "skills")
    return {each.name: replace(_load(each), bundled="same") for each in folders}


async def skills_of(workspace_path: str | None) -> dict[str, Skill]:
    """By name in lower case."""
    if workspace_path is None or not os.path.isdir(root := Path(workspace_path, ".hive/skills")):
        return bundled_skills()
    return await trio.to_thread.run_sync(_with_own, Path(workspace_path).resolve(), root)


def find_skill(skills: dict[str, Skill], name: str) -> Skill:
    if skill := skills.get(name.lower()):
        return skill
    raise NotFound(f'Unknown skill "{name[:200]}". Skills: {", ".join(islice(skills, 30))}.')


def providers_skills(folders: Sequence[str]) -> list[list[tuple[str, str]]]:
    """The name and description of each skill in each folder. It is for `Account.do`."""
    return [list(map(_named, _folders(Path(folder)))) for folder in folders]


def _named(folder: Path) -> tuple[str, str]:
    with suppress(HiveError):
        return folder.name, skill_files.read_header(folder.resolve())[0][:_LONGEST_DESCRIPTION]
    return folder.name, ""


def _with_own(workspace: Path, root: Path) -> dict[str, Skill]:
    skills = dict(bundled_skills())
    for folder in _folders(root):
        if not folder.resolve().is_relative_to(workspace):
            continue
        skill, name = _load(folder), folder.name.lower()
        if shipped := bundled_skills().get(name):
            same = skill.revision == shipped.revision
            skill = replace(skill, bundled="same" if same else "changed")
        skills[name] = skill
    return dict(sorted(skills.items()))


def _folders(root: Path) -> list[Path]:
    try:
        names = sorted(os.listdir(root))[:_MOST_SKILLS]
    except OSError:
        return []
    usable = (name for name in names if name.isprintable() and not name.startswith("."))
    return [root / name for name in usable if os.path.lexists(root / name / skill_files.MAIN)]


def _load(folder: Path) -> Skill:
    skill = Skill(folder.name, folder := folder.resolve())
    try:
        skill = replace(skill, revision=skill_files.revision(folder))
    except TooLarge as error:
        skill = replace(skill, problem=str(error))
    except (HiveError, OSError):
        skill = replace(skill, problem="Some of its files can't be read.")
    try:
        description, audience = skill_files.read_header(folder)
    except HiveError as error:
        return replace(skill, problem=str(error))
    skill = replace(skill, description=description[:_LONGEST_DESCRIPTION])
    if audience.lower() not in _AUDIENCES:
        problem = f'Its audience is "{audience[:40]}", not agents, assistant or all.'
        return replace(skill, problem=problem)
    return replace(skill, audience=audience.lower())
