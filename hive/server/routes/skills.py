from pathlib import Path

import trio

from hive.domain.agents.guidance import guidance
from hive.domain.assistant.sessions import assistant_guidance
from hive.domain.projects.model import Project
from hive.domain.requests import Request
from hive.domain.settings.values import Settings
from hive.errors import Forbidden
from hive.runtime import skill_files
from hive.runtime.accounts import account_for
from hive.runtime.briefings import audience_of, skill_index, skill_state
from hive.runtime.skills import Skill, find_skill, providers_skills, skills_of
from hive.server.call import Call, Json
from hive.server.forwarding import home_workspace
from hive.server.table import READERS, route


class SkillFilter(Request):
    project: str | None = None


class SkillFile(Request):
    file: str | None = None


@route("GET", "/v1/skills", READERS)
async def list_skills(call: Call, wanted: SkillFilter) -> list[Json]:
    """The workspace's skills, then each provider's own. With a project: what its agents get."""
    project = call.project(wanted.project) if wanted.project else None
    if project and not call.caller.sees(project.id):
        raise Forbidden("An agent may list only its own project's skills.")
    for_agents = project or call.caller.role == "agent"
    rows = [
        skill_state(each) | {"description": each.description, "level": "hive"}
        for each in (await _skills(call)).values()
        if not (for_agents and each.audience == "assistant")
    ]
    return rows + await _of_providers(call, project)


@route("GET", "/v1/skills/{name}", READERS)
async def read_skill(call: Call, wanted: SkillFile) -> Json:
    """A skill's SKILL.md and the names of its files, or one of those files."""
    skill = find_skill(await _skills(call), call.params["name"])
    file = wanted.file or skill_files.MAIN
    content = await trio.to_thread.run_sync(skill_files.read_file, skill.folder, file)
    shown: Json = {"name": skill.name, "audience": skill.audience, "file": file, "content": content}
    if wanted.file:
        return shown
    shown["files"], more = await trio.to_thread.run_sync(skill_files.list_files, skill.folder)
    return shown | {"filesTruncated": True} if more else shown


@route("GET", "/v1/guidance", READERS)
async def read_guidance(call: Call) -> Json:
    """What the caller's session is told at its start, and whether it gets hive_console."""
    caller, workspace = call.caller, call.workspace
    here = call.project_here()
    text = guidance(call.state, workspace, here.id if here else None)
    if caller.role == "assistant":
        text = assistant_guidance(call.state)
    if (agent := workspace.agents.get(caller.key)) and agent.external:
        text = await call.node.launches.briefings.brief(workspace, agent, text)
    else:
        skills = await skills_of(workspace.path if call.state.hosts(workspace) else None)
        text += skill_index(skills, audience_of(caller))
    return {"text": text, "console": Settings(call.state).on("agentApi.devConsole")}


async def _skills(call: Call) -> dict[str, Skill]:
    return await skills_of(home_workspace(call).path if call.workspaces() else None)


async def _of_providers(call: Call, project: Project | None) -> list[Json]:
    owner = project.id if project else call.caller.project
    account = account_for(call.state, call.workspace.id if owner else None, owner)
    places = {}
    for name in call.node.providers.ids:
        plugin = call.node.providers.get(name)
        if template := plugin.assets.get("skill"):
            places["machine", name] = str(Path(account.home, template).parents[1])
        if project and plugin.local_skills:
            places["local", name] = str(Path(project.path, plugin.local_skills))
    found = await account.do(providers_skills, list(places.values()))
    return [
        {"name": name, "description": description, "level": level, "provider": provider}
        for (level, provider), skills in zip(places, found, strict=True)
        for name, description in skills
    ]
