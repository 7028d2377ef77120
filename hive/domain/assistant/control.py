"""What the Assistant may do, and how much of it."""

from hive.domain.agents.model import Agent
from hive.domain.agents.roster import AgentSettings
from hive.domain.assistant.model import MOST_CHANGES
from hive.domain.settings.catalog import CONTROL_LEVELS
from hive.domain.settings.model import Setting
from hive.domain.settings.values import Settings
from hive.domain.state import State
from hive.domain.workspace import Workspace
from hive.errors import Forbidden, TooMany

# In no provider does one of these run a command without asking.
ASKING_MODES = ("default", "plan", "acceptEdits", "dontAsk")

_POWERS = {
    "look": "look and advise, but change neither the board nor any agent",
    "agents": "change the board and control agents, but not create projects",
    "projects": "change the board, control agents and create projects",
}


class BeyondControl(Forbidden):
    pass


def level(state: State) -> str:
    return Settings(state).text("assistant.control")


def has_level(state: State, needed: str) -> bool:
    return CONTROL_LEVELS.index(level(state)) >= CONTROL_LEVELS.index(needed)


def may_change_settings(state: State) -> bool:
    return Settings(state).on("assistant.changeSettings")


def powers(state: State) -> str:
    settings = "may" if may_change_settings(state) else "may not"
    return f"You may {_POWERS[level(state)]}. You {settings} change settings."


def require_control(state: State, kind: str) -> None:
    if kind == "setting":
        if not may_change_settings(state):
            raise BeyondControl(
                "The user has not let you change settings (assistant.changeSettings is off)."
            )
    elif not has_level(state, needed := "projects" if kind == "create-project" else "agents"):
        raise BeyondControl(
            f"That needs the user to set assistant.control to {needed}. It is {level(state)}."
        )


def require_budget(workspace: Workspace) -> None:
    if workspace.assistance.changes >= MOST_CHANGES:
        raise TooMany(
            f"You have made {MOST_CHANGES} changes since the user's last message, the most "
            "allowed. Say what is left to do, and go on when they answer.",
            fits=0,
        )


def require_changeable(setting: Setting) -> None:
    if setting.sensitive:
        raise Forbidden(f"Only the user can change {setting.id}.")


def require_no_wider(
    settings: AgentSettings, provider: str, runs_model: bool, agent: Agent | None
) -> None:
    """Refuse what would let the Assistant run something that the user never chose."""
    kept = agent.mode if agent and agent.provider == provider else None
    if settings.mode and settings.mode.lower() not in map(str.lower, (*ASKING_MODES, kept or "")):
        raise Forbidden(
            f"Only the user can choose the mode {settings.mode}, which runs commands unasked."
        )
    if settings.model and not runs_model:
        raise Forbidden(f"Only the user can choose a model for {provider}: it is a file to run.")
    if agent and (settings.wanted or settings.worktree is False):
        raise Forbidden("Only the user can change the folder that an agent works in.")
