"""Every setting, with its default and what it takes."""

from hive.domain.settings.model import Setting
from hive.errors import NotFound

_LOCKS = ("block", "ask", "warn", "off")

_SETTINGS = (
    Setting(
        "agentApi.port",
        "API port",
        "The loopback port to listen on; 0 takes any free one. HIVE_API_PORT overrides it.",
        47821,
        limits=(0, 65535),
        restart="when the daemon next starts",
        sensitive=True,
    ),
    Setting(
        "agentApi.provideHiveMcp",
        "Provide Hive tools to sessions",
        "Give every agent the hive MCP server.",
        True,
        restart="when an agent next starts",
        sensitive=True,
    ),
    Setting(
        "agentApi.allowSessionInput",
        "Allow sending input to sessions",
        "Let scripts and agents send prompts to sessions, and start handovers.",
        False,
        sensitive=True,
    ),
    Setting(
        "agents.fileLocks",
        "File locks",
        "What happens when an agent edits a file that another is editing.",
        "block",
        options=_LOCKS,
    ),
    Setting(
        "project.fileLocks",
        "File locks",
        "As agents.fileLocks, for this project.",
        "block",
        options=_LOCKS,
        inherits="agents.fileLocks",
    ),
    Setting(
        "sessions.transcriptWarnMB",
        "Warn when a transcript is over",
        "Megabytes past which an agent's activity flags its conversation; 0 never does.",
        20,
        limits=(0, 2000),
    ),
    Setting(
        "project.transcriptWarnMB",
        "Warn when a transcript is over",
        "As sessions.transcriptWarnMB, for this project.",
        20,
        limits=(0, 2000),
        inherits="sessions.transcriptWarnMB",
    ),
    *(
        Setting(
            f"{provider}.prices",
            f"Prices for {provider}",
            "JSON of each model's input, cachedInput and output, in dollars for a million tokens.",
            "{}",
        )
        for provider in ("claude-code", "codex", "copilot", "opencode", "openrouter")
    ),
    Setting(
        "agents.perProject",
        "Agents per project",
        "How many agents a project may have.",
        12,
        limits=(1, 24),
    ),
    Setting(
        "agents.worktreeCopy",
        "Files to copy into a new worktree",
        "Comma-separated patterns of files that git does not track.",
        ".env*",
    ),
    Setting(
        "project.worktreeCopy",
        "Files to copy into a new worktree",
        "As agents.worktreeCopy, for this project.",
        "",
        inherits="agents.worktreeCopy",
    ),
    Setting(
        "project.worktreeSetup",
        "Worktree set-up command",
        "A shell command to run in each new worktree, such as npm ci.",
        "",
        sensitive=True,
    ),
    Setting(
        "agents.mergeStyle",
        "Merge style",
        "How `hive lanes run --merge` adds a lane's work to its base.",
        "merge",
        options=("merge", "squash"),
    ),
    Setting(
        "workspace.loopRounds",
        "Rounds in a card loop",
        "How often a card may be sent back before the user is asked.",
        10,
        limits=(1, 50),
    ),
    Setting(
        "project.loopRounds",
        "Rounds in a card loop",
        "As workspace.loopRounds, for this project.",
        10,
        limits=(1, 50),
        inherits="workspace.loopRounds",
    ),
    Setting(
        "workspace.loopWaitHours",
        "Wait in a card loop",
        "Hours that one side of a lane waits for the other.",
        6,
        limits=(1, 24),
    ),
    Setting(
        "project.loopWaitHours",
        "Wait in a card loop",
        "As workspace.loopWaitHours, for this project.",
        6,
        limits=(1, 24),
        inherits="workspace.loopWaitHours",
    ),
    Setting(
        "project.loopWakes",
        "Loop wakes",
        "Wake a card's reviewer when it enters Review, and its agent at a verdict, with no watch.",
        True,
    ),
    Setting(
        "wait.cardMaxSeconds",
        "Longest wait for cards",
        "Seconds that one call may wait for cards or the inbox.",
        840,
        limits=(1, 3540),
    ),
    Setting(
        "wait.agentsMaxSeconds",
        "Longest wait for agents",
        "Seconds that one call may wait for agents.",
        600,
        limits=(5, 3540),
    ),
    Setting(
        "board.archiveDoneDays",
        "Archive Done cards after",
        "Days in Done before a card is archived; 0 never archives.",
        14,
        limits=(0, 365),
    ),
    Setting(
        "chat.showActivity",
        "Show agent activity",
        "Show a turn's reasoning, tool calls and results, and not only their summary.",
        False,
    ),
    Setting(
        "chat.codeTheme",
        "Code colours",
        "Highlight code for a dark or a light terminal.",
        "dark",
        options=("dark", "light"),
    ),
    Setting(
        "chat.notesVault",
        "Notes vault",
        "The folder that Notes chats work in.",
        "~/hive-notes",
        restart="with each Notes chat's next message",
        sensitive=True,
    ),
    Setting(
        "chat.provider",
        "Chat provider",
        "The provider of a new chat; empty means runtime.defaultProvider.",
        "",
        sensitive=True,
    ),
    Setting(
        "chat.model",
        "Chat model",
        "The model of a new chat on that provider; empty leaves it to the provider.",
        "",
        sensitive=True,
    ),
    Setting(
        "chat.mode",
        "Chat permission mode",
        "The mode of a new chat on that provider; empty leaves it to the provider.",
        "",
        sensitive=True,
    ),
    Setting(
        "chat.mcpServers",
        "Chat MCP servers",
        "A new chat's MCP servers on that provider: names with commas, none, or empty for all.",
        "",
        sensitive=True,
    ),
    Setting(
        "project.runAsUser",
        "Run As User",
        "The OS account that this project's agents and chats run as.",
        "",
        inherits="runtime.defaultUser",
        restart="at the next turn",
        sensitive=True,
    ),
    Setting(
        "runtime.defaultUser",
        "Default user",
        "The OS account that chats and agents run as; empty means the daemon's own.",
        "",
        restart="at the next turn",
        sensitive=True,
    ),
    Setting(
        "runtime.passEnv",
        "Variables for other accounts",
        "Names of the daemon's variables, with commas, that sessions of another account also get.",
        "",
        restart="when a provider next starts",
        sensitive=True,
    ),
    Setting(
        "runtime.idleMinutes",
        "End idle providers after",
        "Minutes without a turn before a provider's process ends. The next prompt resumes it.",
        15,
        limits=(1, 1440),
    ),
    Setting(
        "general.progressPanel",
        "Progress",
        "Keep the progress that long runs report. When off, reports are accepted and ignored.",
        True,
    ),
    Setting(
        "general.progressCommands",
        "Agents report long commands",
        "Ask agents to run long commands through hive-progress.",
        True,
        restart="when an agent next starts",
    ),
    Setting(
        "notifications.agents",
        "Notify about agents",
        "Post a notification when an agent finishes, fails or waits for you.",
        True,
    ),
    Setting(
        "notifications.command",
        "Notification command",
        "A shell command run for each notification, with its text in HIVE_NOTICE_* variables.",
        "",
        sensitive=True,
    ),
    Setting(
        "runtime.allowRoot",
        "Let models run as root",
        "Allow a model's provider to start while the daemon runs as root, as in a container.",
        False,
        sensitive=True,
    ),
    Setting(
        "runtime.defaultProvider",
        "Default provider",
        "The provider of a new chat or agent that names none.",
        "claude-code",
        sensitive=True,
    ),
)

CATALOG = {setting.id: setting for setting in _SETTINGS}


def find_setting(name: str) -> Setting:
    for setting in _SETTINGS:
        if setting.id.casefold() == name.casefold():
            return setting
    raise NotFound(f'Unknown setting "{name}". `hive settings list` shows them all.')
