"""A session of another account can't enter HIVE_HOME, so its token and programs go to its HOME."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from hive.home import Home
from hive.runtime import account_files, home_files
from hive.runtime.provider import Launch


async def settle(home: Home, node: str, launch: Launch, *, create: bool) -> Launch:
    """Check the launch's folder, and give the launch as its account can use it."""
    account = launch.account
    if account.is_own:
        account_files.call(account.name, account_files.enter, (launch.cwd, create))
        return launch
    await account.do(account_files.enter, launch.cwd, create)
    guest = Home(Path(account.home, ".local", "state", "hive-sessions", node))
    token_file = str(guest.session_tokens / Path(launch.env["HIVE_API_TOKEN_FILE"]).name)
    programs = {
        str(guest.programs / each.name): each.read_bytes() for each in home.programs.glob("hive*")
    }
    token = launch.env["HIVE_API_TOKEN"]
    await account.do(home_files.equip, str(guest.path), programs, token_file, token)

    def moved(variables: Mapping[str, str]) -> dict[str, str]:
        # With no HIVE_HOME, `hive` goes straight to HIVE_API_URL.
        kept = {name: value for name, value in variables.items() if name != "HIVE_HOME"}
        return kept | {"HIVE_API_TOKEN_FILE": token_file}

    def rehomed(text: str) -> str:
        return text.replace(str(home.programs), str(guest.programs), 1)

    servers = tuple(
        replace(each, command=rehomed(each.command), env=moved(each.env))
        for each in launch.mcp_servers
    )
    env = moved(launch.env) | {"PATH": rehomed(launch.env["PATH"])}
    return replace(launch, env=env, mcp_servers=servers)
