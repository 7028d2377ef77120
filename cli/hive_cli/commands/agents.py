from typing import Annotated, Any

import typer

from hive_cli.agent_options import Mode, Model, Provider, agent_path, model_for
from hive_cli.client import HERE, given, path
from hive_cli.commands import agent_sessions, agent_talk
from hive_cli.declare import ProjectOption, Yes, command, group
from hive_cli.external_session import run_as_agent
from hive_cli.invocation import Invocation

app = group("agents", "The agents of a project.", default="list")
app.add_typer(agent_talk.app)
app.add_typer(agent_sessions.app)

Worktree = Annotated[
    bool | None,
    typer.Option("--worktree/--no-worktree", help="A git worktree and branch of its own."),
]
Branch = Annotated[str | None, typer.Option(help="Default: hive/WORKSPACE/PROJECT/NAME.")]
Base = Annotated[str | None, typer.Option(help="The branch to start from. Default: the project's.")]
Existing = Annotated[
    str | None, typer.Option(metavar="FOLDER|BRANCH", help="Take over a worktree as it is.")
]


@command(app, "list")
def list_agents(
    hive: Invocation,
    project: Annotated[
        str | None, typer.Option("--project", "-p", help="Only this project's.")
    ] = None,
) -> None:
    """List the agents and what they are doing."""
    projects = [hive.api.read(path("projects", project))] if project else hive.api.read("/projects")
    columns = ("name", "project", "provider", "status", "statusMessage")

    def render(agents: Any) -> None:
        cells = ([agent[each] for each in columns] for agent in agents)
        hive.out.table(
            (*columns[:-1], "note"), cells, "No agents. Add one with `hive agents add NAME`."
        )

    hive.out.data([agent for each in projects for agent in each["agents"]], render)


@command(app)
def show(hive: Invocation, name: str, project: ProjectOption = None) -> None:
    """Show one agent."""
    labels = {"statusMessage": "Note", "lastSessionId": "Conversation"}
    shown = (
        "name",
        "id",
        "project",
        "provider",
        "model",
        "mode",
        "worktree",
        "branch",
        "status",
        *labels,
    )
    hive.out.reply(
        hive.api.get(agent_path(project, name)),
        lambda agent: hive.out.fields(
            (labels.get(each, each.title()), agent[each]) for each in shown
        ),
    )


@command(app)
def add(
    hive: Invocation,
    name: str,
    project: ProjectOption = None,
    provider: Provider = None,
    model: Model = None,
    mode: Mode = None,
    worktree: Worktree = None,
    branch: Branch = None,
    base: Base = None,
    existing_worktree: Existing = None,
) -> None:
    """Add an agent. A pipe gets just its id."""

    def render(added: Any) -> None:
        agent = added["agent"]
        hive.out.created(
            agent["id"], f"Added {agent['name']} ({agent['provider']}) to {agent['project']}."
        )

    body = given(name=name, provider=provider, model=model_for(model), mode=mode)
    body |= given(worktree=worktree, branch=branch, base=base, existingWorktree=existing_worktree)
    hive.out.reply(hive.api.post(path("projects", project or HERE, "agents"), body), render)


@command(app)
def edit(
    hive: Invocation,
    name: str,
    project: ProjectOption = None,
    rename: Annotated[str | None, typer.Option("--name", help="Its new name.")] = None,
    provider: Provider = None,
    model: Model = None,
    mode: Mode = None,
    worktree: Worktree = None,
    branch: Branch = None,
    base: Base = None,
    existing_worktree: Existing = None,
) -> None:
    """Change an agent, from its next start. "" clears the model or mode."""
    body = given(name=rename, provider=provider, model=model_for(model), mode=mode)
    body |= given(worktree=worktree, branch=branch, base=base, existingWorktree=existing_worktree)
    reply = hive.api.patch(agent_path(project, name), body)
    hive.out.reply(reply, lambda agent: hive.out.line(f"Changed {agent['name']}."))


@command(app)
def start(
    hive: Invocation,
    name: str,
    project: ProjectOption = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue its last conversation.")
    ] = False,
    prompt: Annotated[str | None, typer.Option(help="Its first message; - reads stdin.")] = None,
) -> None:
    """Start an agent."""
    reply = hive.api.post(
        agent_path(project, name, "start"), given(resume=resume, prompt=hive.text(prompt))
    )
    hive.out.reply(
        reply, lambda live: hive.out.created(live["sessionId"], f"Started {live['agent']}.")
    )


@command(app)
def stop(hive: Invocation, name: str, project: ProjectOption = None) -> None:
    """Stop an agent and everything that it started."""
    hive.out.reply(
        hive.api.post(agent_path(project, name, "stop")),
        lambda done: hive.out.line(
            f"Stopped {name}." if done["wasRunning"] else f"{name} was not running."
        ),
    )


@command(app)
def remove(
    hive: Invocation,
    name: str,
    project: ProjectOption = None,
    release: Annotated[
        bool, typer.Option("--release", help="Take its unfinished cards; Doing goes back to Todo.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Stop an agent and remove it. Its worktree stays: see `hive worktrees`."""
    hive.confirm(f"Remove the agent {name}?", yes)
    reply = hive.api.delete(agent_path(project, name), release=release)
    hive.out.reply(reply, lambda _: hive.out.line(f"Removed {name}."))


@command(app, "exec", in_place=True)
def execute(
    hive: Invocation,
    name: str,
    arguments: Annotated[list[str], typer.Argument(metavar="-- COMMAND...")],
    project: ProjectOption = None,
) -> None:
    """Run a command as an agent's session, with its variables and token.

    For your own interactive agent CLI, or a script. The exit code is the command's.
    """
    raise typer.Exit(run_as_agent(hive.api, agent_path(project, name, "runs"), arguments))
