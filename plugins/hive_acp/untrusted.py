"""Files that an agent runs from any folder, with no switch against it."""

import re
from collections.abc import Callable
from pathlib import Path

from hive.plugin import Failure, Launch

# An escape could spell the key as well.
_MAY_NAME_A_PLUGIN = re.compile(rb'"plugins?"|\\u00[67]')
_LARGEST_CONFIG = 2**20


async def require_trust(launch: Launch, name: str, finder: Callable[[Path], list[Path]]) -> None:
    if launch.trusted:
        return
    if found := await launch.account.do(_first, finder, launch.cwd, launch.account.home):
        raise Failure(
            f"{name} would run code from {found}, and can't be told not to. If you trust it, run "
            "`hive trust` in this chat's or project's folder."
        )


def opencode_plugins(folder: Path) -> list[Path]:
    configs = [*folder.glob("opencode.json*"), *folder.glob(".opencode/opencode.json*")]
    return [*folder.glob(".opencode/plugin*/*.[jt]s"), *filter(_names_a_plugin, configs)]


def copilot_hooks(folder: Path) -> list[Path]:
    entries = (folder / ".github" / "hooks").rglob("*")
    return [each for each in entries if each.suffix.lower() == ".json" or each.is_symlink()]


def _first(finder: Callable[[Path], list[Path]], cwd: str, home: str) -> str | None:
    """They look in the folders above too. What is in the home folder is the user's own."""
    start = Path(cwd).resolve()
    folders = (each for each in (start, *start.parents) if each != Path(home).resolve())
    return next((str(file) for folder in folders for file in finder(folder)), None)


def _names_a_plugin(config: Path) -> bool:
    if not config.is_file():
        return False
    too_large = config.stat().st_size > _LARGEST_CONFIG
    return too_large or bool(_MAY_NAME_A_PLUGIN.search(config.read_bytes()))
