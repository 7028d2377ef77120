from hive.domain.agents.guidance import guidance
from hive.runtime.skills import bundled_skills, find_skill
from hive.server.call import Call, Json
from hive.server.table import READERS, route


@route("GET", "/v1/skills", READERS)
async def list_skills(call: Call) -> list[Json]:
    """The skills that come with Hive."""
    return [
        {"name": each.name, "description": each.description, "level": "hive", "audience": "agents"}
        for each in bundled_skills().values()
    ]


@route("GET", "/v1/skills/{name}", READERS)
async def read_skill(call: Call) -> Json:
    """One skill's text."""
    skill = find_skill(call.params["name"])
    shown = {"name": skill.name, "audience": "agents", "file": "SKILL.md", "content": skill.content}
    return shown | {"files": ["SKILL.md"]}


@route("GET", "/v1/guidance", READERS)
async def read_guidance(call: Call) -> Json:
    """What a session in the caller's project is told at its start."""
    here = call.project_here()
    return {"text": guidance(call.state, call.workspace, here.id if here else None)}
