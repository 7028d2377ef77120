import re

from hive.plugin import FileCarrier, Launch

_LONGEST_FOLDER_NAME = 200


class SessionFile(FileCarrier):
    pattern = "*/{id}.jsonl"

    def root(self, launch: Launch) -> str:
        config = launch.env.get("CLAUDE_CONFIG_DIR") or f"{launch.account.home}/.claude"
        return f"{config}/projects"

    async def unpack(self, launch: Launch, packed: dict[str, str]) -> None:
        """It is filed under the working folder, which has another path on each node."""
        folder = re.sub("[^A-Za-z0-9]", "-", launch.cwd)[:_LONGEST_FOLDER_NAME]
        newest = next(reversed(packed.values()))
        await super().unpack(launch, {f"{folder}/{launch.resume}.jsonl": newest})
