"""The skills that come with Hive: how an agent carries out each workflow."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import hive
from hive.errors import NotFound


@dataclass(frozen=True, slots=True)
class Skill:
    name: str
    description: str
    content: str


@cache
def bundled_skills() -> dict[str, Skill]:
    skills = {}
    for path in sorted(Path(hive.__file__).parent.glob("skills/*/SKILL.md")):
        content = path.read_text("utf-8")
        [description] = re.findall(r"^description: (.+)$", content, re.MULTILINE)
        skills[path.parent.name] = Skill(path.parent.name, description, content)
    return skills


def find_skill(name: str) -> Skill:
    if skill := bundled_skills().get(name.lower()):
        return skill
    raise NotFound(f'Unknown skill "{name}". Skills: {", ".join(bundled_skills())}.')
