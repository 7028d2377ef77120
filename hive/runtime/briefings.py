"""What each session is told of Hive and its skills at launch, and a record of which revisions."""

from hashlib import blake2b
from typing import Any

from hive.domain.agents.guidance import CONTRACT
from hive.domain.agents.model import Agent
from hive.domain.callers import Caller
from hive.domain.workspace import Workspace
from hive.runtime.metrics import Metrics
from hive.runtime.skills import Skill, skills_of

Json = dict[str, Any]

REVISION = blake2b(CONTRACT.encode(), digest_size=8).hexdigest()
_INDEX_CHARACTERS = 6000
_INDEX = "\nThis workspace's own skills. When one fits the work, read it with hive_list_skills:"


def audience_of(caller: Caller) -> str:
    return "assistant" if caller.role == "assistant" else "agents"


def skill_index(skills: dict[str, Skill], audience: str) -> str:
    """The contract names the bundled skills, so this adds the rest."""
    own = [each for each in skills.values() if each.is_for(audience) and not each.bundled]
    text = _INDEX if own else ""
    for count, skill in enumerate(own):
        if len(text) + len(line := f"\n- {skill.name}: {skill.description}") > _INDEX_CHARACTERS:
            return f"{text}\nhive_list_skills lists {len(own) - count} more."
        text += line
    return text


def skill_state(skill: Skill) -> Json:
    shown = {"name": skill.name, "audience": skill.audience, "revision": skill.revision}
    extra = {"bundled": skill.bundled, "problem": skill.problem}
    return shown | {name: value for name, value in extra.items() if value}


async def guidance_state(workspace_path: str | None) -> Json:
    skills = await skills_of(workspace_path)
    return {"revision": REVISION, "skills": list(map(skill_state, skills.values()))}


class Briefings:
    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self._latest: dict[str, tuple[str, Json]] = {}
        """By agent: its run, and what that was given."""

    async def brief(self, workspace: Workspace, agent: Agent, guidance: str) -> str:
        skills = await skills_of(workspace.path)
        audience = "agents" if agent.project else "assistant"
        index = skill_index(skills, audience)
        given = {each.name: each.revision for each in skills.values() if each.is_for(audience)}
        launched: Json = {"guidance": REVISION, "skills": given}
        if problems := {
            each.name: each.problem for each in skills.values() if each.audience == "none"
        }:
            launched["problems"] = problems
        if agent.session:
            self._latest[agent.id] = (agent.session.run, launched)
        self._metrics.launch(workspace.id, agent, guidance, index, list(given.values()))
        return guidance + index

    def launched(self, agent: Agent) -> Json | None:
        run, launched = self._latest.get(agent.id, (None, None))
        return launched if agent.session and agent.session.run == run else None
