"""Telling the user when a folder's own configuration is being ignored."""

import os
import shlex
from collections.abc import Sequence
from glob import glob
from pathlib import Path

from hive.domain.conversations.model import Conversation
from hive.domain.notifications import notify
from hive.domain.state import State
from hive.domain.trust import deciding_folder
from hive.engine.engine import Engine
from hive.runtime.accounts import user_name
from hive.runtime.provider import Provider

_MOST_NAMED = 3


def is_trusted(state: State, folder: str) -> bool:
    return bool(folder) and os.path.realpath(folder) in state.local.trusted


def configuration_in(folder: str, patterns: Sequence[str], home: str) -> list[str]:
    """The matching files there, and above it as far as the top of its git repository.

    What is in a home folder above is the user's own, and the portable layout's folders start empty.
    """
    places = [Path(folder), *Path(folder).parents]
    top = next((up for up, each in enumerate(places) if os.path.exists(each / ".git")), 0)
    return sorted(
        "../" * up + name
        for up, place in enumerate(places[: top + 1])
        if up == 0 or os.path.realpath(place) != os.path.realpath(home)
        for pattern in patterns
        for name in glob(pattern, root_dir=place)
        if not _is_empty_folder(place / name)
    )


def _is_empty_folder(path: Path) -> bool:
    try:
        return not os.listdir(path)
    except OSError:
        return False


def ignored(
    state: State, provider: Provider, conversation: Conversation, cwd: str | None = None
) -> list[str]:
    folder = deciding_folder(state, conversation)
    if not folder or is_trusted(state, folder):
        return []
    user = user_name(state, conversation.workspace, conversation.project)
    return configuration_in(cwd or folder, provider.folder_config, os.path.expanduser(f"~{user}"))


def notice(
    state: State, provider: Provider, conversation: Conversation, cwd: str | None = None
) -> str | None:
    if not (files := ignored(state, provider, conversation, cwd)):
        return None
    more = f" and {len(files) - _MOST_NAMED} more" if len(files) > _MOST_NAMED else ""
    return (
        f"{provider.name} does not load {', '.join(files[:_MOST_NAMED])}{more} from a folder that "
        "you have not trusted, since such files can run code. To allow it: "
        f"hive trust {shlex.quote(deciding_folder(state, conversation))}"
    )


class Reminders:
    """An agent has no screen for the notice, so it is posted, once for each run of the daemon."""

    def __init__(self) -> None:
        self._told: set[str] = set()

    async def tell(
        self, engine: Engine, provider: Provider, conversation: Conversation, cwd: str
    ) -> None:
        said = conversation.agent and notice(engine.state, provider, conversation, cwd)
        if said and said not in self._told:
            self._told.add(said)
            title, workspace, project = (
                "A folder is not trusted",
                conversation.workspace,
                conversation.project,
            )
            await engine.insist(
                lambda tx: notify(tx, title, said, "warning", workspace=workspace, project=project)
            )
