"""What a session is given when it starts: its folder, variables, token and tools."""

import os
from dataclasses import dataclass, replace
from functools import partial

from hive.domain.agents.guidance import guidance
from hive.domain.agents.model import Agent
from hive.domain.agents.sessions import speaker
from hive.domain.agents.views import agent_folder
from hive.domain.assistant import control
from hive.domain.assistant.sessions import assistant_guidance
from hive.domain.conversations import context
from hive.domain.conversations.folders import folder_path
from hive.domain.conversations.model import Conversation
from hive.domain.settings.values import agents_have_tools
from hive.domain.state import State
from hive.domain.trust import deciding_folder
from hive.domain.workspace import Workspace
from hive.errors import Failure
from hive.home import Home
from hive.runtime.accounts import account_for, account_of, user_name
from hive.runtime.assets import write_assets
from hive.runtime.briefings import Briefings
from hive.runtime.guests import settle
from hive.runtime.keys import key_for
from hive.runtime.provider import Launch, McpServer, Provider
from hive.runtime.providers import spelled_mode
from hive.runtime.tokens import Tokens
from hive.runtime.trust import is_trusted
from hive.runtime.workspace_servers import servers_for


@dataclass(frozen=True)
class Launches:
    home: Home
    tokens: Tokens
    url: str
    briefings: Briefings

    def agent_variables(self, workspace: Workspace, agent: Agent) -> dict[str, str]:
        assert agent.session is not None
        run = agent.session.run
        variables = self._variables(
            agent.id, run, self.tokens.for_launch(workspace.id, agent.id, run)
        )
        if agent.session.conversation:
            variables["HIVE_SESSION_ID"] = agent.session.conversation
        if not agent.is_assistant:
            project = workspace.projects[agent.project]
            variables |= {"HIVE_PROJECT": project.name, "HIVE_PROJECT_PATH": project.path}
        return variables | {
            "HIVE_AGENT": agent.name,
            "HIVE_AGENT_ID": agent.id,
            "HIVE_PROVIDER": agent.provider,
            "HIVE_WORKSPACE": workspace.path,
        }

    def for_project(
        self, state: State, workspace: Workspace, project: str, cwd: str | None = None
    ) -> Launch:
        """For running git or a check as a project's account, with no session and so no token."""
        account = account_for(state, workspace.id, project)
        cwd = cwd or workspace.projects[project].path
        return Launch(cwd, account.environment(state) | {"PWD": cwd}, account=account)

    def conditions(self, state: State, conversation: Conversation) -> tuple[object, ...]:
        """When any of these changes, a running provider is started again between turns."""
        return (
            conversation.in_force,
            user_name(state, conversation.workspace, conversation.project),
            is_trusted(state, deciding_folder(state, conversation)),
            state.assets.changes.get(conversation.id),
            folder_path(state, conversation.folder),
            bool(conversation.attachments),
            conversation.ended_elsewhere,
            conversation.agent and not conversation.project and _assistant_variables(state),
        )

    async def prepare(
        self, state: State, conversation: Conversation, plugin: Provider, run: str
    ) -> Launch:
        launch, name = self._describe(state, conversation, run), conversation.in_force.provider
        launch = replace(launch, mode=spelled_mode(plugin, launch.mode))
        if (found := speaker(state, conversation)) and (servers := servers_for(state, *found)):
            if not plugin.takes_workspace_servers:
                raise Failure(
                    f"{plugin.name} can't be given the workspace's MCP servers. Give this agent "
                    "none, with `hive agents mcp NAME --none`."
                )
            launch = replace(launch, workspace_servers=servers)
        if launch.instructions and (found := speaker(state, conversation)):
            briefed = await self.briefings.brief(*found, launch.instructions)
            launch = replace(launch, instructions=briefed)
        launch = await settle(self.home, state.local.node, launch, create=not conversation.agent)
        await write_assets(state, name, plugin, launch.account)
        return launch

    def _describe(self, state: State, conversation: Conversation, run: str) -> Launch:
        account, setup = account_of(state, conversation), conversation.in_force
        servers: tuple[McpServer, ...] = ()
        instructions = None
        if found := speaker(state, conversation):
            cwd, variables = agent_folder(*found), self.agent_variables(*found)
            if found[1].is_assistant:
                variables |= _assistant_variables(state)
                servers = (self._server("hive", variables, "mcp"),)
                instructions = assistant_guidance(state)
            elif agents_have_tools(state):
                servers = (self._server("hive", variables, "mcp"),)
                instructions = guidance(state, found[0], conversation.project)
        else:
            cwd = folder_path(state, conversation.folder) or ""
            token = self.tokens.for_launch(conversation.id, run)
            variables = self._variables(conversation.id, run, token)
            variables |= {
                "HIVE_PROVIDER": setup.provider,
                "HIVE_SESSION_ID": conversation.id,
            }
            if conversation.wants_title or conversation.attachments:
                servers = (self._server(context.SERVER, variables, "mcp", "chat"),)
        if conversation.agent and not os.path.isdir(cwd):
            raise Failure(f"The folder {cwd} is gone. If it moved, see `hive projects relocate`.")
        env = account.environment(state) | variables | {"PWD": cwd}
        env["PATH"] = f"{self.home.programs}{os.pathsep}{env.get('PATH', os.defpath)}"
        resume = conversation.resume_id
        return Launch(
            cwd,
            env,
            setup.model,
            setup.mode,
            resume,
            instructions,
            servers,
            store=self.home.path / "conversations" / conversation.id,
            key=partial(key_for, self.home, setup.provider),
            trusted=is_trusted(state, deciding_folder(state, conversation)),
            mcp_selection=setup.mcp,
            account=account,
        )

    def _variables(self, holder: str, run: str, token: str) -> dict[str, str]:
        return {
            "HIVE_HOME": str(self.home.path),
            "HIVE_API_URL": self.url,
            "HIVE_API_TOKEN": token,
            "HIVE_API_TOKEN_FILE": str(self.tokens.file_for(holder, token)),
            "HIVE_RUN_ID": run,
        }

    def _server(self, name: str, variables: dict[str, str], *args: str) -> McpServer:
        public = {key: value for key, value in variables.items() if key != "HIVE_API_TOKEN"}
        return McpServer(name, str(self.home.programs / "hive"), args, public)


def _assistant_variables(state: State) -> dict[str, str]:
    """They choose the tools that it is offered."""
    return {
        "HIVE_ROLE": "assistant",
        "HIVE_ASSISTANT_CONTROL": control.level(state),
        "HIVE_ASSISTANT_SETTINGS": "on" if control.may_change_settings(state) else "off",
    }
